"""The result of `validate`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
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
    cross_error: float | None = None  # with constants fitted without its family, or without its probe
    cross_in_range: bool | None = None  # its own range then holds the measured time
    kind: str = ""  # of the layers that take most of its time
    probe: str | None = None  # its name in a kit
    is_check: bool | None = None  # it is the user's own model in a kit
    beside: str | None = None  # a second network that ran at the same time
    slowdown: float | None = None  # its measured time beside that network, over its time alone
    simulated_slowdown: float | None = None

    @property
    def name(self) -> str:
        """The name of its layer, its probe or its model."""
        return self.model if self.timer == "layer" else self.probe or Path(self.model).stem

    def row(self) -> Row:
        """Return the point as a row of the table."""
        return {key: value for key, value in vars(self).items() if value is not None}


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


@dataclass(frozen=True)
class LeftOutProbe:
    """This probe of a kit has no usable timing."""

    probe: str
    cause: str
    disagrees: bool  # TI's tools did not do what c7xsim's rules say; otherwise it was only not timed


@dataclass(frozen=True, repr=False)
class Validation(Answer):
    """This compares simulated times with times measured on boards."""

    points: tuple[ScoredPoint, ...]
    suspects: tuple[SuspectRow, ...] = ()
    left_out: tuple[LeftOutProbe, ...] = ()
    notes: tuple[str, ...] = ()
    next_command: str | None = field(default=None, compare=False)  # fits a device file to these timings

    @property
    def mean_error(self) -> float:
        """Return the mean absolute error, as a fraction."""
        return _means(self.points)["mean_error"]

    @property
    def cross_mean_error(self) -> float | None:
        """Return the mean absolute error with each family of networks left out of the fit, if that was asked for."""
        return _means(self.points).get("cross_mean_error")

    @property
    def cross_in_range(self) -> float | None:
        """Return the share of the points that their own ranges hold, when left out of the fit."""
        return _means(self.points).get("cross_in_range")

    def by(self, column: str) -> dict[str, dict[str, float]]:
        """Return the mean errors by "device", by "family" or by "kind" of layer."""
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
            "by_kind": self.by("kind"),
            "points": self.rows(),
            "suspects": [asdict(suspect) for suspect in self.suspects],
            "left_out": [asdict(probe) for probe in self.left_out],
            "notes": list(self.notes),
        }

    def rows(self) -> list[Row]:
        """Return a row for each point."""
        return [point.row() for point in self.points]


def _means(points: Sequence[ScoredPoint]) -> dict[str, float]:
    means = {"mean_error": fmean(abs(point.error) for point in points)}
    crossed = [abs(point.cross_error) for point in points if point.cross_error is not None]
    if crossed:
        means["cross_mean_error"] = fmean(crossed)
    held = [point.cross_in_range for point in points if point.cross_in_range is not None]
    if held:
        means["cross_in_range"] = fmean(held)
    return means
