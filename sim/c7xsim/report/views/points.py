"""Name, judge and mark the points of `sweep` and `whatif`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Finding
from c7xsim.findings.timing import UNMEASURED
from c7xsim.report.content import SHORT_VERDICTS, NextStep, ms, rate
from c7xsim.report.figure import COLOURS, Trace, markers, rule_line, text
from c7xsim.report.views.run import LIMIT_WORDS, describe_settings
from c7xsim.results.gates import risks_of
from c7xsim.results.studies import Point, setting_text

_HOLDS_CAPTION = 'Holds is "likely" where the estimate holds the rate, but the slow end of its range does not.'
_MOST_REASONS = 8
_MARKERS: dict[str, dict[str, Any]] = {
    "Runs": {"symbol": "circle", "color": COLOURS["runs"]},
    "Holds the rate": {"symbol": "circle", "color": COLOURS["runs"]},
    "Its range misses the rate": {"symbol": "circle-open", "color": COLOURS["runs"], "line": {"width": 2}},
    "Too slow": {"symbol": "triangle-up", "color": COLOURS["line"]},
    "At risk": {"symbol": "diamond", "color": COLOURS["at_risk"]},
    "Fails": {"symbol": "x", "color": COLOURS["fails"]},
}
_MARK_PIXELS = 10
_ANSWER_PIXELS = 24


class Goal(Struct, frozen=True):
    """Points are judged by this frame rate, if any. A risk that they all have tells none of them apart."""

    fps: float | None
    standing_risks: Sequence[Finding]

    def is_met(self, point: Point) -> bool:
        """Tell whether the point's central estimate holds the rate, with no risk of its own."""
        return point.safely_holds(self.fps, despite=self.standing_risks)

    def is_met_at_worst(self, point: Point) -> bool:
        """Tell whether the slow end of the point's range holds the rate too."""
        return self.is_met(point) and point.slowest_likely_fps >= (self.fps or 0)

    def outcome(self, point: Point) -> str:
        """Return the words by which a plot's legend names the point."""
        if point.verdict == "fails":
            return "Fails"
        if not point.holds(self.fps):
            return "Too slow"
        if not self.is_met(point):
            return "At risk"
        if not self.fps:
            return "At risk" if self.standing_risks else "Runs"
        return "Holds the rate" if self.is_met_at_worst(point) else "Its range misses the rate"

    def _holds_cell(self, point: Point) -> str:
        if self.is_met(point):
            return "yes" if self.is_met_at_worst(point) else "likely"
        return "at risk" if point.holds(self.fps) else "no"

    def columns(self, points: Sequence[Point]) -> dict[str, list[str]]:
        """Return the columns that every table of points has, after their settings."""
        columns = {
            "Verdict": [SHORT_VERDICTS[point.verdict] for point in points],
            ">ms": [ms(point.invoke_ms) for point in points],
            ">fps": [rate(point.fps) for point in points],
        }
        if self.fps:
            columns["~Holds"] = [self._holds_cell(point) for point in points]
        return columns

    def caption(self, points: Sequence[Point]) -> str:
        """Explain those columns, where they need it."""
        return _HOLDS_CAPTION if "likely" in map(self._holds_cell, points) else ""

    def budget_lines(self, points: Sequence[Point], places: list[Any]) -> list[Trace]:
        """Return the line of the time that the rate allows a call, if there is a rate and only one batch."""
        batches = {point.result.batch for point in points if point.result}
        if not self.fps or len(batches) != 1:
            return []
        return [rule_line(f"{self.fps:g} fps", places, [1e3 * batches.pop() / self.fps] * len(places))]

    def step_to(self, point: Point) -> NextStep:
        """Return the step of seeing this point in full."""
        command = point.command
        if command and self.fps:
            command += f" {Option('fps', f'{self.fps:g}')}"
        return NextStep.of(f"Next, see {point_label(point) or 'the baseline'} in full.", command)

    def missed_rows(self, points: Sequence[Point]) -> list[int]:
        """Return the places of the points that fail or are too slow."""
        return [index for index, point in enumerate(points) if not point.holds(self.fps)]

    @property
    def verdict(self) -> str:
        """Return the verdict on the whole study, which has one only if every point is at risk."""
        return "at_risk" if self.standing_risks else ""

    def warning(self, noun: str) -> str:
        """State the risks that no point avoids, each with its cure."""
        if not self.standing_risks:
            return ""
        risks = " ".join(f"{risk.message} {risk.fix}".strip() for risk in self.standing_risks)
        ids = ", ".join(risk.id for risk in self.standing_risks)
        return f"No {noun} that was tried avoids {ids}, and the answer below looks past that. {risks}"


