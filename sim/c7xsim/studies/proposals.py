"""The changes that `advise` tries: other options, releases and sizes, and a short search by `fix`."""

from collections.abc import Iterator
from math import prod

from msgspec import Struct, structs

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.compiler.rules.upsampling import RESIZE_SCALE
from c7xsim.diagnostics.memory import spilled_layers
from c7xsim.findings.exports import SIZE_IMPOSSIBLE
from c7xsim.findings.memory import HEAP_OVERFLOW, L3_SPILL
from c7xsim.fixing.heads.decoder import ArmTime, time_on_arm
from c7xsim.fixing.heads.endings import can_detect
from c7xsim.fixing.search.budget import SearchBudget, advice_budget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.driver import search
from c7xsim.fixing.search.violations import violations_of
from c7xsim.fixing.sizes import doubling_sizes, nearest_sizes, size_that_fits_heaps, smaller_size, untiled_build
from c7xsim.fixing.start import Ending, search_from, start_of
from c7xsim.request import Request
from c7xsim.results.advice import Effect
from c7xsim.results.commands import as_words, command_line, options_between, out_option
from c7xsim.results.fix import Change, ChangeKind
from c7xsim.results.simulation import Result
from c7xsim.targets.options import CONVERT_BOTH_WAYS, Options
from c7xsim.targets.releases import RELEASES

_LEAST_PIXEL_SHARE = 0.25  # any network is fast on a small enough input; that is no advice
_BATCHES = (2, 4)
_OPTIONS_OF_RUN = (ChangeKind.HIGH_RES, ChangeKind.DATA_CONVERT, ChangeKind.SIZE)


class Proposal(Struct, frozen=True):
    """A request with one change made, and the way in which a user would make it."""

    change: str
    effect: Effect
    request: Request
    command: str | None = None
    options: tuple[str, ...] | None = None  # the flags that make `run` do it
    group: str = ""  # of the proposals in one group, only the best is shown
    changes_release: bool = False
    decoding: ArmTime | None = None  # what the application must then do on the Arm, after each call


def network_proposals(request: Request, baseline: Result) -> Iterator[Proposal]:
    """Yield each rewrite that helps alone, then all of them together, then the other endings of a detector."""
    decoding_only = SearchBudget(option_changes=frozenset([ChangeKind.DECODING_ON_ARM]))
    start = start_of(request, decoding_only, known_result=baseline)
    budget = advice_budget(start.candidate)
    useful = []
    for rewrite in budget.rewrites:
        alone = search(start.candidate, structs.replace(budget, rewrites=(rewrite,), option_changes=frozenset()))
        if alone is not start.candidate:
            retrain = [] if rewrite.keeps_result else [Option("retrain")]
            yield _fix_proposal(request, alone, *retrain, Option("only", rewrite.id))
        # A rewrite that is useless alone may still be one step of a cure.
        if alone is not start.candidate or violations_of(start.candidate.result):
            useful.append(rewrite)

    together = search_from(start, baseline, structs.replace(budget, rewrites=tuple(useful)).exact_only())
    if any(change.kind not in _OPTIONS_OF_RUN for change in together.changes):
        yield _fix_proposal(request, together)
    if can_detect(request):
        yield from _with_ending(request, together, "detect")
    if _ends_slowly(baseline):
        yield from _with_ending(request, together, "cut")


def _ends_slowly(baseline: Result) -> bool:
    """Tell whether the network ends in a detection layer or on the Arm, or has no time at all."""
    if baseline.layers is None:
        return True
    return any(layer.type == "detection" for layer in baseline.layers) or baseline.layers[-1].unit == "arm"


def _with_ending(request: Request, together: SearchCandidate, ending: Ending) -> Iterator[Proposal]:
    """Yield the network with another ending. What helped the whole is taken to help the part before its heads."""
    try:
        ended = start_of(request, SearchBudget(), ending)
    except InputError:
        return
    start = ended.candidate
    changed = start.then_each(reversed([step for _, step in together.steps_back()]))
    best, sentence = start, start.changes[-1].description
    if changed.beats(start):
        best, sentence = changed, f"{sentence}, with the other changes that help"
    decoding = time_on_arm(ended.decoder, best.request) if ended.decoder else None
    proposal = _fix_proposal(request, best, Option(ending))
    yield structs.replace(proposal, change=sentence, effect="changes the outputs", decoding=decoding)


