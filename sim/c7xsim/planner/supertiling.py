"""High-resolution optimisation: run a chain of layers on horizontal slices, so that its inner tensors fit L3.

Candidate chains are simulated, and one is kept only where it gains.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.compiler.target import Target
from c7xsim.planner.driver import make_plan
from c7xsim.planner.parts import slice_rows
from c7xsim.planner.plan import Chain, Plan

# Long chains save the most traffic, but in a small L3 their slices are mostly overlap and set-up.
_LONGEST_CHAINS = (8, 3)
_CROWDING = 0.25  # a tensor this large a share of L3 is worth slicing even though it fits
_L3_SHARE = 0.7  # of the free L3, leaving room for weights and staging


def best_plan(program: Program, target: Target, step_cycles: Callable[[Plan], list[float]]) -> Plan:
    """Return the plain plan, unless high-resolution optimisation is on and gains."""
    plain = make_plan(program, target)
    if not target.high_res or target.splits_layers:
        return plain
    untiled = step_cycles(plain)
    gains: dict[Chain, float] = {}
    for chains in _trials(plain, target.device.l3.usable_bytes):
        tiled = step_cycles(make_plan(program, target, chains))
        for chain in chains:
            gains[chain] = sum(untiled[step] - tiled[step] for step in chain.steps)
    chosen = _most_gainful(gains)
    if not chosen:
        return plain
    plan = make_plan(program, target, chosen)
    return plan if sum(step_cycles(plan)) < sum(untiled) else plain


def _trials(plain: Plan, l3_bytes: int) -> list[list[Chain]]:
    """Return sets of chains to simulate together."""
    trials = []
    for longest in _LONGEST_CHAINS:
        chains = _candidate_chains(plain, l3_bytes, longest)
        if chains and chains not in trials:
            trials += [chains, _finer(plain, chains)]
    return trials


def _finer(plan: Plan, chains: Sequence[Chain]) -> list[Chain]:
    """Twice the slices cost more overlap, but leave room for weights where the fewest do not."""
    finer = []
    for chain in chains:
        height = dims_of(plan.steps[chain.last_step].layer.shape).height
        finer.append(replace(chain, slices=min(2 * chain.slices, height)))
    return finer


def _most_gainful(gains: dict[Chain, float]) -> list[Chain]:
    """Choose the chains that gain most, greedily, since two may not share a step."""
    chosen: list[Chain] = []
    taken: set[int] = set()
    for chain in sorted(gains, key=lambda chain: -gains[chain]):
        if gains[chain] > 0 and taken.isdisjoint(chain.steps):
            chosen.append(chain)
            taken.update(chain.steps)
    return sorted(chosen)


def _candidate_chains(plan: Plan, l3_bytes: int, longest: int) -> list[Chain]:
    """Return the branch-free runs of layers whose inner tensors spill, each with the fewest slices that fit."""
    chains = []
    for steps in _linked_runs(plan, l3_bytes, longest):
        members = [plan.steps[step].layer for step in steps]
        inner = {layer.outputs[0] for layer in members[:-1]}
        if all(plan.buffer_of(name).memory != "ddr" for name in inner):
            continue
        budget_bytes = _L3_SHARE * (l3_bytes - _others_bytes(plan, steps, inner))
        slices = _fewest_slices(members, plan.program, budget_bytes)
        if slices:
            chains.append(Chain(steps[0], steps[-1], slices))
    return chains


def _linked_runs(plan: Plan, l3_bytes: int, longest: int) -> Iterator[range]:
    """Yield runs of steps in which each hands a large tensor to the next, and to no other."""
    readers: Counter[str] = Counter()
    for step in plan.steps:
        readers.update(step.layer.inputs)

    def links_to_next(step: int) -> bool:
        layer, following = plan.steps[step].layer, plan.steps[step + 1].layer
        name = layer.outputs[0]
        if layer.cut_by_rows != "slices" or following.cut_by_rows != "slices":
            return False
        if readers[name] != 1 or name not in following.inputs or plan.program.values[name].shape != layer.shape:
            return False
        buffer = plan.buffer_of(name)
        return buffer.memory == "ddr" or (buffer.memory == "l3" and buffer.size_bytes > _CROWDING * l3_bytes)

    for linked, group in groupby(range(len(plan.steps) - 1), links_to_next):
        links = list(group)
        if linked:
            for first in links[::longest]:
                yield range(first, min(first + longest, links[-1] + 2))


def _others_bytes(plan: Plan, steps: range, inner: set[str]) -> int:
    """Return the L3 that other tensors hold during these steps."""
    held_bytes = 0
    for buffer in plan.buffers.values():
        meanwhile = buffer.first_step < steps.stop and buffer.last_step >= steps.start
        if meanwhile and buffer.role == "tensor" and buffer.memory == "l3" and buffer.name not in inner:
            held_bytes += buffer.size_bytes
    return held_bytes


def _fewest_slices(layers: Sequence[Layer], program: Program, budget_bytes: float) -> int | None:
    """Return the fewest slices with which each layer's input and output fit together, or None if none do."""
    inner = [program.values[layer.outputs[0]] for layer in layers[:-1]]
    height = dims_of(layers[-1].shape).height
    slices = 1
    while slices < height:
        slices = ceil_div(height, ceil_div(height, slices) - 1)  # the next count that makes a slice thinner
        sizes = []
        for value, rows in zip(inner, slice_rows(layers, program, slices), strict=False):
            sizes.append(value.bytes * rows / value.dims.height)
        if all(read + written <= budget_bytes for read, written in pairwise([*sizes, 0])):
            return slices
    return None
