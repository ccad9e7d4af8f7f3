"""The results of `sweep` and `whatif`, and the points that they are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.findings.configs import INVALID_POINT
from c7xsim.findings.finding import Finding
from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell
from c7xsim.results.gates import risks_of, standing_risks
from c7xsim.results.simulation import Doubts, Result

Settings = Mapping[str, Any]
_MOVED_LAYERS = 15
_ABSENT = (0.0, "absent")


@dataclass(frozen=True)
class Point:
    """A point is one combination of the settings that were varied, with its result."""

    settings: Settings
    result: Result | None  # None if these settings cannot be used together
    error: str = ""
    spilled: tuple[str, ...] = ()  # layers whose output does not fit L3
    command: str | None = None  # the `run` that repeats it; None for a model in memory
    doubts: Doubts | None = field(default=None, repr=False, compare=False)  # internal: what the time leans on

    @property
    def verdict(self) -> str:
        return self.result.verdict if self.result else "fails"

    @property
    def invoke_ms(self) -> float | None:
        return self.result.latency_ms.invoke if self.result and self.result.latency_ms else None

    @property
    def fps(self) -> float | None:
        return self.result.fps if self.result else None

    @property
    def reason(self) -> str:
        return self.result.reason if self.result else self.error

    def holds(self, fps: float | None) -> bool:
        """Tell whether the network does not fail, and reaches this frame rate if one is given."""
        return self.result is not None and self.result.holds(fps)

    def safely_holds(self, fps: float | None, despite: Sequence[Finding] = ()) -> bool:
        """Tell whether the network reaches this frame rate, and has no risk but those that it holds `despite`."""
        if self.result is None or not self.holds(fps):
            return False
        return risks_of(self.result).keys() <= {risk.id for risk in despite}

    @property
    def slowest_likely_fps(self) -> float:
        """Return the frame rate at the slow end of the latency's range, or 0 if the point was not timed."""
        if not (self.result and self.result.latency_range_ms and self.fps and self.invoke_ms):
            return 0
        return self.fps * self.invoke_ms / self.result.latency_range_ms[1]

    def to_dict(self) -> dict[str, Any]:
        """Return `run`'s document without its layers, and with the settings that were varied."""
        settings = as_plain(self.settings)
        if self.result:
            return {"settings": settings, **self.result.summary_dict()}
        return {
            "settings": settings,
            "schema": SCHEMA,
            "verdict": "fails",
            "error": self.error,
            "findings": [as_plain(INVALID_POINT.raised(error=self.error))],
            **dict.fromkeys(("cycles", "latency_ms", "latency_range_ms", "fps", "ddr_bytes", "memory", "limited_by")),
        }

    def row(self, marks: Row) -> Row:
        """Return the point as a table's row. `marks` are the columns that the study adds."""
        settings = {key: setting_text(value) for key, value in self.settings.items()}
        figures: Row = self.result.summary_row() if self.result else {"verdict": "fails"}
        overrides = self.result.overrides if self.result else {}
        newer = {"limited_by": self.result and self.result.limited_by}  # released columns keep their places
        return {**settings, **figures, "reason": self.reason, **marks, **overrides_cell(overrides), **newer}


def risks_at_every(points: Iterable[Point]) -> tuple[Finding, ...]:
    """Return the risks that no choice among these points avoids."""
    return standing_risks(point.result for point in points if point.result)


