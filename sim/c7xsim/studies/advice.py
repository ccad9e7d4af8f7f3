"""`advise` tries other options, releases and sizes, and a short search by `fix`, and ranks what they give."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import prod

from msgspec import Struct, structs

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import listed, shape_text
from c7xsim.base.values import Size
from c7xsim.compiler.rules.upsampling import RESIZE_SCALE
from c7xsim.diagnostics.field_reports import REPORTS, was_seen_working
from c7xsim.diagnostics.memory import spilled_layers
from c7xsim.findings.exports import SIZE_IMPOSSIBLE
from c7xsim.findings.finding import Finding
from c7xsim.findings.memory import HEAP_OVERFLOW, L3_SPILL
from c7xsim.findings.timing import UNMEASURED
from c7xsim.fixing.heads.decoder import ArmTime, time_on_arm
from c7xsim.fixing.heads.endings import can_detect
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.budget import SearchBudget, advice_budget
from c7xsim.fixing.search.candidate import VERDICTS, SearchCandidate, ViolationCount, violations_of
from c7xsim.fixing.search.driver import search
from c7xsim.fixing.sizes import doubling_sizes, nearest_sizes, size_that_fits_heaps, smaller_size, untiled_build
from c7xsim.fixing.start import Ending, search_from, start_of
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.advice import Advice, Effect, Suggestion
from c7xsim.results.commands import as_words, command_line, options_between
from c7xsim.results.fix import Change, ChangeKind
from c7xsim.results.simulation import Result, Verdict
from c7xsim.studies.points import run_points
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import CONVERT_BOTH_WAYS, Options
from c7xsim.targets.releases import RELEASES, parse_release
from c7xsim.uncertainty.change import change_between

_LEAST_GAIN = 0.01  # as a share of a frame's time
_LEAST_PIXEL_SHARE = 0.25  # any network is fast on a small enough input; that is no advice
_BATCHES = (2, 4)
_OPTIONS_OF_RUN = (ChangeKind.HIGH_RES, ChangeKind.DATA_CONVERT, ChangeKind.SIZE)
_STATES = {
    "runs_partly_on_arm": "leaves part of the network on the Arm",
    "at_risk": "leaves the network at risk",
    "fails": "leaves the network failing",
}


class Trial(Struct, frozen=True):
    """A request with one change made, and the way in which a user would make it."""

    change: str
    effect: Effect
    request: Request
    command: str | None = None
    options: tuple[str, ...] | None = None  # the flags that make `run` do it
    group: str = ""  # of the trials in one group, only the best is shown
    changes_release: bool = False
    decoding: ArmTime | None = None  # what the application must then do on the Arm, after each call


def advise(request: Request, workers: Workers) -> Advice:
    """Rank the changes: those that cure a fault come first, and then those that gain most."""
    return advise_on(simulate_with_remedies(request), workers)


def advise_on(baseline: Result, workers: Workers | None = None) -> Advice:
    """Rank the changes for a result that is already at hand with its detail."""
    assert baseline.detail
    request = baseline.detail.request
    trials = list(_option_trials(request, baseline))
    try:
        if baseline.nodes:
            trials += _network_trials(request, baseline)
    except KeyboardInterrupt:
        return Advice(baseline, (), interrupted=True)
    points, interrupted = run_points([({}, trial.request) for trial in trials], workers or Workers())

    # A network that does not import has no time to gain on; its time with Arm fallback stands in.
    reference = baseline if baseline.fps else simulate(request.changed(Options(flow="osrt")))
    groups: dict[Suggestion, str] = {}
    for trial, point in zip(trials, points, strict=False):
        suggestion = _suggestion(trial, point.result, baseline, reference) if point.result else None
        if suggestion:
            groups[suggestion] = trial.group or trial.change
    best_of_group: dict[str, Suggestion] = {}
    for suggestion in sorted(groups, key=_rank):
        best_of_group.setdefault(groups[suggestion], suggestion)
    return Advice(baseline, _with_reasons(list(best_of_group.values())), interrupted, _frame_ms(reference.fps))


def _standing(result: Result) -> tuple[int, ViolationCount]:
    """Return a key by which the better of two results is the lesser."""
    return VERDICTS.index(result.verdict), ViolationCount.of(result)


def _rank(suggestion: Suggestion) -> tuple[bool, int, float]:
    return not suggestion.mends, VERDICTS.index(suggestion.verdict), -suggestion.gain


def _with_reasons(ranked: list[Suggestion]) -> tuple[Suggestion, ...]:
    """Say of each change that ranks above a faster one why it does."""
    explained = []
    for place, suggestion in enumerate(ranked):
        faster = next((other for other in ranked[place + 1 :] if other.gain > suggestion.gain), None)
        reason = ""
        if faster:
            what = f"it cures {listed(suggestion.cures, 3)}" if suggestion.cures else "it leaves fewer faults"
            if faster.mends == suggestion.mends:
                what = f"that one {_STATES[faster.verdict]}"
            reason = f"It ranks above number {ranked.index(faster) + 1}, which gains more, because {what}."
        explained.append(replace(suggestion, why_ranked=reason))
    return tuple(explained)


def _cured(baseline: Result, result: Result) -> tuple[str, ...]:
    """Return the ids of the violations that are at fewer nodes than they were."""
    counts: Counter[str] = Counter()
    for sign, each in ((1, baseline), (-1, result)):
        for finding in violations_of(each):
            counts[finding.id] += sign * (len(finding.nodes) or 1)
    return tuple(name for name, count in counts.items() if count > 0)


def _gain(reference: Result, result: Result, decoding: ArmTime | None) -> tuple[float, tuple[float, float] | None]:
    """Return the share of a frame's time that is saved, and its likely range. Any decoding counts as time."""
    if not (reference.fps and result.fps and result.latency_ms):
        return 0.0, None
    change = change_between(reference, result)
    ratio = reference.fps / result.fps
    low, high = (ratio * (1 + end) / (1 + change.fraction) for end in change.range)  # a call may hold more frames
    if decoding:
        share_per_ms = ratio / result.latency_ms.invoke
        ratio += share_per_ms * decoding.ms
        low += share_per_ms * decoding.low_ms
        high += share_per_ms * decoding.high_ms
    return round(1 - ratio, 6), (round(1 - high, 4), round(1 - low, 4))


