"""The stages of `fix`: start, search, prove, write the package and read it back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from msgspec import Struct, field

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file
from c7xsim.fixing.notes import UNCHECKED, notes_on, on_import_config, why_slower
from c7xsim.fixing.package.driver import package_of, read_back
from c7xsim.fixing.proof import prove
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.budget import Budget
from c7xsim.fixing.search.driver import stages_in
from c7xsim.fixing.start import Ending, search_from, start_of
from c7xsim.request import Request
from c7xsim.results.fix import CONFIG_FILE, IMPORT_FILE, Change, Fix
from c7xsim.targets.options import Options

_STAGES_AROUND_THE_SEARCH = 3


class FixOptions(Struct, frozen=True):
    """The options that `fix` takes beyond those of `run`."""

    budget: Budget
    ending: Ending = "keep"
    fps: float | None = None  # a frame rate to hold
    runtime_options: Mapping[str, object] = field(default_factory=dict)


def fix(request: Request, options: FixOptions, progress: Callable[[int, int], None] | None = None) -> Fix:
    """Make the package. Raise InputError if it cannot be written as asked, or if a rewrite changes the values."""
    source = request.network.source
    if options.ending != "keep" and source.model.format != "onnx":
        raise InputError(
            Option(options.ending), f" writes a new model, which c7xsim can do only in ONNX. Convert {source.name}."
        )
    if source.model.format != "onnx" and not is_file(Path(source.model.origin)):
        raise InputError(f"{source.name}: its configs must name a file, and this model is in memory. Save it first.")
    budget = options.budget.for_model(source.model)
    advance = _counter(stages_in(budget) + _STAGES_AROUND_THE_SEARCH, progress)
    before = simulate_with_remedies(request)
    start = start_of(request, budget, options.ending, known_result=before)
    advance()
    best = search_from(start, before, budget, advance)
    proof = prove(start, best)
    advance()
    package = package_of(request, start, best, options.runtime_options)
    after = read_back(package, CONFIG_FILE, Options())
    notes = list(notes_on(start, best, budget, before, after))
    if after.flow == "osrt":
        on_target = Options(device=request.options.device, sdk=request.target.sdk, overrides=request.options.overrides)
        notes += on_import_config(read_back(package, IMPORT_FILE, on_target), start)
    notes.append(UNCHECKED)
    advance()
    return Fix(
        before=replace(before, wanted_fps=options.fps),
        after=replace(after, wanted_fps=options.fps),
        changes=_merged(best.changes),
        max_error=proof.max_error,
        proof=proof.sentence,
        notes=tuple(notes),
        why_slower=why_slower(best, before, after),
        package=package,
        sources=_files_of(request),
    )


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
