"""Simulate one request at many settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from c7xsim.analysis.answer import SCHEMA, Row
from c7xsim.analysis.checks.memory import spilled_layers
from c7xsim.analysis.executor import Workers
from c7xsim.analysis.request import Request
from c7xsim.analysis.result import Result
from c7xsim.analysis.run import simulate
from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.findings import Finding
from c7xsim.base.units import shape_text

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Point:
    settings: Settings
    result: Result | None  # None if these settings cannot be used together
    error: str = ""
    spilled: tuple[str, ...] = ()  # layers whose output does not fit L3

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
        return self.verdict != "fails" and (self.fps or 0) >= (fps or 0)

    def to_dict(self) -> dict[str, Any]:
        settings = {key: list(value) if isinstance(value, tuple) else value for key, value in self.settings.items()}
        if self.result:
            return {"settings": settings, **self.result.summary_dict()}
        finding = {**vars(Finding("invalid-point", "error", "computed", self.error)), "nodes": []}
        nothing = dict.fromkeys(("cycles", "latency_ms", "latency_range_ms", "fps", "ddr_bytes", "memory"))
        return {
            "settings": settings,
            "schema": SCHEMA,
            "verdict": "fails",
            "error": self.error,
            "findings": [finding],
            **nothing,
        }

    def row(self) -> Row:
        figures = self.result.summary_row() if self.result else {"verdict": "fails"}
        return {**{key: setting_text(value) for key, value in self.settings.items()}, **figures, "reason": self.reason}


def setting_text(value: Any) -> Any:
    return shape_text(value) if isinstance(value, tuple) else ("off", "on")[value] if isinstance(value, bool) else value


def check_point_count(count: int, flag: str) -> None:
    if count > limits.POINTS:
        raise InputError(f"{flag}: {count:,} points is over the limit of {limits.POINTS:,}.")


def run_points(
    work: Sequence[tuple[Settings, Request]], workers: Workers, search: bool = True
) -> tuple[tuple[Point, ...], bool]:
    """The points in order, and whether Ctrl-C cut them short."""
    points = []
    try:
        for point in workers.map(_run_point, [(settings, request, search) for settings, request in work]):
            points.append(point)  # one by one, so that an interrupt keeps them
    except KeyboardInterrupt:
        return tuple(points), True
    return tuple(points), False


def _run_point(work: tuple[Settings, Request, bool]) -> Point:
    settings, request, search = work
    try:
        result = simulate(replace(request), search)  # a copy, so that its plan is freed with it
    except InputError as error:
        return Point(settings, None, str(error))
    spilled = spilled_layers(result.detail.plan) if result.detail and result.detail.plan else []
    return Point(settings, replace(result, detail=None), spilled=tuple(spilled))