def _frame_ms(fps: float | None) -> float | None:
    return round(1e3 / fps, 6) if fps else None


def _suggestion(trial: Trial, result: Result, baseline: Result, reference: Result) -> Suggestion | None:
    """Return the trial as a suggestion, or None if it makes things worse or gains too little to be sure of."""
    change = trial.change
    open_risks = _risks_left_open(baseline, result) if trial.changes_release else []
    if open_risks:
        verdict: Verdict = "fails" if result.verdict == "fails" else "at_risk"
        result = replace(result, verdict=verdict, findings=(*open_risks, *result.findings))
        change += f" (nobody has reported whether it cures {open_risks[0].id})"
    before, after = _standing(baseline), _standing(result)
    mends = after < before
    # Nodes that fix keeps on the Arm on purpose may lower the verdict, and the time then decides.
    has_more_violations = ViolationCount.of(result) > ViolationCount.of(baseline)
    is_worse = after > before and (trial.options is not None or has_more_violations)
    if is_worse or (trial.options and not result.fps) or (trial.changes_release and not mends):
        return None
    gain, gain_range = _gain(reference, result, trial.decoding)
    if not mends and (gain < _LEAST_GAIN or gain_range is None or gain_range[0] <= 0):
        return None
    fps = result.fps
    if trial.decoding and fps and result.latency_ms:
        fps /= 1 + trial.decoding.ms / result.latency_ms.invoke
        change += f" (the decoding's {trial.decoding.ms:.1f} ms on the Arm are counted)"
    return Suggestion(
        change=change,
        options=trial.options,
        invoke_ms=result.latency_ms.invoke if result.latency_ms else None,
        gain=gain,
        effect=trial.effect,
        verdict=result.verdict,
        mends=mends,
        unmeasured=any(UNMEASURED.matches(finding) and finding not in baseline.findings for finding in result.findings),
        frame_ms=_frame_ms(fps),
        command=trial.command,
        gain_range=gain_range,
        cures=_cured(baseline, result),
    )


def _risks_left_open(baseline: Result, later: Result) -> list[Finding]:
    """Return the field reports that stop matching on a later release, though nobody saw that release work."""
    assert baseline.detail
    target = baseline.detail.request.target
    release = parse_release(later.sdk)
    still_matching = {finding.id for finding in later.findings if finding.risk}
    risks = []
    for finding in baseline.findings:
        is_report = finding.risk and any(report.matches(finding) for report in REPORTS)
        if (
            is_report
            and finding.id not in still_matching
            and not was_seen_working(finding.id, target.device.chip, release)
        ):
            risks.append(finding)
    return risks


def _network_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    """Yield each rewrite that helps alone, then all of them together, then the other endings of a detector."""
    decoding_only = SearchBudget(option_changes=frozenset([ChangeKind.DECODING_ON_ARM]))
    start = start_of(request, decoding_only, known_result=baseline)
    budget = advice_budget(start.candidate)
    useful = []
    for rewrite in budget.rewrites:
        alone = search(start.candidate, structs.replace(budget, rewrites=(rewrite,), option_changes=frozenset()))
        if alone is not start.candidate:
            retrain = [] if rewrite.keeps_result else [Option("retrain")]
            yield _fix_trial(request, alone, *retrain, Option("only", rewrite.id))
        # A rewrite that is useless alone may still be one step of a cure.
        if alone is not start.candidate or violations_of(start.candidate.result):
            useful.append(rewrite)

    together = search_from(start, baseline, structs.replace(budget, rewrites=tuple(useful)).exact_only())
    if any(change.kind not in _OPTIONS_OF_RUN for change in together.changes):
        yield _fix_trial(request, together)
    if can_detect(request):
        yield from _with_ending(request, together, "detect")
    if _ends_slowly(baseline):
        yield from _with_ending(request, together, "cut")


