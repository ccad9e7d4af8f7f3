"""Try real changes, simulate each, and rank them."""

from dataclasses import replace

from msgspec import Struct

from c7xsim.diagnostics.field_reports import REPORTS, was_seen_working
from c7xsim.findings.finding import Finding
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.candidate import VERDICTS, Trouble, trouble_of
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.advice import Advice, Suggestion
from c7xsim.results.simulation import Result, Verdict
from c7xsim.studies.advising.network import network_trials
from c7xsim.studies.advising.options import RELEASE, option_trials
from c7xsim.studies.advising.trial import Trial
from c7xsim.studies.points import run_points
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options
from c7xsim.targets.releases import parse_release

_LEAST_GAIN = 0.01


class _Standing(Struct, frozen=True, order=True):
    """Less is better."""

    verdict: int
    trouble: Trouble

    @staticmethod
    def of(result: Result) -> "_Standing":
        return _Standing(VERDICTS.index(result.verdict), trouble_of(result))


def advise(request: Request, workers: Workers) -> Advice:
    """Changes that mend something come first, then those that gain most."""
    return advise_on(simulate_with_remedies(request), workers)


def advise_on(baseline: Result, workers: Workers | None = None) -> Advice:
    """The same, for a result that is already at hand with its detail."""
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
    kinds: dict[Suggestion, str] = {}
    for trial, point in zip(trials, points, strict=False):
        suggestion = _suggestion(trial, point.result, baseline, reference_fps) if point.result else None
        if suggestion:
            kinds[suggestion] = trial.kind or trial.change
    best_of_kind: dict[str, Suggestion] = {}
    for suggestion in sorted(kinds, key=_rank):
        best_of_kind.setdefault(kinds[suggestion], suggestion)
    return Advice(baseline, tuple(best_of_kind.values()), interrupted, _frame_ms(reference_fps))


def _rank(suggestion: Suggestion) -> tuple[bool, int, float]:
    return not suggestion.mends, VERDICTS.index(suggestion.verdict), -suggestion.gain


def _frame_ms(fps: float | None) -> float | None:
    return round(1e3 / fps, 6) if fps else None


def _suggestion(trial: Trial, result: Result, baseline: Result, reference_fps: float | None) -> Suggestion | None:
    """None if the change makes things worse, or gains too little."""
    change = trial.change
    open_risks = _risks_left_open(baseline, result) if trial.kind == RELEASE else []
    if open_risks:
        verdict: Verdict = "fails" if result.verdict == "fails" else "at_risk"
        result = replace(result, verdict=verdict, findings=(*open_risks, *result.findings))
        change += f" (nobody has reported whether it mends {open_risks[0].id})"
    before, after = _Standing.of(baseline), _Standing.of(result)
    mends = after < before
    # Nodes that fix keeps on the Arm on purpose may lower the verdict, and the time then decides.
    is_worse = after > before and (trial.options is not None or after.trouble > before.trouble)
    if is_worse or (trial.options and not result.fps) or (trial.kind == RELEASE and not mends):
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
        unmeasured=any(finding.id == "unmeasured" and finding not in baseline.findings for finding in result.findings),
        frame_ms=_frame_ms(result.fps),
        command=trial.command,
    )


def _risks_left_open(baseline: Result, later: Result) -> list[Finding]:
    """A field report is about one release. That it does not match a later one is no sign that the fault is gone."""
    assert baseline.detail
    target = baseline.detail.request.target
    release = parse_release(later.sdk)
    still_matching = {finding.id for finding in later.findings if finding.risk}
    risks = []
    for finding in baseline.findings:
        is_report = finding.risk and any(report.id == finding.id for report in REPORTS)
        if (
            is_report
            and finding.id not in still_matching
            and not was_seen_working(finding.id, target.device.chip, release)
        ):
            risks.append(finding)
    return risks