def setting_text(value: Any) -> Any:
    """Write a size as HxW and a switch as on or off, and leave any other value as it is."""
    if isinstance(value, tuple):
        return shape_text(value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return value


@dataclass(frozen=True, repr=False)
class Sweep(Answer):
    """This holds one network at several sizes. `limit` is None unless the largest was sought."""

    points: tuple[Point, ...]
    interrupted: bool = False
    wanted_fps: float | None = None
    largest: Size | None = None  # that does not fail
    limit: str | None = None  # what stops the next size
    largest_safe: Size | None = None  # that has no risk either, but for the standing ones
    safe_limit: str | None = None
    largest_at_worst: Size | None = None  # that also holds `wanted_fps` at the slow end of its range
    standing_risks: tuple[Finding, ...] = ()  # every size that was tried has them, unless it fails

    @property
    def answers(self) -> list[Point]:
        """Return the points that were asked for: all of them, or the one that the search found."""
        if self.limit is None:
            return list(self.points)
        return [point for point in self.points if point.settings["size"] == self.largest_safe]

    @property
    def first_spills(self) -> list[list[str]]:
        """List, for each point, the layers that spill to DDR there and at no smaller size."""
        seen: set[str] = set()
        first: list[list[str]] = [[] for _ in self.points]
        for index, point in sorted(enumerate(self.points), key=lambda entry: prod(entry[1].settings["size"])):
            first[index] = [name for name in point.spilled if name not in seen]
            seen.update(point.spilled)
        return first

    def to_dict(self) -> dict[str, Any]:
        points = []
        for point, spills in zip(self.points, self.first_spills, strict=True):
            points.append({**point.to_dict(), "first_spills": spills, **self._marks(point)})
        document = {"schema": SCHEMA, "points": points, "interrupted": self.interrupted}
        document["standing_risks"] = as_plain(self.standing_risks)
        if self.limit is not None:
            document["largest"] = as_plain(self.largest)
            document["limit"] = self.limit
            document["largest_safe"] = as_plain(self.largest_safe)
            document["safe_limit"] = self.safe_limit
            if self.wanted_fps:
                document["largest_at_worst"] = as_plain(self.largest_at_worst)
        return document

    def rows(self) -> list[Row]:
        rows = []
        for point, spills in zip(self.points, self.first_spills, strict=True):
            rows.append(point.row({"first_spills": ", ".join(spills), **self._marks(point)}))
        return rows

    def _marks(self, point: Point) -> Row:
        return {"holds_fps": point.holds(self.wanted_fps)} if self.wanted_fps else {}


@dataclass(frozen=True)
class Sensitivity:
    """This says how the time for a frame changes, as a fraction, if one device figure is halved or doubled."""

    key: str
    value: float
    halved: float | None
    doubled: float | None


@dataclass(frozen=True)
class MovedLayer:
    """This layer's time differs between the slowest and the fastest point of a study."""

    name: str
    first_ms: float
    second_ms: float
    first_bound: str
    second_bound: str


@dataclass(frozen=True, repr=False)
class Study(Answer):
    """This holds one network at every combination of the settings that were varied."""

    baseline: Point  # nothing varied
    points: tuple[Point, ...]
    interrupted: bool = False
    wanted_fps: float | None = None
    minimal: tuple[int, ...] = ()  # indices of the points that safely hold `wanted_fps` with the least hardware
    sensitivity: tuple[Sensitivity, ...] = ()
    standing_risks: tuple[Finding, ...] = ()  # every point has them, so `minimal` looks past them

    def change(self, point: Point) -> float | None:
        """Return how much longer a frame takes at this point than at the baseline, as a fraction."""
        return time_change(self.baseline, point)

    @property
    def compared_points(self) -> tuple[Point, ...]:
        """Return the slowest and the fastest point, in the study's order, or none if fewer than two were timed."""
        timed = [point for point in self.points if point.invoke_ms]
        if len(timed) < 2:
            return ()
        by_time = sorted(timed, key=lambda point: point.invoke_ms or 0)
        return tuple(point for point in timed if point is by_time[0] or point is by_time[-1])

    @property
    def moved_layers(self) -> list[MovedLayer]:
        """List the layers whose time differs most between the two `compared_points`."""
        if not self.compared_points:
            return []
        first, second = map(_layer_times, self.compared_points)
        if not first or not second:
            return []
        moved = []
        for name in first | second:
            first_ms, first_bound = first.get(name, _ABSENT)
            second_ms, second_bound = second.get(name, _ABSENT)
            if first_ms != second_ms:
                moved.append(MovedLayer(name, first_ms, second_ms, first_bound, second_bound))
        return sorted(moved, key=lambda layer: -abs(layer.second_ms - layer.first_ms))[:_MOVED_LAYERS]

    def _marks(self, index: int) -> Row:
        point = self.points[index]
        marks: Row = {"change": self.change(point)}
        if self.wanted_fps:
            marks["holds_fps"] = point.holds(self.wanted_fps)
            marks["minimal"] = index in self.minimal
        return marks

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "baseline": self.baseline.to_dict(),
            "points": [point.to_dict() | self._marks(index) for index, point in enumerate(self.points)],
            "moved_layers": as_plain(self.moved_layers),
            "sensitivity": as_plain(self.sensitivity),
            "standing_risks": as_plain(self.standing_risks),
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        if not self.points:
            overrides = self.baseline.result.overrides if self.baseline.result else {}
            return [vars(entry) | overrides_cell(overrides) for entry in self.sensitivity]
        return [point.row(self._marks(index)) for index, point in enumerate(self.points)]


def time_change(baseline: Point, point: Point) -> float | None:
    """Return how much longer a frame takes at the point than at the baseline, as a fraction."""
    return round(baseline.fps / point.fps - 1, 6) if baseline.fps and point.fps else None


def _layer_times(point: Point) -> dict[str, tuple[float, str]]:
    """Return each layer's time and what bounds it, by the layer's name."""
    if point.result is None:
        return {}
    return {layer.name: (layer.time_ms, layer.bound) for layer in point.result.layers or ()}
