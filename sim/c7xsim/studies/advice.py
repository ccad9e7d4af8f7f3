"""Try real changes, simulate each, and rank them."""

from dataclasses import replace

from c7xsim.diagnostics.field_reports import REPORTS, was_seen_working
from c7xsim.findings.finding import Finding
from c7xsim.findings.timing import UNMEASURED
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.candidate import VERDICTS, ViolationCount
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.advice import Advice, Suggestion
from c7xsim.results.simulation import Result, Verdict
from c7xsim.studies.advising.trials import Trial, network_trials, option_trials
from c7xsim.studies.points import run_points
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options
from c7xsim.targets.releases import parse_release

_LEAST_GAIN = 0.01


def advise(request: Request, workers: Workers) -> Advice:
    """Rank the changes: those that cure a fault come first, and then those that gain most."""
    return advise_on(simulate_with_remedies(request), workers)


def advise_on(baseline: Result, workers: Workers | None = None) -> Advice:
    """Rank the changes for a result that is already at hand with its detail."""
    assert baseline.detail
    request = baseline.detail.request
    trials = list(option_trials(request, baseline))
    try:
        if baseline.nodes:
            trials += network_trials(request, baseline)
    except KeyboardInterrupt:
        return Advice(baseline, (), interrupted=True)
    points, interrupted = run_points([({}, trial.request) for trial in trials], workers or Workers())

    # A network that does not import has no time to gain on; its time with Arm fallback stands in.
    reference_fps = baseline.fps or simulate(request.changed(Options(flow="osrt"))).fps
    groups: dict[Suggestion, str] = {}
    for trial, point in zip(trials, points, strict=False):
        suggestion = _suggestion(trial, point.result, baseline, reference_fps) if point.result else None
        if suggestion:
            groups[suggestion] = trial.group or trial.change
    best_of_group: dict[str, Suggestion] = {}
    for suggestion in sorted(groups, key=_rank):
        best_of_group.setdefault(groups[suggestion], suggestion)
    return Advice(baseline, tuple(best_of_group.values()), interrupted, _frame_ms(reference_fps))


def _standing(result: Result) -> tuple[int, ViolationCount]:
    """Return a key by which the better of two results is the lesser."""
    return VERDICTS.index(result.verdict), ViolationCount.of(result)


def _rank(suggestion: Suggestion) -> tuple[bool, int, float]:
    return not suggestion.mends, VERDICTS.index(suggestion.verdict), -suggestion.gain


def _frame_ms(fps: float | None) -> float | None:
    return round(1e3 / fps, 6) if fps else None


def _suggestion(trial: Trial, result: Result, baseline: Result, reference_fps: float | None) -> Suggestion | None:
    """Return the trial as a suggestion, or None if it makes things worse or gains too little."""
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
    gain = round(1 - reference_fps / result.fps, 6) if reference_fps and result.fps else 0.0
    if not mends and gain < _LEAST_GAIN:
        return None
    return Suggestion(
        change=change,
        options=trial.options,
        invoke_ms=result.latency_ms.invoke if result.latency_ms else None,
        gain=gain,
        effect=trial.effect,
        verdict=result.verdict,
        mends=mends,
        unmeasured=any(UNMEASURED.matches(finding) and finding not in baseline.findings for finding in result.findings),
        frame_ms=_frame_ms(result.fps),
        command=trial.command,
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
