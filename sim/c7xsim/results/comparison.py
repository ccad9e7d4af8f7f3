"""The result of `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from c7xsim.results.answer import SCHEMA, Answer, Row, overrides_cell

MatchedBy = Literal["name", "shape", "type", "position"]


@dataclass(frozen=True)
class LayerPair:
    """This is a simulated layer, with the layer of the trace or estimate that matches it."""

    name: str
    type: str
    reference_layer: int
    reference_name: str
    matched_by: MatchedBy
    reference_cycles: int
    cycles: int
    bound: str

    @property
    def difference(self) -> int:
        return self.cycles - self.reference_cycles


@dataclass(frozen=True)
class TypeTotal:
    """These are the cycles of all the matched layers of one kind."""

    type: str
    layers: int
    reference_cycles: int
    cycles: int

    @property
    def difference(self) -> int:
        return self.cycles - self.reference_cycles


@dataclass(frozen=True)
class Unmatched:
    """This layer of one side has no match on the other."""

    side: Literal["reference", "simulation"]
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
    next_command: str | None = field(default=None, compare=False)  # None for a model in memory

    @property
    def by_type(self) -> list[TypeTotal]:
        """Return the totals of each kind of layer, the one that differs most first."""
        groups: dict[str, list[LayerPair]] = {}
        for pair in self.layers:
            groups.setdefault(pair.type, []).append(pair)
        totals = []
        for kind, pairs in groups.items():
            reference_cycles = sum(pair.reference_cycles for pair in pairs)
            totals.append(TypeTotal(kind, len(pairs), reference_cycles, sum(pair.cycles for pair in pairs)))
        return sorted(totals, key=lambda total: -abs(total.difference))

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
        by_type = [{**vars(total), "difference": total.difference} for total in self.by_type]
        tables = {"by_type": by_type, "layers": self.rows(), "unmatched": unmatched}
        return {"schema": SCHEMA, **vars(self), **tables, "caveat": self.caveat}

    def rows(self) -> list[Row]:
        return [{**vars(pair), "difference": pair.difference, **overrides_cell(self.overrides)} for pair in self.layers]
