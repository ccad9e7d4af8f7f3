"""The result of `whatif`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.plain import as_plain, overrides_cell
from c7xsim.results.point import Point

_MOVED_LAYERS = 15
_ABSENT = (0.0, "absent")


@dataclass(frozen=True)
class Sensitivity:
    key: str
    value: float
    halved: float | None  # change in time for a frame
    doubled: float | None


@dataclass(frozen=True)
class MovedLayer:
    name: str
    first_ms: float
    second_ms: float
    first_bound: str
    second_bound: str


@dataclass(frozen=True, repr=False)
class Study(Answer):
    report: ClassVar[str] = "whatif"

    baseline: Point  # nothing varied
    points: tuple[Point, ...]
    interrupted: bool = False
    wanted_fps: float | None = None
    minimal: tuple[int, ...] = ()  # indices of the points that safely hold `wanted_fps` with the least hardware
    sensitivity: tuple[Sensitivity, ...] = ()

    def change(self, point: Point) -> float | None:
        """In the time for a frame, from the baseline."""
        return time_change(self.baseline, point)

    @property
    def moved_layers(self) -> list[MovedLayer]:
        """With two points, the layers whose time differs most."""
        if len(self.points) != 2:
            return []
        first, second = map(_layer_times, self.points)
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
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        if not self.points:
            overrides = self.baseline.result.overrides if self.baseline.result else {}
            return [vars(entry) | overrides_cell(overrides) for entry in self.sensitivity]
        return [point.row(self._marks(index)) for index, point in enumerate(self.points)]


def time_change(baseline: Point, point: Point) -> float | None:
    """In the time for a frame."""
    return round(baseline.fps / point.fps - 1, 6) if baseline.fps and point.fps else None


def _layer_times(point: Point) -> dict[str, tuple[float, str]]:
    """Each layer's time and bound, by its name."""
    if point.result is None:
        return {}
    return {layer.name: (layer.time_ms, layer.bound) for layer in point.result.layers or ()}
