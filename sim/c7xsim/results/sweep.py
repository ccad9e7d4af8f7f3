"""The result of `sweep`."""

from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar

from c7xsim.base.values import Size
from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.plain import as_plain
from c7xsim.results.point import Point


@dataclass(frozen=True, repr=False)
class Sweep(Answer):
    """One network at several sizes. The last four attributes are None unless the largest was searched for."""

    report: ClassVar[str] = "sweep"

    points: tuple[Point, ...]
    interrupted: bool = False
    wanted_fps: float | None = None
    largest: Size | None = None  # that does not fail
    limit: str | None = None  # what stops the next size
    largest_safe: Size | None = None  # that is not at risk either
    safe_limit: str | None = None

    @property
    def answers(self) -> list[Point]:
        """The points that were asked for: all of them, or the one that the search found."""
        if self.limit is None:
            return list(self.points)
        return [point for point in self.points if point.settings["size"] == self.largest_safe]

    @property
    def first_spills(self) -> list[list[str]]:
        """For each point, the layers that spill there and at no smaller size."""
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
        if self.limit is not None:
            document["largest"] = as_plain(self.largest)
            document["limit"] = self.limit
            document["largest_safe"] = as_plain(self.largest_safe)
            document["safe_limit"] = self.safe_limit
        return document

    def rows(self) -> list[Row]:
        rows = []
        for point, spills in zip(self.points, self.first_spills, strict=True):
            rows.append(point.row({"first_spills": ", ".join(spills), **self._marks(point)}))
        return rows

    def _marks(self, point: Point) -> Row:
        return {"holds_fps": point.holds(self.wanted_fps)} if self.wanted_fps else {}
