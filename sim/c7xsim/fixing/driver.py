"""The way from a request to its package: start, search, prove, write, read back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from msgspec import Struct, field

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file
from c7xsim.fixing.notes import UNCHECKED, notes_on, on_import_config, why_slower
from c7xsim.fixing.package.driver import package_of, read_back
from c7xsim.fixing.proof import prove
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.budget import Scope
from c7xsim.fixing.search.driver import search_from, stages_in
from c7xsim.fixing.start import Ending, start_of
from c7xsim.request import Request
from c7xsim.results.fix import CONFIG_FILE, IMPORT_FILE, Change, Fix
from c7xsim.targets.options import Options

_STAGES_AROUND_THE_SEARCH = 3


class FixOptions(Struct, frozen=True):
    """What `fix` was asked for, beyond `run`'s options."""

    allowed: frozenset[str]  # ids of changes
    ending: Ending = "keep"
    fps: float | None = None  # a frame rate to hold
    runtime_options: Mapping[str, object] = field(default_factory=dict)


def fix(request: Request, options: FixOptions, progress: Callable[[int, int], None] | None = None) -> Fix:
    """Raises InputError if the network cannot be written as asked, or if a rewrite changes its values."""
    source = request.network.source
    if options.ending != "keep" and source.model.format != "onnx":
        raise InputError(
            f"--{options.ending} writes a new model, which c7xsim can do only in ONNX. Convert {source.name}."
        )
    if source.model.format != "onnx" and not is_file(Path(source.model.origin)):
        raise InputError(f"{source.name}: its configs must name a file, and this model is in memory. Save it first.")
    scope = Scope(options.allowed).for_model(source.model)
    advance = _counter(stages_in(scope) + _STAGES_AROUND_THE_SEARCH, progress)
    before = simulate_with_remedies(request)
    start = start_of(request, scope, options.ending, simulated=before)
    advance()
    best = search_from(start, before, scope, advance)
    proof = prove(start, best)
    advance()
    package = package_of(request, start, best, options.runtime_options)
    after = read_back(package, CONFIG_FILE, Options())
    notes = list(notes_on(start, best, scope, before, after))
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
    """A rewrite that was applied twice is one change."""
    by_description: dict[str, Change] = {}
    for change in changes:
        earlier = by_description.get(change.description, change)
        by_description[change.description] = replace(change, nodes=tuple(dict.fromkeys(earlier.nodes + change.nodes)))
    return tuple(by_description.values())


def _files_of(request: Request) -> tuple[Path, ...]:
    """The user's files that a request was read from."""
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
