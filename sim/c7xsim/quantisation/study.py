"""The whole of `precision`: measure, rank, search, and try evening out the channels."""

from collections.abc import Callable, Iterator
from pathlib import Path

from c7xsim.base.errors import Option
from c7xsim.base.units import listed
from c7xsim.compiler import mixed_precision
from c7xsim.quantisation.emulator import FRAMES_TO_HOLD_OUT, Emulator, frames_for, worst_snr_db
from c7xsim.quantisation.equalising import equalise
from c7xsim.quantisation.frontier import MOST_NARROWING_TRIALS, MOST_TRIALS, Search
from c7xsim.quantisation.ranking import MOST_RUNS, measure_harm, ranked_layers
from c7xsim.quantisation.scheme import rules_of
from c7xsim.readers.frames import Frames
from c7xsim.request import Request
from c7xsim.results.precision import FrameCounts, FrontierPoint, Precision

Progress = Callable[[int, int], None]  # is told the runs done, and their total

_PASSES_BESIDE_THE_SEARCH = 7  # over the frames: float, calibration and measuring, before and after equalising


def signal_db(request: Request, frames: Frames, original: Request | None = None) -> float:
    """Return the worst output's signal-to-noise ratio with the request's own options, against `original` in float."""
    emulator = Emulator(request, frames, original)
    return worst_snr_db(emulator.measure(emulator.as_asked))


def fastest_list(
    request: Request, frames: Frames, min_snr_db: float, original: Request | None = None
) -> FrontierPoint | None:
    """Return the fastest 16-bit list found that reaches the threshold, or None if even 16 bits throughout do not."""
    emulator = Emulator(request, frames, original)
    is_enough = worst_snr_db(emulator.measure(emulator.as_asked)) >= min_snr_db
    return Search(emulator, {} if is_enough else measure_harm(emulator)).fastest_reaching(min_snr_db)


def study(request: Request, folder: Path, min_snr_db: float | None, progress: Progress | None = None) -> Precision:
    """Return what quantisation costs the network on these frames, which layers are to blame, and the ways back."""
    frames = frames_for(request, folder)
    trials = MOST_TRIALS + (0 if min_snr_db is None else MOST_NARROWING_TRIALS)
    frames_a_pass = len(frames.values) // (2 if len(frames.values) >= FRAMES_TO_HOLD_OUT else 1)
    meter = _Meter(MOST_RUNS + (trials + _PASSES_BESIDE_THE_SEARCH) * frames_a_pass, progress)

    emulator = Emulator(request, frames, on_run=meter.advance)
    harm = measure_harm(emulator)
    search = Search(emulator, harm)
    search.survey()
    chosen = None if min_snr_db is None else search.fastest_reaching(min_snr_db)
    has_own_scales = emulator.scheme.keeps_own_scales and bool(emulator.network.own_grids)
    counts = FrameCounts(
        found=frames.found,
        calibrating=len(emulator.calibrating),
        measuring=len(emulator.measuring),
        held_out=len(frames.values) >= FRAMES_TO_HOLD_OUT,
    )
    layers = ranked_layers(emulator, harm)
    notes = tuple(_notes(request, emulator, has_own_scales))
    rules = rules_of(emulator.scheme, request.target, has_own_scales)
    result = emulator.as_asked.result
    emulated = emulator.to_onnx(emulator.as_asked).SerializeToString()
    equalised = equalise(request, emulator.calibrating)
    frontier = search.frontier()
    as_asked = search.as_asked
    scale_type = emulator.scheme.scale_type
    del emulator, search  # they hold several copies of the weights

    equalised_snr_db = None
    if equalised:
        even = Emulator(request.with_model(equalised.model), frames, on_run=meter.advance)
        equalised_snr_db = worst_snr_db(even.measure(even.as_asked))
    meter.finish()
    return Precision(
        result=result,
        snr_db=as_asked.snr_db,
        outputs=as_asked.outputs,
        layers=layers,
        frontier=frontier,
        min_snr_db=min_snr_db,
        chosen=chosen,
        equalised_snr_db=equalised_snr_db,
        images=str(folder),
        frames=counts,
        scale_type=scale_type,
        scheme=rules,
        notes=notes,
        emulated=emulated,
    )


class _Meter:
    """This counts the runs of the network against the most that a study takes."""

    def __init__(self, total: int, progress: Progress | None) -> None:
        self._done = 0
        self._total = total
        self._report = progress or (lambda done, total: None)
        self._report(0, total)

    def advance(self) -> None:
        self._done = min(self._done + 1, self._total - 1)
        self._report(self._done, self._total)

    def finish(self) -> None:
        self._report(self._total, self._total)


def _notes(request: Request, emulator: Emulator, has_own_scales: bool) -> Iterator[str]:
    """Say what the figures rest on, where a user might expect otherwise."""
    options = request.options
    network = emulator.network
    takes_float_pictures = any(network.is_float(name) for name in emulator.frames.picture_inputs)
    if takes_float_pictures and not (options.input_mean or options.input_scale):
        yield (
            f"The pictures went in as pixels from 0 to 255. If the network expects them normalised, these figures "
            f"mean little: give `{Option('mean')}` and `{Option('scale')}`."
        )
    elif takes_float_pictures and 0 < max(options.input_mean or (0,)) < 1:
        yield f"`{Option('mean')}` is taken from pixels of 0 to 255, so a mean of 0.485 in PyTorch is 123.675 here."
    inner = [name for name in network.judged if name not in network.model.outputs]
    if inner:
        yield f"Outputs that are sorted, selected or whole numbers are judged by what they come from: {listed(inner)}."
    if not emulator.as_asked.sites:
        yield "No layer is rounded, since none that computes runs on the C7x."
    if has_own_scales:
        yield "The model is quantised already. Float here is the same model with its own weights and no other rounding."
    if has_own_scales and not emulator.scheme.asymmetric:
        zero_points = [grid for grid in network.own_grids.values() if grid.low not in (0, -grid.high - 1)]
        if zero_points:
            yield "The model has zero points, which this scheme lacks, so TIDL may be unable to keep its scales."
    if mixed_precision.is_automatic(request.target):
        yield "mixed_precision_factor is left out, since TI does not say how it picks layers. A list takes its place."
