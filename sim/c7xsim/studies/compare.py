"""Line simulated layers up with a board's trace or TI's estimate."""

from collections.abc import Callable, Hashable, Sequence

from c7xsim.base.errors import InputError
from c7xsim.compiler.program import dims_of
from c7xsim.pipeline import simulate
from c7xsim.planner.plan import Plan
from c7xsim.readers.traces import Reference, ReferenceLayer
from c7xsim.request import Request
from c7xsim.results.comparison import Comparison, LayerPair, Unmatched


def compare(request: Request, reference: Reference) -> Comparison:
    result = simulate(request)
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
