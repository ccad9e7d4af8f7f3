"""Find the simulated layer behind each layer of a board's trace or of TI's estimate, and compare their cycles."""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Array, Shape
from c7xsim.pipeline import simulate
from c7xsim.planner.plan import Plan
from c7xsim.readers.traces import Reference, ReferenceLayer
from c7xsim.request import Request
from c7xsim.results.comparison import Comparison, LayerPair, MatchedBy, Unmatched
from c7xsim.results.simulation import LayerResult
from c7xsim.studies.matching import Partners, aligned, paired_by_key

# A trace without names may lack this many layers, or have this many more.
_SHARE_MISSING = 0.1
_MOST_MISSING = 5
_PAIR_WORTH = 1e6  # far more than any difference in the logs of times, so that every layer of the shorter list pairs


class Partner(Struct, frozen=True):
    """This step of the plan matches a reference layer."""

    step: int
    matched_by: MatchedBy


class _MatchRule(Struct, frozen=True):
    """By this rule, two layers match if the reference layer's key is among the simulated layer's keys."""

    name: MatchedBy
    reference_key: Callable[[ReferenceLayer], Hashable]
    simulated_keys: Callable[[Layer, Program], Sequence[Hashable]]


def line_up(plan: Plan, step_times: Sequence[float], theirs: Sequence[ReferenceLayer]) -> dict[int, Partner]:
    """Return the match of each reference layer that has one, by that layer's index. Surer rules are tried first.

    `step_times` may be in any unit.
    """
    on_c7x = [index for index, step in enumerate(plan.steps) if not step.layer.on_arm]
    if not on_c7x:
        return {}
    partners = _matched(_BY_NAME, plan, theirs, {})
    if any(layer.type for layer in theirs):
        for rule in _BY_GEOMETRY:
            partners |= _matched(rule, plan, theirs, partners)
    elif not partners and len(theirs) != len(on_c7x) and nearly_as_long(len(theirs), len(on_c7x)):
        for index, position in _in_order(theirs, [step_times[step] for step in on_c7x]).items():
            partners[index] = Partner(on_c7x[position], "position")
    elif not partners or len(theirs) == len(on_c7x):
        partners |= _matched(_BY_POSITION, plan, theirs, partners)
    return partners


def nearly_as_long(count: int, other_count: int) -> bool:
    """Tell whether two lists of layers are close enough in length to be of one network."""
    return abs(count - other_count) <= max(1, min(_MOST_MISSING, _SHARE_MISSING * max(count, other_count)))


def _in_order(theirs: Sequence[ReferenceLayer], times: Sequence[float]) -> Partners:
    """Pair the positions of two lists of layers, of which one lacks a few, so that their times agree best."""
    numbers = [layer.number for layer in theirs]
    if numbers == sorted(numbers) and numbers[-1] - numbers[0] + 1 == len(times):  # the numbers show the gaps
        return {index: number - numbers[0] for index, number in enumerate(numbers)}
    their_logs = _centred_logs([layer.cycles for layer in theirs])
    our_logs = _centred_logs(times)

    def scores(index: int, columns: slice) -> Array:
        return np.asarray(_PAIR_WORTH - abs(our_logs[columns] - their_logs[index]))

    return aligned(range(len(theirs)), range(len(times)), scores)


def _centred_logs(times: Sequence[float]) -> Array:
    """Return the logs of the times over their median, which have no unit. A time of 0 counts as the shortest."""
    shortest = min((time for time in times if time > 0), default=1)
    logs = np.log(np.maximum(times, shortest))
    return np.asarray(logs - np.median(logs))


def _matched(
    rule: _MatchRule, plan: Plan, theirs: Sequence[ReferenceLayer], known: Mapping[int, Partner]
) -> dict[int, Partner]:
    """Give each reference layer that is not in `known` the earliest free step with its key."""
    wanted = [rule.reference_key(layer) for layer in theirs]
    offered = [[] if step.layer.on_arm else rule.simulated_keys(step.layer, plan.program) for step in plan.steps]
    steps = paired_by_key(wanted, offered, {index: partner.step for index, partner in known.items()})
    return {index: Partner(step, rule.name) for index, step in steps.items()}


def _shape(layer: Layer) -> Shape:
    """Return the channels, height and width of the layer's output."""
    return dims_of(layer.shape)[1:]


def _names(layer: Layer, program: Program) -> list[Hashable]:
    """Return the layer's names both alone, as a trace gives them, and with its shape, as an estimate does."""
    if layer.kind is kinds.CONVERT:
        return []
    keys: list[Hashable] = []
    for name in (*layer.nodes, *(program.values[output].origin for output in layer.outputs)):
        keys += [(name, ()), (name, _shape(layer))]
    return keys


def _type_shape_and_inputs(layer: Layer, program: Program) -> list[Hashable]:
    in_channels = sum(program.values[name].dims.channels for name in layer.inputs)
    return [(layer.type, _shape(layer), in_channels)]


def _type_alone(layer: Layer, _: Program) -> list[Hashable]:
    """Return the layer's type, unless it is a convolution: there are too many for the type to tell them apart."""
    return [] if layer.kind is kinds.CONV else [layer.type]


_BY_NAME = _MatchRule("name", lambda theirs: (theirs.name, theirs.shape), _names)
_BY_GEOMETRY = (
    _MatchRule("shape", lambda theirs: (theirs.type, theirs.shape, theirs.in_channels), _type_shape_and_inputs),
    _MatchRule("shape", lambda theirs: (theirs.type, theirs.shape), lambda ours, _: [(ours.type, _shape(ours))]),
    _MatchRule("type", lambda theirs: (theirs.type, theirs.shape[1:]), lambda ours, _: [(ours.type, _shape(ours)[1:])]),
    _MatchRule("type", lambda theirs: theirs.type, _type_alone),
)
_BY_POSITION = _MatchRule("position", lambda _: True, lambda ours, _: [True])


def compare(request: Request, reference: Reference) -> Comparison:
    """Pair the layers, and list those of either side that have no match."""
    result = simulate(request)
    if result.layers is None or result.detail is None or result.detail.plan is None:
        raise InputError(f"{result.model}: there is nothing to compare, since it does not run. {result.reason}")
    partners = line_up(result.detail.plan, [layer.cycles for layer in result.layers], reference.layers)
    pairs = []
    for index, partner in sorted(partners.items()):
        theirs = reference.layers[index]
        ours = result.layers[partner.step]
        pair = LayerPair(
            name=ours.name,
            type=ours.type,
            reference_layer=theirs.number,
            reference_name=theirs.name,
            matched_by=partner.matched_by,
            reference_cycles=round(theirs.cycles),
            cycles=ours.cycles,
            bound=ours.bound,
        )
        pairs.append(pair)
    return Comparison(
        model=result.model,
        device=result.device,
        sdk=result.sdk,
        reference=reference.origin,
        from_board=reference.from_board,
        layers=tuple(pairs),
        unmatched=_unmatched(reference, result.layers, partners),
        overrides=result.overrides,
    )


def _unmatched(
    reference: Reference, layers: Sequence[LayerResult], partners: Mapping[int, Partner]
) -> tuple[Unmatched, ...]:
    unmatched = []
    for index, theirs in enumerate(reference.layers):
        if index not in partners:
            unmatched.append(Unmatched("reference", theirs.name or f"layer {theirs.number}", round(theirs.cycles)))
    taken = {partner.step for partner in partners.values()}
    for step, ours in enumerate(layers):
        if step not in taken and ours.unit != "arm":
            unmatched.append(Unmatched("simulation", ours.name, ours.cycles))
    return tuple(unmatched)
