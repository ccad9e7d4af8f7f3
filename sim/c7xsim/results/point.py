"""One point of a sweep or a what-if study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from c7xsim.base.units import shape_text
from c7xsim.findings.studies import INVALID_POINT
from c7xsim.results.answer import SCHEMA, Row
from c7xsim.results.plain import as_plain, overrides_cell
from c7xsim.results.simulation import Result

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Point:
    """The settings that were varied, and their result."""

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
        """It does not fail, and reaches this rate if one is given."""
        return self.result is not None and self.result.holds(fps)

    def safely_holds(self, fps: float | None) -> bool:
        """Nor is it at risk."""
        return self.holds(fps) and self.verdict != "at_risk"

    def to_dict(self) -> dict[str, Any]:
        """`run`'s document without its layers, with the settings that were varied."""
        settings = as_plain(self.settings)
        if self.result:
            return {"settings": settings, **self.result.summary_dict()}
        return {
            "settings": settings,
            "schema": SCHEMA,
            "verdict": "fails",
            "error": self.error,
            "findings": [as_plain(INVALID_POINT.raised(error=self.error))],
            **dict.fromkeys(("cycles", "latency_ms", "latency_range_ms", "fps", "ddr_bytes", "memory")),
        }

    def row(self, marks: Row) -> Row:
        """The settings, the totals, what the study says of the point, and any overrides."""
        settings = {key: setting_text(value) for key, value in self.settings.items()}
        figures = self.result.summary_row() if self.result else {"verdict": "fails"}
        overrides = self.result.overrides if self.result else {}
        return {**settings, **figures, "reason": self.reason, **marks, **overrides_cell(overrides)}


def setting_text(value: Any) -> Any:
    """A size as HxW and a flag as on or off; anything else as it is."""
    if isinstance(value, tuple):
        return shape_text(value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return value
