"""The result of `advise`."""

from dataclasses import dataclass
from typing import Any, Literal

from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.simulation import Result, Verdict

Effect = Literal["keeps the result", "changes the outputs", "changes accuracy", "needs retraining"]


@dataclass(frozen=True)
class Suggestion:
    """One change, and what simulating it gave."""

    change: str
    options: tuple[str, ...] | None  # None for a change to the network or its config
    invoke_ms: float | None  # the time of a call; None if other faults still stop it
    gain: float  # the share of a frame's time that it saves
    effect: Effect
    verdict: Verdict
    mends: bool  # it removes a failure, a risk or an Arm fallback
    unmeasured: bool  # it relies on something that no board has measured
    frame_ms: float | None = None  # `invoke_ms` over the frames in a call
    command: str | None = None  # makes the change; None where a file must be edited, or there is no file
    gain_range: tuple[float, float] | None = None  # where `gain` should fall on 80% of boards
    cures: tuple[str, ...] = ()  # the ids of the findings that it removes, from all of their nodes or from some
    why_ranked: str = ""  # a sentence, if it ranks above a change that gains more


@dataclass(frozen=True, repr=False)
class Advice(Answer):
    """Changes to a network and its options, best first."""

    baseline: Result
    advice: tuple[Suggestion, ...]
    interrupted: bool = False
    frame_ms: float | None = None  # the time that gains are shares of; with Arm fallback if the import fails

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "baseline": self.baseline.summary_dict(),
            "advice": [_as_dict(suggestion) for suggestion in self.advice],
            "interrupted": self.interrupted,
            "frame_ms": self.frame_ms,
        }

    def rows(self) -> list[Row]:
        return [{**vars(item), **_as_cells(item)} for item in self.advice]


def _as_cells(suggestion: Suggestion) -> Row:
    return {
        "options": " ".join(suggestion.options or ()),
        "gain_range": " to ".join(map(str, suggestion.gain_range or ())),
        "cures": " ".join(suggestion.cures),
    }


def _as_dict(suggestion: Suggestion) -> dict[str, Any]:
    options = None if suggestion.options is None else list(suggestion.options)
    keeps_result = suggestion.effect in ("keeps the result", "changes the outputs")  # the same boxes, in other tensors
    gain_range = suggestion.gain_range and list(suggestion.gain_range)
    lists = {"options": options, "gain_range": gain_range, "cures": list(suggestion.cures)}
    return {**vars(suggestion), **lists, "keeps_result": keeps_result}
