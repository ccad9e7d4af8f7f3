"""Find the simulated layer behind each layer of a board's trace or of TI's estimate, and compare their cycles."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import accumulate
from math import log
from statistics import fmean

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Shape
from c7xsim.pipeline import simulate
from c7xsim.planner.plan import Plan
from c7xsim.readers.traces import Reference, ReferenceLayer
from c7xsim.request import Request
from c7xsim.results.comparison import Comparison, LayerPair, Unmatched
from c7xsim.results.simulation import LayerResult

# A trace without names may lack this many layers, or have this many more.
_SHARE_MISSING = 0.1
_MOST_MISSING = 5


class Partner(Struct, frozen=True):
    """This step of the plan matches a reference layer."""

    step: int
    matched_by: str  # name, shape, type or position


class _MatchRule(Struct, frozen=True):
    """By this rule, two layers match if the reference layer's key is among the simulated layer's keys."""

    name: str
    reference_key: Callable[[ReferenceLayer], Hashable]
    simulated_keys: Callable[[Layer, Program], Sequence[Hashable]]


def line_up(plan: Plan, step_times: Sequence[float], theirs: Sequence[ReferenceLayer]) -> dict[int, Partner]:
    """Return the match of each reference layer that has one, by that layer's index. Surer rules are tried first.

    `step_times` may be in any unit.
    """
    partners: dict[int, Partner] = {}
    _match(_BY_NAME, plan, theirs, partners)
    on_c7x = [index for index, step in enumerate(plan.steps) if not step.layer.on_arm]
    if any(layer.type for layer in theirs):
        for rule in _BY_GEOMETRY:
            _match(rule, plan, theirs, partners)
    elif not partners and len(theirs) != len(on_c7x) and nearly_as_long(len(theirs), len(on_c7x)):
        for index, position in _in_order(theirs, [step_times[step] for step in on_c7x]):
            partners[index] = Partner(on_c7x[position], "position")
    elif not partners or len(theirs) == len(on_c7x):
        _match(_BY_POSITION, plan, theirs, partners)
    return partners


def nearly_as_long(count: int, other_count: int) -> bool:
    """Tell whether two lists of layers are close enough in length to be of one network."""
    return abs(count - other_count) <= max(1, min(_MOST_MISSING, _SHARE_MISSING * max(count, other_count)))


def _in_order(theirs: Sequence[ReferenceLayer], times: Sequence[float]) -> list[tuple[int, int]]:
    """Pair the positions of two lists of layers, of which one lacks a few."""
    numbers = [layer.number for layer in theirs]
    if numbers == sorted(numbers) and numbers[-1] - numbers[0] + 1 == len(times):  # the numbers show the gaps
        return [(index, number - numbers[0]) for index, number in enumerate(numbers)]
    their_logs = _centred_logs([layer.cycles for layer in theirs])
    our_logs = _centred_logs(times)
    if len(their_logs) < len(our_logs):
        return list(enumerate(_closest_subsequence(their_logs, our_logs)))
    return [(index, position) for position, index in enumerate(_closest_subsequence(our_logs, their_logs))]


def _centred_logs(times: Sequence[float]) -> list[float]:
    logs = [log(time) if time > 0 else 0 for time in times]
    centre = fmean(logs)
    return [each - centre for each in logs]


def _closest_subsequence(short: Sequence[float], long: Sequence[float]) -> tuple[int, ...]:
    """Return the rising positions in `long` whose values are closest to those of `short`."""
    # Each entry is the least distance so far, and its positions, with that many of `long` passed over.
    best: list[tuple[float, tuple[int, ...]]] = [(0, ())] * (len(long) - len(short) + 1)
    for index, value in enumerate(short):
        extended = []
        for passed, (distance, positions) in enumerate(accumulate(best, min)):
            extended.append((distance + abs(value - long[index + passed]), (*positions, index + passed)))
        best = extended
    return min(best)[1]


def _match(rule: _MatchRule, plan: Plan, theirs: Sequence[ReferenceLayer], partners: dict[int, Partner]) -> None:
    """Give each reference layer that is not yet in `partners` the earliest free step with its key."""
    steps_by_key: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, step in enumerate(plan.steps):
        if not step.layer.on_arm:
            for key in rule.simulated_keys(step.layer, plan.program):
                steps_by_key[key].append(index)
    taken = {partner.step for partner in partners.values()}
    for index, layer in enumerate(theirs):
        candidates = steps_by_key[rule.reference_key(layer)]
        while candidates and index not in partners:
            candidate = candidates.popleft()
            if candidate not in taken:
                partners[index] = Partner(candidate, rule.name)
                taken.add(candidate)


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
