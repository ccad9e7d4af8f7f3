"""The result of `sweep`."""

from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar

from c7xsim.base.values import Size
from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.point import Point


@dataclass(frozen=True, repr=False)
class Sweep(Answer):
    report: ClassVar[str] = "sweep"

    points: tuple[Point, ...]
    interrupted: bool = False
    wanted_fps: float | None = None
    largest: Size | None = None
    limit: str | None = None  # what stops the next size; None unless the largest was searched for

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
        points = [
            {**point.to_dict(), "first_spills": new} for point, new in zip(self.points, self.first_spills, strict=True)
        ]
        search = {} if self.limit is None else {"largest": self.largest and list(self.largest), "limit": self.limit}
        return {"schema": SCHEMA, "points": points, "interrupted": self.interrupted, **search}

    def rows(self) -> list[Row]:
        return [
            {**point.row(), "first_spills": ", ".join(new)}
            for point, new in zip(self.points, self.first_spills, strict=True)
        ]
