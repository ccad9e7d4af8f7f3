"""The whole of `precision`: measure, rank, search, and try evening out the channels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from c7xsim.base.units import counted, listed
from c7xsim.compiler.precision import is_automatic
from c7xsim.quantisation.emulator import Emulator, frames_for, holds_out
from c7xsim.quantisation.equalising import equalise
from c7xsim.quantisation.frontier import MOST_NARROWING_TRIALS, MOST_TRIALS, ListSearch
from c7xsim.quantisation.grids import WIDE_BITS
from c7xsim.quantisation.ranking import MOST_RUNS, clipped_tensors, measure_harm, ranked_layers
from c7xsim.quantisation.scheme import rules_of
from c7xsim.readers.frames import Frames, are_raw_pixels, notes_on_mean, notes_on_pictures
from c7xsim.request import Request
from c7xsim.results.precision import FrameCounts, FrontierPoint, OutputFidelity, Precision
from c7xsim.targets.options import Options

Progress = Callable[[int, int], None]  # is told the runs done, and their total

_PASSES_BESIDE_THE_SEARCH = 7  # over the frames, to run in float, calibrate and measure, before and after equalising


def signal_db(request: Request, frames: Frames) -> float:
    """Return the worst output's signal-to-noise ratio with the request's own options."""
    return Emulator(request, frames).snr_db()


def fastest_list(request: Request, frames: Frames, min_snr_db: float) -> FrontierPoint | None:
    """Return the fastest 16-bit list found that reaches the threshold, or None if none does."""
    emulator = Emulator(request, frames)
    return ListSearch(emulator, measure_harm(emulator)).fastest_reaching(min_snr_db)


def options_of(point: FrontierPoint) -> Options:
    """Return the compile options that give this point."""
    return Options(bits=point.bits) if point.bits == WIDE_BITS else Options(features_16bit=point.names)


def study(request: Request, folder: Path, min_snr_db: float | None, progress: Progress | None = None) -> Precision:
    """Return what quantisation costs the network on these frames, which layers are to blame, and the ways back."""
    frames = frames_for(request, folder)
    passes = MOST_TRIALS + _PASSES_BESIDE_THE_SEARCH + (0 if min_snr_db is None else MOST_NARROWING_TRIALS)
    frames_a_pass = len(frames.values) // (2 if holds_out(frames) else 1)
    meter = _Meter(MOST_RUNS + passes * frames_a_pass, progress)

    found = _search(Emulator(request, frames, on_run=meter.advance), min_snr_db)
    equalised = equalise(request, frames)
    if equalised:
        emulator = Emulator(request.with_model(equalised.model), frames, on_run=meter.advance)
        found = replace(found, equalised_snr_db=emulator.snr_db())
    meter.finish()
    return replace(found, notes=(*_option_notes(request, frames), *found.notes))


def _search(emulator: Emulator, min_snr_db: float | None) -> Precision:
    harm = measure_harm(emulator)
    search = ListSearch(emulator, harm)
    search.survey()
    chosen = None if min_snr_db is None else search.fastest_reaching(min_snr_db)
    frames = emulator.frames
    found = len(frames.values) + frames.skipped
    return Precision(
        result=emulator.as_asked.result,
        snr_db=search.as_asked.snr_db,
        outputs=search.as_asked.outputs,
        layers=ranked_layers(emulator, harm),
        frontier=search.frontier(),
        min_snr_db=min_snr_db,
        chosen=chosen,
        chosen_result=search.results[chosen or search.as_asked],
        equalised_snr_db=None,
        images=str(frames.folder),
        frames=FrameCounts(found, len(emulator.calibrating), len(emulator.measuring), holds_out(frames)),
        raw_pixels=are_raw_pixels(frames, emulator.request.options),
        scale_type=emulator.scheme.scale_type,
        scheme=rules_of(emulator.scheme, emulator.request.target, emulator.has_own_scales),
        notes=(*_output_notes(search.as_asked.outputs), *_network_notes(emulator)),
        emulated=emulator.to_onnx(emulator.as_asked).SerializeToString(),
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


def _output_notes(outputs: Sequence[OutputFidelity]) -> Iterator[str]:
    silent = [output.name for output in outputs if not output.peak]
    if silent:
        yield f"These outputs are zero in float on every frame, so their figures say nothing: {listed(silent)}."


def _network_notes(emulator: Emulator) -> Iterator[str]:
    """Say what is compared with what, where a user might expect otherwise."""
    network = emulator.network
    inner = [name for name in network.judged if name not in network.model.outputs]
    if inner:
        yield f"Outputs that are sorted, selected or whole numbers are judged by what they come from: {listed(inner)}."
    could_be_surprised = holds_out(emulator.frames) and not emulator.scheme.clips_activations
    clipped = clipped_tensors(emulator) if could_be_surprised else []
    if clipped:
        yield (
            f"The frames that measured ran well past the calibrated range of {counted(len(clipped), 'tensor')}. "
            "16 bits do not cure that; more frames, and more varied ones, do."
        )
    if not emulator.as_asked.sites:
        yield "No layer is rounded, since none that computes runs on the C7x."
    if any(node.op.startswith("QLinear") or node.op.endswith("Integer") for node in network.graph.nodes):
        yield "The model's integer operators run as they are on both sides, so what they lose is not counted."
    if not emulator.has_own_scales:
        return
    yield "The model is quantised already. Float here is the same model with its own weights and no other rounding."
    has_zero_points = any(grid.low not in (0, -grid.high - 1) for grid in network.own_grids.values())
    if has_zero_points and not emulator.scheme.asymmetric:
        yield "The model has zero points, which this scheme lacks, so TIDL may be unable to keep its scales."


def _option_notes(request: Request, frames: Frames) -> Iterator[str]:
    yield from notes_on_pictures(frames, request.options)
    yield from notes_on_mean(request.options)
    if is_automatic(request.target):
        yield "mixed_precision_factor is left out, since TI does not say how it picks layers. A list takes its place."