def _ends_slowly(baseline: Result) -> bool:
    """Tell whether the network ends in a detection layer or on the Arm, or has no time at all."""
    if baseline.layers is None:
        return True
    return any(layer.type == "detection" for layer in baseline.layers) or baseline.layers[-1].unit == "arm"


def _with_ending(request: Request, together: SearchCandidate, ending: Ending) -> Iterator[Trial]:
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
    trial = _fix_trial(request, best, Option(ending))
    yield structs.replace(trial, change=sentence, effect="changes the outputs", decoding=decoding)


def _fix_trial(request: Request, candidate: SearchCandidate, *options: Option) -> Trial:
    changes = [change for change in candidate.changes if change.kind is not ChangeKind.SIZE]
    # Decoding on the Arm comes with every suggestion, so it is named last.
    changes.sort(key=lambda change: change.kind is ChangeKind.DECODING_ON_ARM)
    effect: Effect = "keeps the result" if candidate.keeps_result else "needs retraining"
    can_be_written = request.network.model.format == "onnx"
    command = command_line("fix", request, *options, Option("out", "fixed")) if can_be_written else None
    changed = candidate.request.changed(Options(exact=request.options.exact))
    return Trial(_in_one_sentence(changes), effect, changed, command)


def _in_one_sentence(changes: list[Change]) -> str:
    """Name each change once, without the reason that follows its colon."""
    first, *rest = dict.fromkeys(change.description.partition(": ")[0] for change in changes)
    clauses = [text[0].lower() + text[1:] for text in rest]
    return "; ".join([first, *clauses])


def _option_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    """Yield each option, release and size that could help this network."""
    yield from _precision_trials(request, baseline)
    yield from _runtime_trials(request, baseline)
    yield from _sharing_trials(request)
    # Time differs between releases by less than the model's error, so a release is tried only to cure a fault.
    if baseline.verdict != "runs":
        yield from _release_trials(request)
    if len(request.network.images) == 1:
        for size, why in _other_sizes(request, baseline):
            change = f"Use {shape_text(size)}, {why}"
            yield _run_trial(request, change, Options(size=(("", size),)), "changes accuracy")


def _run_trial(
    request: Request, change: str, options: Options, effect: Effect = "keeps the result", group: str = ""
) -> Trial:
    changed = request.changed(options)
    flags = as_words(options_between(Options(), options))
    return Trial(change, effect, changed, command_line("run", changed), tuple(flags), group)


def _precision_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    if request.target.bits > 8:
        yield _run_trial(request, "Compile at 8 bits", Options(bits=8), "changes accuracy")
    if any(buffer.element_type == "float32" for buffer in baseline.inputs):
        change = "Hand over 8-bit input instead of floats"
        yield _run_trial(request, change, Options(input_type="uint8"), "changes accuracy")
    if request.options.features_16bit or request.options.weights_16bit:
        narrow = request.changed(Options(features_16bit=(), weights_16bit=()))
        yield Trial("Empty the config's 16-bit lists", "changes accuracy", narrow)


def _runtime_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    target = request.target
    if not target.high_res:
        yield _run_trial(request, "Turn on high-resolution optimisation", Options(high_res=True))
    if target.flow == "tidlrt" and baseline.verdict == "fails":
        change = "Use an open-source runtime, which leaves refused layers to the Arm"
        yield _run_trial(request, change, Options(flow="osrt"))
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        yield _run_trial(request, "Convert inputs and outputs on the C7x", Options(data_convert=CONVERT_BOTH_WAYS))


def _sharing_trials(request: Request) -> Iterator[Trial]:
    target = request.target
    if target.batch == 1:
        for frames in _BATCHES:
            change = f"Process {frames} frames a call (each call takes longer)"
            yield _run_trial(request, change, Options(batch=frames), group="batch")
    cores = target.device.core.count
    if cores > target.cores:
        yield _run_trial(request, f"Share the work among {cores} cores", Options(cores=cores))
        if target.batch % cores:
            change = f"Give each of {cores} cores a frame of its own"
            yield _run_trial(request, change, Options(cores=cores, batch=cores))


def _release_trials(request: Request) -> Iterator[Trial]:
    target = request.target
    for release in RELEASES:
        if release > target.rules and release not in target.device.skipped_sdks:
            trial = _run_trial(request, f"Use release {release}", Options(sdk=release), group="release")
            yield structs.replace(trial, changes_release=True)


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
