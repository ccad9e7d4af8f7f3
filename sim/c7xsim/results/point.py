"""One point of a sweep or a what-if study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from c7xsim.base.units import shape_text
from c7xsim.findings.finding import Finding
from c7xsim.results.answer import SCHEMA, Row
from c7xsim.results.simulation import Result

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
