"""The result of `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row, overrides_cell


@dataclass(frozen=True)
class LayerPair:
    """This is a simulated layer, with the layer of the trace or estimate that matches it."""

    name: str
    type: str
    reference_layer: int
    reference_name: str
    matched_by: str  # name, shape, type or position
    reference_cycles: int
    cycles: int
    bound: str

    @property
    def difference(self) -> int:
        return self.cycles - self.reference_cycles


@dataclass(frozen=True)
class Unmatched:
    """This layer of one side has no match on the other."""

    side: str  # reference or simulation
    name: str
    cycles: int


@dataclass(frozen=True, repr=False)
class Comparison(Answer):
    """This sets simulated layers beside a reference: a board's trace, or the estimate of TI's compiler."""

    table_name: ClassVar[str] = "layers"

    model: str
    device: str
    sdk: str
    reference: str
    from_board: bool
    layers: tuple[LayerPair, ...]
    unmatched: tuple[Unmatched, ...]
    overrides: Mapping[str, float] = field(default_factory=dict)

    @property
    def caveat(self) -> str:
        guessed = sum(pair.matched_by == "position" for pair in self.layers)
        if guessed and self.unmatched:
            return (
                "The two lists of layers differ in length and were paired by position, which may be wrong. "
                "Put layer_info.txt beside the trace."
            )
        if self.from_board:
            return ""
        return "TI's figures are its compiler's estimates, not a board's, and some are far from what a board gives."

    def to_dict(self) -> dict[str, Any]:
        unmatched = [dict(vars(layer)) for layer in self.unmatched]
        return {"schema": SCHEMA, **vars(self), "layers": self.rows(), "unmatched": unmatched, "caveat": self.caveat}

    def rows(self) -> list[Row]:
        return [{**vars(pair), "difference": pair.difference, **overrides_cell(self.overrides)} for pair in self.layers]
