"""The result of `validate`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from c7xsim.results.answer import SCHEMA, Answer, Row


@dataclass(frozen=True)
class ScoredPoint:
    """A point is one model, device, precision and timer. Its error is the simulated over the measured time, less 1."""

    model: str
    family: str
    device: str
    bits: int
    timer: str
    measured_ms: float
    simulated_ms: float
    error: float
    cross_error: float | None = None  # with constants fitted without its family


@dataclass(frozen=True)
class SuspectRow:
    """This timing is so far from the simulation that it is probably mistyped."""

    place: str
    measured_ms: float
    simulated_ms: float
    meant_ms: float | None  # if a power of ten explains it

    def __str__(self) -> str:
        guess = f"Did you mean {self.meant_ms:g}?" if self.meant_ms else "Check its model, device, timer and unit."
        times = f"it has {self.measured_ms:g} ms, where {self.simulated_ms:.3g} ms is simulated"
        return f"{self.place} looks mistyped: {times}. {guess}"


@dataclass(frozen=True, repr=False)
class Validation(Answer):
    """This compares simulated times with times measured on boards."""

    points: tuple[ScoredPoint, ...]
    suspects: tuple[SuspectRow, ...] = ()

    @property
    def mean_error(self) -> float:
        """Return the mean absolute error, as a fraction."""
        return _means(self.points)["mean_error"]

    @property
    def cross_mean_error(self) -> float | None:
        """Return the mean absolute error with each family of networks left out of the fit, if that was asked for."""
        return _means(self.points).get("cross_mean_error")

    def by(self, column: str) -> dict[str, dict[str, float]]:
        """Return the mean errors by "device" or by "family"."""
        groups: dict[str, list[ScoredPoint]] = {}
        for point in self.points:
            groups.setdefault(getattr(point, column), []).append(point)
        return {name: {"points": len(groups[name]), **_means(groups[name])} for name in sorted(groups)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            **_means(self.points),
            "by_device": self.by("device"),
            "by_family": self.by("family"),
            "points": self.rows(),
            "suspects": [asdict(suspect) for suspect in self.suspects],
        }

    def rows(self) -> list[Row]:
        """Return a row for each point."""
        rows = []
        for point in self.points:
            rows.append({key: value for key, value in vars(point).items() if value is not None})
        return rows


def _means(points: Sequence[ScoredPoint]) -> dict[str, float]:
    means = {"mean_error": fmean(abs(point.error) for point in points)}
    crossed = [abs(point.cross_error) for point in points if point.cross_error is not None]
    if crossed:
        means["cross_mean_error"] = fmean(crossed)
    return means
