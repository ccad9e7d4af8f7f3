"""The result of `whatif`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.point import Point

_MOVED_LAYERS = 15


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
    minimal: tuple[int, ...] = ()  # indices of points
    sensitivity: tuple[Sensitivity, ...] = ()

    def change(self, point: Point) -> float | None:
        return time_change(self.baseline, point)

    @property
    def moved_layers(self) -> list[MovedLayer]:
        """With two points, the layers whose time differs most."""
        if len(self.points) != 2:
            return []
        first, second = (
            {x.name: (x.time_ms, x.bound) for x in (p.result and p.result.layers) or ()} for p in self.points
        )
        pairs = ((name, first.get(name, (0.0, "absent")), second.get(name, (0.0, "absent"))) for name in first | second)
        moved = [MovedLayer(name, a[0], b[0], a[1], b[1]) for name, a, b in pairs if first and second and a[0] != b[0]]
        return sorted(moved, key=lambda layer: -abs(layer.second_ms - layer.first_ms))[:_MOVED_LAYERS]

    def _marks(self, index: int) -> Row:
        point = self.points[index]
        marks = {"holds_fps": point.holds(self.wanted_fps), "minimal": index in self.minimal} if self.wanted_fps else {}
        return {"change": self.change(point), **marks}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "baseline": self.baseline.to_dict(),
            "points": [point.to_dict() | self._marks(index) for index, point in enumerate(self.points)],
            "moved_layers": [dict(vars(layer)) for layer in self.moved_layers],
            "sensitivity": [dict(vars(entry)) for entry in self.sensitivity],
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        if not self.points:
            return [dict(vars(entry)) for entry in self.sensitivity]
        return [point.row() | self._marks(index) for index, point in enumerate(self.points)]


def time_change(baseline: Point, point: Point) -> float | None:
    """In the time for a frame."""
    return round(baseline.fps / point.fps - 1, 6) if baseline.fps and point.fps else None
