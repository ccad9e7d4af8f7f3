"""Name and annotate the points of `sweep` and `whatif`."""

from collections.abc import Sequence

from c7xsim.base.errors import Option
from c7xsim.findings.timing import UNMEASURED
from c7xsim.report.content import BOUND_WORDS, INTERRUPTED
from c7xsim.report.views.run import describe
from c7xsim.results.studies import Point, setting_text

_MOST_REASONS = 8


def point_label(point: Point) -> str:
    """Name a point by its settings. A size and a device need no key."""
    words = []
    for key, value in point.settings.items():
        text = str(setting_text(value))
        words.append(text if key in ("size", "device") else f"{key} {text}")
    return ", ".join(words)


def points_title(points: Sequence[Point], varied: tuple[str, ...]) -> str:
    """Name the model and the settings that all the points share."""
    for point in points:
        if point.result:
            return describe(point.result, varied)
    return "No point could be simulated"


def bound_cell(point: Point) -> str:
    """Say what most of the point's time goes to."""
    if point.result is None or point.result.bound is None:
        return "-"
    return BOUND_WORDS[point.result.bound]


def point_notes(points: Sequence[Point], interrupted: bool) -> list[str]:
    """Say why any points fail, are at risk or use the Arm, and what in them no board has measured."""
    labels_by_reason: dict[str, list[str]] = {}
    unmeasured = []
    for point in points:
        if point.reason:
            labels_by_reason.setdefault(point.reason, []).append(point_label(point))
        if point.result:
            unmeasured += [finding.message for finding in point.result.findings if UNMEASURED.matches(finding)]
    notes = [f"At {_some(labels)}: {reason}" for reason, labels in labels_by_reason.items()]
    if len(notes) > _MOST_REASONS:
        notes[_MOST_REASONS:] = [
            f"{len(notes) - _MOST_REASONS} more reasons are in {Option('json')} and {Option('out')}."
        ]
    notes += dict.fromkeys(unmeasured)
    if interrupted:
        notes.append(INTERRUPTED)
    return notes


def _some(labels: Sequence[str]) -> str:
    """List the first two labels. Semicolons part them, because labels have commas of their own."""
    first = "; ".join(labels[:2])
    return f"{first} and {len(labels) - 2} more" if len(labels) > 2 else first
