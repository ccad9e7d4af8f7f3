"""The result of `whatif` on a workload."""

from dataclasses import dataclass
from typing import Any

from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell
from c7xsim.results.studies import Settings, setting_text
from c7xsim.results.system import SystemResult


@dataclass(frozen=True)
class SystemPoint:
    """A product at one combination of the settings that were varied."""

    settings: Settings
    system: SystemResult  # It has only a verdict and a limit if the point was inferred, or cannot run.
    inferred_from: Settings | None = None  # the simulated point that settles this one's verdict
    minimal: bool = False  # It holds and fits, and no point with less hardware does.

    @property
    def holds(self) -> bool:
        return self.system.holds

    @property
    def will_do(self) -> bool:
        """Whether the product holds, and fits the heaps."""
        return self.system.will_do

    def to_dict(self) -> dict[str, Any]:
        """Return `system`'s document, with the settings that were varied."""
        marks = {"minimal": self.minimal, "inferred_from": as_plain(self.inferred_from)}
        return {"settings": as_plain(self.settings), **self.system.to_dict(), **marks}

    def row(self) -> Row:
        """Return the point's row in the table."""
        system = self.system
        return {
            **{key: setting_text(value) for key, value in self.settings.items()},
            "holds": system.holds,
            "holds_at_worst": system.holds_at_worst,
            "fits": system.fits,
            "minimal": self.minimal,
            "inferred": self.inferred_from is not None,
            "margin": system.margin,
            "peak_load": system.peak_load,
            "worst_ms": system.worst_ms,
            "limit": system.limit,
            **overrides_cell(system.overrides),
        }


@dataclass(frozen=True)
class SystemState:
    """A product's state with some figures of its device changed."""

    will_do: bool  # whether it holds and fits
    peak_load: float
    latency_ms: float | None  # the longest of any frame; None where the rates are not kept


@dataclass(frozen=True)
class FigureEffect:
    """What halving or doubling one figure of the device does. A state is None if the product cannot run that way."""

    key: str
    value: float
    halved: SystemState | None
    doubled: SystemState | None


@dataclass(frozen=True)
class LimitingPair:
    """Two figures that limit in turn. A gain is the share by which doubling lowers the peak load."""

    first: str
    second: str
    first_gain: float
    second_gain: float
    joint_gain: float


@dataclass(frozen=True, repr=False)
class SystemStudy(Answer):
    """A product at every combination of the settings that were varied."""

    workload: str
    baseline: SystemPoint  # nothing varied
    points: tuple[SystemPoint, ...] = ()
    sensitivity: tuple[FigureEffect, ...] = ()  # the figure that matters most comes first
    pairs: tuple[LimitingPair, ...] = ()
    interrupted: bool = False

    @property
    def frontier(self) -> list[SystemPoint]:
        """The points that hold and fit with the least hardware."""
        return [point for point in self.points if point.minimal]

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "baseline": self.baseline.to_dict(),
            "points": [point.to_dict() for point in self.points],
            "sensitivity": as_plain(self.sensitivity),
            "pairs": as_plain(self.pairs),
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        if self.points:
            return [point.row() for point in self.points]
        rows = []
        for effect in self.sensitivity:
            row: Row = {"key": effect.key, "value": effect.value}
            for change, state in (("halved", effect.halved), ("doubled", effect.doubled)):
                row |= {f"{change}_{name}": value for name, value in (vars(state) if state else {}).items()}
            rows.append(row | overrides_cell(self.baseline.system.overrides))
        return rows
