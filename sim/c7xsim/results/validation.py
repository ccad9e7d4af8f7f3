"""The result of `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row


@dataclass(frozen=True)
class ScoredPoint:
    model: str
    family: str
    device: str
    bits: int
    timer: str
    measured_ms: float
    simulated_ms: float
    error: float
    cross_error: float | None = None  # with constants fitted without its family


@dataclass(frozen=True, repr=False)
class Validation(Answer):
    report: ClassVar[str] = "validate"

    points: tuple[ScoredPoint, ...]

    @property
    def mean_error(self) -> float:
        return _means(self.points)["mean_error"]

    @property
    def cross_mean_error(self) -> float | None:
        return _means(self.points).get("cross_mean_error")

    def by(self, column: str) -> dict[str, dict[str, float]]:
        """Mean errors by "device" or by "family"."""
        groups = sorted({getattr(point, column) for point in self.points})
        members = {group: [point for point in self.points if getattr(point, column) == group] for group in groups}
        return {group: {"points": len(points), **_means(points)} for group, points in members.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            **_means(self.points),
            "by_device": self.by("device"),
            "by_family": self.by("family"),
            "points": self.rows(),
        }

    def rows(self) -> list[Row]:
        return [{key: value for key, value in vars(point).items() if value is not None} for point in self.points]


def _means(points: Sequence[ScoredPoint]) -> dict[str, float]:
    crossed = [abs(point.cross_error) for point in points if point.cross_error is not None]
    return {
        "mean_error": fmean(abs(point.error) for point in points),
        **({"cross_mean_error": fmean(crossed)} if crossed else {}),
    }
