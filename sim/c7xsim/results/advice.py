"""The result of `advise`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.simulation import Result

Effect = Literal["keeps the result", "changes accuracy", "needs retraining"]


@dataclass(frozen=True)
class Suggestion:
    change: str
    options: tuple[str, ...] | None  # None for a change to the network or its config
    invoke_ms: float | None  # None if other faults still stop it
    gain: float  # the share of a frame's time that it saves
    effect: Effect
    verdict: str
    mends: bool  # removes a failure, a risk or an Arm fallback
    unmeasured: bool  # leans on something that no board has measured


@dataclass(frozen=True, repr=False)
class Advice(Answer):
    report: ClassVar[str] = "advise"

    baseline: Result
    advice: tuple[Suggestion, ...]
    interrupted: bool = False

    def to_dict(self) -> dict[str, Any]:
        items = [
            {**vars(x), "options": x.options and list(x.options), "keeps_result": x.effect == "keeps the result"}
            for x in self.advice
        ]
        return {
            "schema": SCHEMA,
            "baseline": self.baseline.summary_dict(),
            "advice": items,
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        return [{**vars(item), "options": " ".join(item.options or ())} for item in self.advice]
