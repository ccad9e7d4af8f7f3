"""The result of `diff`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_text
from c7xsim.results.gates import gate_verdict
from c7xsim.results.simulation import Result, verdict_rank

Status = Literal["same", "changed", "added", "removed"]


@dataclass(frozen=True)
class LayerChange:
    """This is a layer of either model, with its match in the other model if it has one."""

    name: str  # in the later model, unless it was removed
    before_name: str | None
    type: str
    status: Status
    before_ms: float | None
    after_ms: float | None
    what: str  # how a changed layer differs, or what an added or removed one is

    @property
    def change_ms(self) -> float:
        """Return the time that this change adds to a call."""
        return round((self.after_ms or 0) - (self.before_ms or 0), 6)


@dataclass(frozen=True, repr=False)
class Diff(Answer):
    """This compares two simulations, layer by layer. There are no layers unless both were timed."""

    table_name: ClassVar[str] = "layers"

    before: Result
    after: Result
    layers: tuple[LayerChange, ...]
    caveats: tuple[str, ...] = ()  # what differs besides the network
    max_slowdown: float | None = None  # percent
    saved_results: tuple[Path, ...] = ()  # the sides that were read and not simulated
    allow_arm: bool = False
    change_range: tuple[float, float] | None = None  # of `change`, on 80% of boards

    @property
    def change(self) -> float | None:
        """Return the change in the `invoke` time, as a fraction: 0.1 is 10% slower."""
        if self.before.latency_ms and self.after.latency_ms and self.before.latency_ms.invoke:
            return round(self.after.latency_ms.invoke / self.before.latency_ms.invoke - 1, 6)
        return None

    @property
    def objection(self) -> str:
        """Say why the later model does not pass `max_slowdown`, or nothing if it does or there is no limit."""
        if self.max_slowdown is None:
            return ""
        if self.after.verdict == "fails":
            return "The later model fails."
        if self.change is not None and self.change > round(self.max_slowdown / 100, 6):
            return f"The time changes by {self.change:+.2%}, and the limit is {self.max_slowdown:+g}%."
        before = gate_verdict(self.before, self.allow_arm)
        after = gate_verdict(self.after, self.allow_arm)
        if verdict_rank(after) > verdict_rank(before):
            return f"The verdict worsens from {self.before.verdict} to {self.after.verdict}."
        return ""

    @property
    def passes(self) -> bool:
        """Tell whether the later model is within `max_slowdown`, with a verdict that is no worse."""
        return not self.objection

    def to_dict(self) -> dict[str, Any]:
        document = {
            "schema": SCHEMA,
            "before": self.before.summary_dict(),
            "after": self.after.summary_dict(),
            "change": self.change,
            "change_range": as_plain(self.change_range),
            "hand_over": {"before_ms": hand_over_ms(self.before), "after_ms": hand_over_ms(self.after)},
            "caveats": list(self.caveats),
            "layers": [{**vars(layer), "change_ms": layer.change_ms} for layer in self.layers],
        }
        if self.max_slowdown is None:
            return document
        return {**document, "max_slowdown": self.max_slowdown, "passes": self.passes, "objection": self.objection}

    def rows(self) -> list[Row]:
        overrides = {}
        if self.before.overrides or self.after.overrides:
            overrides["before_overrides"] = overrides_text(self.before.overrides)
            overrides["after_overrides"] = overrides_text(self.after.overrides)
        return [{**vars(layer), "change_ms": layer.change_ms, **overrides} for layer in self.layers]

    def files(self) -> dict[str, str | bytes]:
        return {"diff.md": self.to_markdown()}

    def needed_files(self) -> list[Path]:
        return list(self.saved_results)


def hand_over_ms(result: Result) -> float | None:
    """Return the part of the `invoke` time that is in no layer."""
    if result.latency_ms is None or result.layers is None:
        return None
    return round(result.latency_ms.invoke - sum(layer.time_ms for layer in result.layers), 6)
