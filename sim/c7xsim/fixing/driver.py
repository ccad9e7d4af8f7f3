"""The stages of `fix`: start, search, prove, keep the signal, write the package and read it back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from msgspec import Struct, field

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file
from c7xsim.fixing import fidelity
from c7xsim.fixing.fixed_model import FixedModel
from c7xsim.fixing.heads.decoder import ArmTime, change_with_decoding, decoder_bytes, prove_decoder, time_on_arm
from c7xsim.fixing.notes import UNCHECKED, notes_on_search, notes_on_values, on_import_config, why_slower
from c7xsim.fixing.package import instructions
from c7xsim.fixing.package.calibration import calibration_of, check_normalisation
from c7xsim.fixing.package.deployment import own_config
from c7xsim.fixing.package.driver import deployment_of, package_of
from c7xsim.fixing.package.folder import Package, PackageFolder, unpacked
from c7xsim.fixing.package.readme import readme_of
from c7xsim.fixing.proving.comparison import Version
from c7xsim.fixing.proving.driver import Proved, prove, search_and_prove
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.driver import stages_in
from c7xsim.fixing.start import Ending
from c7xsim.readers.frames import Frames
from c7xsim.request import Request
from c7xsim.results.fix import DECODER_FILE, IMPORT_FILE, README_FILE, Change, Fix, Signal
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

_STAGES_AROUND_THE_SEARCH = 4


class FixOptions(Struct, frozen=True):
    """The options that `fix` takes beyond those of `run`."""

    budget: SearchBudget
    ending: Ending = "keep"
    fps: float | None = None  # a frame rate to hold
    runtime_options: Mapping[str, object] = field(default_factory=dict)
    normalisation: Options = field(default_factory=Options)  # the mean and the scale that the user typed
    images: Path | None = None
    min_snr_db: float | None = None


class _Measured(Struct, frozen=True):
    """The model to be written, with what the user's frames showed of it."""

    proved: Proved
    signal: Signal | None = None
    notes: tuple[str, ...] = ()


def fix(request: Request, options: FixOptions, progress: Callable[[int, int], None] | None = None) -> Fix:
    """Make the package. Raise InputError if it cannot be written as asked, or not with the same values."""
    _check(request, options)
    request = request.changed(options.normalisation)
    own = own_config(request.network.source)
    calibration, calibration_options = calibration_of(request, own, options.images)
    request = request.changed(calibration_options)
    frames, why_no_frames = fidelity.frames_to_measure(request, options.images, options.min_snr_db)

    budget = options.budget.for_model(request.network.source.model)
    advance = _counter(stages_in(budget) + _STAGES_AROUND_THE_SEARCH, progress)
    before = simulate_with_remedies(request)
    proved = search_and_prove(request, budget, options.ending, before, advance)
    advance()
    measured = _with_signal_kept(proved, request, frames, options) if frames else _Measured(proved, notes=why_no_frames)
    advance()

    proved = measured.proved
    fixed = proved.fixed
    start, best = fixed.start, fixed.candidate
    deployment = deployment_of(request, fixed, own, calibration, options.runtime_options)
    package = package_of(request, fixed, deployment) | _decoder_file(proved)
    decoding = time_on_arm(start.decoder, best.request) if start.decoder else None
    with unpacked(package) as path:
        folder = PackageFolder(path)
        after = folder.result
        warnings = [*notes_on_values(fixed, before, after), *instructions.warnings_on(deployment, folder)]
        notes = [*measured.notes, *notes_on_search(fixed, proved.budget, after)]
        if after.flow == "osrt":
            notes += on_import_config(folder.judged(IMPORT_FILE, Options()), start)
    advance()
    answer = Fix(
        before=replace(before, wanted_fps=options.fps),
        after=replace(after, wanted_fps=options.fps),
        changes=_merged(best.changes),
        max_error=proved.proof.max_error,
        proof=proved.proof.sentence,
        notes=(*notes, *warnings, UNCHECKED),
        why_slower=why_slower(best, before, after, decoding.ms if decoding else 0),
        package=package,
        sources=_files_of(request),
        left_out=proved.left_out,
        to_fill_in=instructions.to_fill_in(deployment),
        commands=instructions.commands_of(deployment),
        decoding_ms=decoding.ms if decoding else None,
        change_range=_change_range(before, after, decoding),
        signal=measured.signal,
        min_snr_db=options.min_snr_db,
    )
    return replace(answer, package={README_FILE: readme_of(answer, [*warnings, UNCHECKED]), **package})


