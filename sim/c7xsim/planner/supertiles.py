"""High-resolution optimisation: run a chain of layers on horizontal slices, so that its inner tensors fit L3."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.planner.plan import Chain, Plan
from c7xsim.planner.work import rows_needed
from c7xsim.targets import kernels

_CROWDING = 0.25  # a tensor this large a share of L3 is worth slicing even though it fits
_L3_SHARE = 0.7  # of the free L3, leaving room for weights and staging


def slice_rows(layers: Sequence[Layer], program: Program, slices: int) -> list[int]:
    """Rows that each layer of a chain computes for one slice. Earlier layers redo the rows that slices share."""
    rows = [ceil_div(dims_of(layers[-1].shape).height, slices)]
    for layer, earlier in zip(layers[:0:-1], layers[-2::-1], strict=True):
        rows.append(rows_needed(layer, program.values[earlier.outputs[0]].dims.height, rows[-1]))
    return rows[::-1]


def candidate_chains(plan: Plan, l3_bytes: int, longest: int) -> list[Chain]:
    """Branch-free runs of layers whose inner tensors spill, each with the fewest slices that fit."""
    layers = [step.layer for step in plan.steps]
    readers = Counter(name for layer in layers for name in layer.inputs)

    def can_link(step: int) -> bool:
        layer, name = layers[step], layers[step].outputs[0]
        sliceable = all(
            x.kind.cut_by_rows == "slices" and x.kernel not in (kernels.ARM, kernels.REDUCE)
            for x in layers[step : step + 2]
        )
        only_read_next = readers[name] == 1 and name in layers[step + 1].inputs
        buffer = plan.buffer_of(name)
        crowds_l3 = buffer.memory == "ddr" or (buffer.memory == "l3" and buffer.size_bytes > _CROWDING * l3_bytes)
        return sliceable and only_read_next and crowds_l3 and plan.program.values[name].shape == layer.shape

    in_l3 = [buffer for buffer in plan.buffers.values() if (buffer.role, buffer.memory) == ("tensor", "l3")]
    chains = []
    for linked, group in groupby(range(len(layers) - 1), can_link):
        steps = list(group)
        for first in range(steps[0], steps[-1] + 1, longest) if linked else ():
            last = min(first + longest - 1, steps[-1] + 1)
            members = layers[first : last + 1]
            inner = {layer.outputs[0] for layer in members[:-1]}
            if any(plan.buffer_of(name).memory == "ddr" for name in inner):
                live = (x for x in in_l3 if x.first_step <= last and x.last_step >= first and x.name not in inner)
                room_bytes = _L3_SHARE * (l3_bytes - sum(buffer.size_bytes for buffer in live))
                if slices := _fewest_slices(members, plan.program, room_bytes):
                    chains.append(Chain(first, last, slices))
    return chains


def _fewest_slices(layers: Sequence[Layer], program: Program, room_bytes: float) -> int | None:
    values = [program.values[layer.outputs[0]] for layer in layers[:-1]]
    height = dims_of(layers[-1].shape).height
    for rows in sorted({ceil_div(height, slices) for slices in range(2, height + 1)}, reverse=True):
        slices = ceil_div(height, rows)
        sizes = [
            v.bytes * held / v.dims.height for v, held in zip(values, slice_rows(layers, program, slices), strict=False)
        ]
        if max(map(sum, zip(sizes, [*sizes[1:], 0], strict=True))) <= room_bytes:
            return slices
    return None