def _fix_proposal(request: Request, candidate: SearchCandidate, *options: Option) -> Proposal:
    changes = [change for change in candidate.changes if change.kind is not ChangeKind.SIZE]
    # Decoding on the Arm comes with every suggestion, so it is named last.
    changes.sort(key=lambda change: change.kind is ChangeKind.DECODING_ON_ARM)
    effect: Effect = "keeps the result" if candidate.keeps_result else "needs retraining"
    can_be_written = request.network.model.format == "onnx"
    out = out_option("fix", request.network.source.given)
    command = command_line("fix", request, *options, out) if can_be_written else None
    changed = candidate.request.changed(Options(exact=request.options.exact))
    return Proposal(_in_one_sentence(changes), effect, changed, command)


def _in_one_sentence(changes: list[Change]) -> str:
    """Name each change once, without the reason that follows its colon."""
    first, *rest = dict.fromkeys(change.description.partition(": ")[0] for change in changes)
    clauses = [text[0].lower() + text[1:] for text in rest]
    return "; ".join([first, *clauses])


def option_proposals(request: Request, baseline: Result) -> Iterator[Proposal]:
    """Yield each option, release and size that could help this network."""
    yield from _precision_proposals(request, baseline)
    yield from _runtime_proposals(request, baseline)
    yield from _sharing_proposals(request)
    # Time differs between releases by less than the model's error, so a release is tried only to cure a fault.
    if baseline.verdict != "runs":
        yield from _release_proposals(request)
    if len(request.network.images) == 1:
        for size, why in _other_sizes(request, baseline):
            change = f"Use {shape_text(size)}, {why}"
            yield _run_proposal(request, change, Options(size=(("", size),)), "changes accuracy")


def _run_proposal(
    request: Request, change: str, options: Options, effect: Effect = "keeps the result", group: str = ""
) -> Proposal:
    changed = request.changed(options)
    flags = as_words(options_between(Options(), options))
    return Proposal(change, effect, changed, command_line("run", changed), tuple(flags), group)


def _precision_proposals(request: Request, baseline: Result) -> Iterator[Proposal]:
    if request.target.bits > 8:
        yield _run_proposal(request, "Compile at 8 bits", Options(bits=8), "changes accuracy")
    if any(buffer.element_type == "float32" for buffer in baseline.inputs):
        change = "Hand over 8-bit input instead of floats"
        yield _run_proposal(request, change, Options(input_type="uint8"), "changes accuracy")
    if request.options.features_16bit or request.options.weights_16bit:
        narrow = request.changed(Options(features_16bit=(), weights_16bit=()))
        yield Proposal("Empty the config's 16-bit lists", "changes accuracy", narrow)


def _runtime_proposals(request: Request, baseline: Result) -> Iterator[Proposal]:
    target = request.target
    if not target.high_res:
        yield _run_proposal(request, "Turn on high-resolution optimisation", Options(high_res=True))
    if target.flow == "tidlrt" and baseline.verdict == "fails":
        change = "Use an open-source runtime, which leaves refused layers to the Arm"
        yield _run_proposal(request, change, Options(flow="osrt"))
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        yield _run_proposal(request, "Convert inputs and outputs on the C7x", Options(data_convert=CONVERT_BOTH_WAYS))


def _sharing_proposals(request: Request) -> Iterator[Proposal]:
    target = request.target
    if target.batch == 1:
        for frames in _BATCHES:
            change = f"Process {frames} frames a call (each call takes longer)"
            yield _run_proposal(request, change, Options(batch=frames), group="batch")
    cores = target.device.core.count
    if cores > target.cores:
        yield _run_proposal(request, f"Share the work among {cores} cores", Options(cores=cores))
        if target.batch % cores:
            change = f"Give each of {cores} cores a frame of its own"
            yield _run_proposal(request, change, Options(cores=cores, batch=cores))


def _release_proposals(request: Request) -> Iterator[Proposal]:
    target = request.target
    for release in RELEASES:
        if release > target.rules and release not in target.device.skipped_sdks:
            proposal = _run_proposal(request, f"Use release {release}", Options(sdk=release), group="release")
            yield structs.replace(proposal, changes_release=True)


def _other_sizes(request: Request, baseline: Result) -> Iterator[tuple[Size, str]]:
    if any(map(SIZE_IMPOSSIBLE.matches, baseline.findings)):
        for size in nearest_sizes(request):
            yield size, "which the network can take"
    if any(map(RESIZE_SCALE.matches, baseline.findings)):
        for size in doubling_sizes(request)[:1]:
            yield size, "at which every Resize doubles exactly"
    if any(map(HEAP_OVERFLOW.matches, baseline.findings)):
        fitting = size_that_fits_heaps(request)
        if fitting:
            yield fitting, "which fits the heaps"
    if any(map(L3_SPILL.matches, baseline.findings)):
        unspilled = smaller_size(request, lambda other: not spilled_layers(untiled_build(other).plan))
        if unspilled and prod(unspilled) >= _LEAST_PIXEL_SHARE * prod(request.size or ()):
            yield unspilled, "at which nothing spills from L3"