def _check(request: Request, options: FixOptions) -> None:
    source = request.network.source
    if options.ending != "keep" and source.model.format != "onnx":
        raise InputError(
            Option(options.ending), f" writes a new model, which c7xsim can do only in ONNX. Convert {source.name}."
        )
    if source.model.format != "onnx" and not is_file(Path(source.model.origin)):
        raise InputError(f"{source.name}: the package must copy its file, and this model is in memory. Save it first.")
    if options.min_snr_db is not None and options.images is None:
        raise InputError(
            Option("min_snr"), " is measured on your frames. Give them with ", Option("images", "DIR"), "."
        )
    check_normalisation(request, options.normalisation)


def _with_signal_kept(proved: Proved, asked: Request, frames: Frames, options: FixOptions) -> _Measured:
    start, best = proved.fixed.start, proved.fixed.candidate
    if best.result.latency_ms is None or not best.keeps_result:
        cause = "does not compile" if best.result.latency_ms is None else "must first be trained again"
        return _Measured(proved, notes=(f"The signal was not measured: it {cause}.",))
    kept = fidelity.keep_signal(best, frames, options.min_snr_db, options.budget)
    proof = proved.proof
    if kept.left_out:  # the model is no longer the one that was proved
        proof = prove(FixedModel(start, kept.before_its_cures))
    return _Measured(
        Proved(FixedModel(start, kept.candidate), proof, proved.budget, (*proved.left_out, *kept.left_out)),
        Signal(fidelity.signal_as_it_came(asked, frames), kept.snr_db),
        tuple(fidelity.notes_on_signal(kept, frames, options.min_snr_db)),
    )


def _decoder_file(proved: Proved) -> Package:
    """Return decode.onnx, if the application must decode. It is proved whenever the model before it was."""
    start = proved.fixed.start
    if start.decoder is None:
        return {}
    written = decoder_bytes(start.decoder, proved.fixed.candidate.request.network.model)
    if proved.proof.max_error is not None:
        reference = Version.in_file(start.original) if start.original else Version.of(start.decoder.whole)
        prove_decoder(start.decoder, written, reference.proto)
    return {DECODER_FILE: written}


def _change_range(before: Result, after: Result, decoding: ArmTime | None) -> tuple[float, float] | None:
    """Return the likely range of the change in time, if both were timed."""
    if before.latency_ms is None or after.latency_ms is None:
        return None
    low, high = change_with_decoding(before, after, decoding).range
    return round(low, 4), round(high, 4)


def _merged(changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """Report a rewrite that was applied twice as one change."""
    by_description: dict[str, Change] = {}
    for change in changes:
        earlier = by_description.get(change.description, change)
        by_description[change.description] = replace(change, nodes=tuple(dict.fromkeys(earlier.nodes + change.nodes)))
    return tuple(by_description.values())


def _files_of(request: Request) -> tuple[Path, ...]:
    """Return the user's files that a request was read from."""
    source = request.network.source
    paths = [Path(source.model.origin), source.config_path, source.heads and Path(source.heads.origin)]
    return tuple(path.absolute() for path in paths if path)


def _counter(total: int, progress: Callable[[int, int], None] | None) -> Callable[[], None]:
    done = count()

    def advance() -> None:
        if progress:
            progress(next(done), total)

    advance()
    return advance
