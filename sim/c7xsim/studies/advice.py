"""`advise` simulates each proposed change, and ranks those that help."""

from collections import Counter
from dataclasses import replace

from c7xsim.base.units import listed
from c7xsim.diagnostics.field_reports import was_seen_working
from c7xsim.findings.finding import Finding
from c7xsim.findings.timing import UNMEASURED
from c7xsim.fixing.heads.decoder import ArmTime, change_with_decoding
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.violations import ViolationCount, is_reported, violations_of
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.advice import Advice, Suggestion
from c7xsim.results.simulation import Detail, Result, Verdict, verdict_rank
from c7xsim.studies.points import run_points
from c7xsim.studies.proposals import Proposal, network_proposals, option_proposals
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options
from c7xsim.targets.releases import parse_release

_LEAST_GAIN = 0.01  # as a share of a frame's time
_STATES = {
    "runs_partly_on_arm": "leaves part of the network on the Arm",
    "at_risk": "leaves the network at risk",
    "fails": "leaves the network failing",
}


def advise(request: Request, workers: Workers) -> Advice:
    """Rank the changes: those that cure a fault come first, and then those that gain most."""
    return advise_on(simulate_with_remedies(request), workers)


def advise_on(baseline: Result, workers: Workers | None = None) -> Advice:
    """Rank the changes for a result that is already at hand with its detail."""
    assert baseline.detail
    request = baseline.detail.request
    proposals = list(option_proposals(request, baseline))
    try:
        if baseline.nodes:
            proposals += network_proposals(request, baseline)
    except KeyboardInterrupt:
        return Advice(baseline, (), interrupted=True)
    points, interrupted = run_points([({}, proposal.request) for proposal in proposals], workers or Workers())

    # A network that does not import has no time to gain on; its time with Arm fallback stands in.
    reference = baseline if baseline.fps else simulate(request.changed(Options(flow="osrt")))
    groups: dict[Suggestion, str] = {}
    for proposal, point in zip(proposals, points, strict=False):
        if point.result is None:
            continue
        result = replace(point.result, detail=Detail(proposal.request, doubts=point.doubts))  # for the gain's range
        suggestion = _suggestion(proposal, result, baseline, reference)
        if suggestion:
            groups[suggestion] = proposal.group or proposal.change
    best_of_group: dict[str, Suggestion] = {}
    for suggestion in sorted(groups, key=_rank):
        best_of_group.setdefault(groups[suggestion], suggestion)
    return Advice(baseline, _with_reasons(list(best_of_group.values())), interrupted, _frame_ms(reference.fps))


def _standing(result: Result) -> tuple[int, ViolationCount]:
    """Return a key by which the better of two results is the lesser."""
    return verdict_rank(result.verdict), ViolationCount.of(result)


def _rank(suggestion: Suggestion) -> tuple[bool, int, float]:
    return not suggestion.mends, verdict_rank(suggestion.verdict), -suggestion.gain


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
    if not (reference.fps and result.fps):
        return 0.0, None
    change = change_with_decoding(reference, result, decoding)

    def saved(fraction: float) -> float:
        return 1 - (1 + fraction) * reference.batch / result.batch  # a call may hold more frames

    low, high = change.range
    return round(saved(change.fraction), 6), (round(saved(high), 4), round(saved(low), 4))


def _frame_ms(fps: float | None) -> float | None:
    return round(1e3 / fps, 6) if fps else None


def _suggestion(proposal: Proposal, result: Result, baseline: Result, reference: Result) -> Suggestion | None:
    """Return the proposal as a suggestion, or None if it makes things worse or gains too little to be sure of."""
    change = proposal.change
    open_risks = _risks_left_open(baseline, result) if proposal.changes_release else []
    if open_risks:
        verdict: Verdict = "fails" if result.verdict == "fails" else "at_risk"
        result = replace(result, verdict=verdict, findings=(*open_risks, *result.findings))
        change += f" (nobody has reported whether it cures {open_risks[0].id})"
    before, after = _standing(baseline), _standing(result)
    mends = after < before
    # Nodes that fix keeps on the Arm on purpose may lower the verdict, and the time then decides.
    has_more_violations = ViolationCount.of(result) > ViolationCount.of(baseline)
    is_worse = after > before and (proposal.options is not None or has_more_violations)
    if is_worse or (proposal.options and not result.fps) or (proposal.changes_release and not mends):
        return None
    gain, gain_range = _gain(reference, result, proposal.decoding)
    if not mends and (gain < _LEAST_GAIN or gain_range is None or gain_range[0] <= 0):
        return None
    fps = result.fps
    if proposal.decoding and fps and result.latency_ms:
        fps /= 1 + proposal.decoding.ms / result.latency_ms.invoke
        change += f" (the decoding's {proposal.decoding.ms:.1f} ms on the Arm are counted)"
    return Suggestion(
        change=change,
        options=proposal.options,
        invoke_ms=result.latency_ms.invoke if result.latency_ms else None,
        gain=gain,
        effect=proposal.effect,
        verdict=result.verdict,
        mends=mends,
        unmeasured=any(UNMEASURED.matches(finding) and finding not in baseline.findings for finding in result.findings),
        frame_ms=_frame_ms(fps),
        command=proposal.command,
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
        has_gone = finding.risk and is_reported(finding) and finding.id not in still_matching
        if has_gone and not was_seen_working(finding.id, target.device.chip, release):
            risks.append(finding)
    return risks
