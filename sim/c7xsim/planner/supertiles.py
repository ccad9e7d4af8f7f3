"""High-resolution optimisation: run a chain of layers on horizontal slices, so that its inner tensors fit L3."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.planner.core_split import rows_needed
from c7xsim.planner.plan import Chain, Plan
from c7xsim.targets import kernels

_CROWDING = 0.25  # a tensor this large a share of L3 is worth slicing even though it fits
_L3_SHARE = 0.7  # of the free L3, leaving room for weights and staging


def slice_rows(layers: Sequence[Layer], program: Program, slices: int) -> list[int]:
    """Rows that each layer of a chain computes for one slice. Earlier layers redo the rows that slices share."""
    rows = [ceil_div(dims_of(layers[-1].shape).height, slices)]
    for layer, earlier in pairwise(reversed(layers)):
        height = program.values[earlier.outputs[0]].dims.height
        rows.append(rows_needed(layer, height, rows[-1]))
    return rows[::-1]


def candidate_chains(plan: Plan, l3_bytes: int, longest: int) -> list[Chain]:
    """Branch-free runs of layers whose inner tensors spill, each with the fewest slices that fit."""
    chains = []
    for steps in _linked_runs(plan, l3_bytes, longest):
        members = [plan.steps[step].layer for step in steps]
        inner = {layer.outputs[0] for layer in members[:-1]}
        if all(plan.buffer_of(name).memory != "ddr" for name in inner):
            continue
        room_bytes = _L3_SHARE * (l3_bytes - _others_bytes(plan, steps, inner))
        slices = _fewest_slices(members, plan.program, room_bytes)
        if slices:
            chains.append(Chain(steps[0], steps[-1], slices))
    return chains


def _linked_runs(plan: Plan, l3_bytes: int, longest: int) -> Iterator[range]:
    """Steps of which each hands a large tensor to the next, and to no other."""
    readers: Counter[str] = Counter()
    for step in plan.steps:
        readers.update(step.layer.inputs)

    def links_to_next(step: int) -> bool:
        layer, following = plan.steps[step].layer, plan.steps[step + 1].layer
        name = layer.outputs[0]
        if not _is_sliceable(layer) or not _is_sliceable(following):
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


def _is_sliceable(layer: Layer) -> bool:
    return layer.kind.cut_by_rows == "slices" and layer.kernel not in (kernels.ARM, kernels.REDUCE)


def _others_bytes(plan: Plan, steps: range, inner: set[str]) -> int:
    """L3 that other tensors hold during these steps."""
    held_bytes = 0
    for buffer in plan.buffers.values():
        meanwhile = buffer.first_step < steps.stop and buffer.last_step >= steps.start
        if meanwhile and buffer.role == "tensor" and buffer.memory == "l3" and buffer.name not in inner:
            held_bytes += buffer.size_bytes
    return held_bytes


def _fewest_slices(layers: Sequence[Layer], program: Program, room_bytes: float) -> int | None:
    """With which each layer's slices of input and output fit together."""
    inner = [program.values[layer.outputs[0]] for layer in layers[:-1]]
    height = dims_of(layers[-1].shape).height
    slices = 1
    while slices < height:
        slices = ceil_div(height, ceil_div(height, slices) - 1)  # the next count that makes a slice thinner
        sizes = []
        for value, rows in zip(inner, slice_rows(layers, program, slices), strict=False):
            sizes.append(value.bytes * rows / value.dims.height)
        if all(read + written <= room_bytes for read, written in pairwise([*sizes, 0])):
            return slices
    return None
