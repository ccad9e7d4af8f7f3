"""Line simulated layers up with a board's trace or TI's estimate."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from c7xsim.analysis.answer import SCHEMA, Answer, Row
from c7xsim.analysis.request import Request
from c7xsim.analysis.run import simulate
from c7xsim.base.errors import InputError
from c7xsim.compiler.program import dims_of
from c7xsim.planner.plan import Plan
from c7xsim.readers.traces import Reference, ReferenceLayer


@dataclass(frozen=True)
class LayerPair:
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
    side: str  # reference or simulation
    name: str
    cycles: int


@dataclass(frozen=True, repr=False)
class Comparison(Answer):
    table_name: ClassVar[str] = "layers"

    model: str
    device: str
    sdk: str
    reference: str
    from_board: bool
    layers: tuple[LayerPair, ...]
    unmatched: tuple[Unmatched, ...]

    @property
    def caveat(self) -> str:
        guessed = sum(pair.matched_by == "position" for pair in self.layers)
        if guessed and self.unmatched:
            return (
                "The lists differ in length and were paired by position, which may be wrong. "
                "Put layer_info.txt beside the trace."
            )
        return (
            "" if self.from_board else "TI's figures are its compiler's estimates, not a board's, and some are far out."
        )

    def to_dict(self) -> dict[str, Any]:
        unmatched = [dict(vars(layer)) for layer in self.unmatched]
        return {"schema": SCHEMA, **vars(self), "layers": self.rows(), "unmatched": unmatched, "caveat": self.caveat}

    def rows(self) -> list[Row]:
        return [{**vars(pair), "difference": pair.difference} for pair in self.layers]


def compare(request: Request, reference: Reference) -> Comparison:
    result = simulate(request, search=False)
    if result.layers is None or result.detail is None or result.detail.plan is None:
        raise InputError(f"{result.model}: there is nothing to compare, since it does not run. {result.reason}")
    matches = line_up(result.detail.plan, reference.layers)
    pairs = []
    for index, (step, how) in sorted(matches.items()):
        theirs, ours = reference.layers[index], result.layers[step]
        pairs.append(
            LayerPair(
                ours.name, ours.type, theirs.number, theirs.name, how, round(theirs.cycles), ours.cycles, ours.bound
            )
        )
    taken = {step for step, _ in matches.values()}
    unmatched = (
        *(
            Unmatched("reference", x.name or f"layer {x.number}", round(x.cycles))
            for i, x in enumerate(reference.layers)
            if i not in matches
        ),
        *(
            Unmatched("simulation", x.name, x.cycles)
            for step, x in enumerate(result.layers)
            if step not in taken and x.unit != "arm"
        ),
    )
    return Comparison(
        result.model, result.device, result.sdk, reference.origin, reference.from_board, tuple(pairs), unmatched
    )


def line_up(plan: Plan, theirs: Sequence[ReferenceLayer]) -> dict[int, tuple[int, str]]:
    """For each of their layers that has a partner: our step, and what matched them. Surer evidence goes first."""
    values = plan.program.values
    ours = {index: step.layer for index, step in enumerate(plan.steps) if step.layer.unit != "arm"}
    matches: dict[int, tuple[int, str]] = {}

    def match(
        how: str, their_key: Callable[[ReferenceLayer], Hashable], our_keys: Callable[[int], Sequence[Hashable]]
    ) -> None:
        taken = {step for step, _ in matches.values()}
        free: dict[Hashable, list[int]] = {}
        for step in reversed(ours):
            for key in our_keys(step):
                free.setdefault(key, []).append(step)
        for index, layer in enumerate(theirs):
            candidates = free.get(their_key(layer), []) if index not in matches else []
            while candidates and candidates[-1] in taken:
                candidates.pop()
            if candidates:
                matches[index] = (candidates[-1], how)
                taken.add(candidates[-1])

    def names(step: int) -> list[Hashable]:
        known = (
            (*ours[step].nodes, *(values[name].origin for name in ours[step].outputs))
            if ours[step].type != "convert"
            else ()
        )
        return [(name, shape) for name in known for shape in ((), out_shape(step))]

    def out_shape(step: int) -> tuple[int, ...]:
        return dims_of(ours[step].shape)[1:]

    def geometry(step: int) -> list[Hashable]:
        return [(ours[step].type, out_shape(step), sum(values[name].dims.channels for name in ours[step].inputs))]

    match("name", lambda x: (x.name, x.shape), names)
    if any(layer.type for layer in theirs):
        match("shape", lambda x: (x.type, x.shape, x.in_channels), geometry)
        match("shape", lambda x: (x.type, x.shape), lambda step: [(ours[step].type, out_shape(step))])
        match("type", lambda x: (x.type, x.shape[1:]), lambda step: [(ours[step].type, out_shape(step)[1:])])
        match("type", lambda x: x.type, lambda step: [ours[step].type] if ours[step].type != "conv" else [])
    elif not matches or len(theirs) == len(ours):
        match("position", lambda _: True, lambda _: [True])
    return matches
