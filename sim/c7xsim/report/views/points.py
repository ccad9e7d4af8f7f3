"""What the views of sweeps and what-if studies share."""

from collections.abc import Sequence

from c7xsim.report.content import BOUND_WORDS, ms, rate
from c7xsim.report.views.run import describe
from c7xsim.results.point import Point, setting_text

SHORT_VERDICTS = {"runs": "runs", "runs_partly_on_arm": "part Arm", "at_risk": "at risk", "fails": "fails"}
INTERRUPTED = "Interrupted: this is what was finished."
_MOST_REASONS = 8


def point_label(point: Point) -> str:
    return ", ".join(
        str(setting_text(value)) if key in ("size", "device") else f"{key} {setting_text(value)}"
        for key, value in point.settings.items()
    )


def points_title(points: Sequence[Point], varied: tuple[str, ...]) -> str:
    return next((describe(point.result, varied) for point in points if point.result), "No point could be simulated")


def point_cells(point: Point) -> tuple[str, ...]:
    result = point.result
    traffic = f"{result.ddr_bytes.total / 1e6:.1f}" if result and result.ddr_bytes else "-"
    return (
        SHORT_VERDICTS[point.verdict],
        ms(point.invoke_ms),
        rate(point.fps),
        traffic,
        BOUND_WORDS.get((result and result.bound) or "", "-"),
    )


def point_notes(points: Sequence[Point], interrupted: bool) -> list[str]:
    """Why points do not simply run, and what in them no board has measured."""
    labels: dict[str, list[str]] = {}
    for point in points:
        labels.setdefault(point.reason, []).append(point_label(point))
    labels.pop("", None)
    notes = [
        f"At {'; '.join(names[:2])}{f' and {len(names) - 2} more' * (len(names) > 2)}: {why}"
        for why, names in labels.items()
    ]
    uncertainties = (
        f.message for point in points if point.result for f in point.result.findings if f.id == "unmeasured"
    )
    more = [f"{len(notes) - _MOST_REASONS} more reasons are in --json and --out."] * (len(notes) > _MOST_REASONS)
    return [*notes[:_MOST_REASONS], *more, *dict.fromkeys(uncertainties), *[INTERRUPTED] * interrupted]