def outcome_marks(goal: Goal, points: Sequence[Point], places: Sequence[Any]) -> list[Trace]:
    """Mark each point's time by its outcome. A point that was not timed is marked at zero."""
    traces = []
    for outcome, marker in _MARKERS.items():
        own = [(point, place) for point, place in zip(points, places, strict=True) if goal.outcome(point) == outcome]
        if goal.standing_risks and marker["color"] == COLOURS["runs"]:
            marker = {**marker, "color": COLOURS["at_risk"]}  # green would call it safe
        if own:
            traces.append(_marks(outcome, own, {**marker, "size": _MARK_PIXELS}))
    return traces


def answer_marks(name: str, placed: Sequence[tuple[Point, Any]], symbol: str = "star-open") -> Trace:
    """Outline the points that answer the study's question."""
    marker = {"symbol": symbol, "size": _ANSWER_PIXELS, "color": COLOURS["compute"], "line": {"width": 2}}
    return _marks(text(name), placed, marker)


def _marks(name: str, placed: Sequence[tuple[Point, Any]], marker: dict[str, Any]) -> Trace:
    return markers(
        name,
        [place for _, place in placed],
        [point.invoke_ms or 0 for point, _ in placed],
        marker,
        hovertext=[f"<b>{text(point_label(point))}</b><br>{name}<br>{time_text(point)}" for point, _ in placed],
        hoverinfo="text",
        cliponaxis=False,
    )


def time_text(point: Point) -> str:
    """Give the point's time, its range and its rate."""
    if point.result is None or point.result.latency_range_ms is None:
        return "It cannot be timed."
    low_ms, high_ms = point.result.latency_range_ms
    return f"{ms(point.invoke_ms)} ms (likely {ms(low_ms)} to {ms(high_ms)}), {rate(point.fps)} fps."


def point_label(point: Point, leaving_out: str = "") -> str:
    """Name a point by its settings. A size and a device need no key."""
    words = []
    for key, value in point.settings.items():
        if key != leaving_out:
            shown = str(setting_text(value))
            words.append(shown if key in ("size", "device") else f"{key} {shown}")
    return ", ".join(words)


def points_title(points: Sequence[Point], varied: tuple[str, ...]) -> str:
    """Name the model and the settings that all the points share."""
    for point in points:
        if point.result:
            return f"{point.result.model}: {describe_settings(point.result, varied)}"
    return "No point could be simulated"


def limit_cell(point: Point) -> str:
    """Name the resource that would gain most by being faster."""
    if point.result is None or point.result.limited_by is None:
        return "-"
    return LIMIT_WORDS[point.result.limited_by].removeprefix("the ")


def point_notes(points: Sequence[Point], goal: Goal) -> list[str]:
    """Say why any points fail, are at risk or use the Arm, and what in them no board has measured."""
    labels_by_reason: dict[str, list[str]] = {}
    unmeasured = []
    for point in points:
        reason = _own_reason(point, goal)
        if reason:
            labels_by_reason.setdefault(reason, []).append(point_label(point))
        if point.result:
            unmeasured += [finding.message for finding in point.result.findings if UNMEASURED.matches(finding)]
    notes = [f"At {_some(labels)}: {reason}" for reason, labels in labels_by_reason.items()]
    if len(notes) > _MOST_REASONS:
        notes[_MOST_REASONS:] = [
            f"{len(notes) - _MOST_REASONS} more reasons are in {Option('json')} and {Option('out')}."
        ]
    return [*notes, *dict.fromkeys(unmeasured)]


def _own_reason(point: Point, goal: Goal) -> str:
    """Say why the point does not simply run, leaving out the risks that the headline gives."""
    if point.result is None or point.verdict != "at_risk":
        return point.reason
    standing = {risk.id for risk in goal.standing_risks}
    return next((risk.message for name, risk in risks_of(point.result).items() if name not in standing), "")


def _some(labels: Sequence[str]) -> str:
    """List the first two labels. Semicolons part them, because labels have commas of their own."""
    first = "; ".join(labels[:2])
    return f"{first} and {len(labels) - 2} more" if len(labels) > 2 else first
