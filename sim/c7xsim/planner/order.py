"""Execution order, and how long each tensor must be kept."""

from collections.abc import Sequence
from itertools import groupby

from c7xsim.compiler.program import Layer, Program
from c7xsim.graph.topology import depth_first
from c7xsim.planner.plan import Chain
from c7xsim.targets import kernels


def execution_order(program: Program) -> list[Layer]:
    """Depth first from the outputs, as in TI's plans: a branch is finished before the next is begun."""
    return [layer for _, stage in groupby(program.layers, lambda x: x.stage) for layer in _depth_first(list(stage))]


def _depth_first(layers: list[Layer]) -> list[Layer]:
    made_by = {name: index for index, layer in enumerate(layers) for name in layer.outputs}
    read = {name for layer in layers for name in layer.inputs}
    ends = (index for index, layer in enumerate(layers) if read.isdisjoint(layer.outputs))
    order = depth_first(ends, lambda index: (made_by[name] for name in layers[index].inputs if name in made_by))
    return [layers[index] for index in order]


def buffer_homes(layers: Sequence[Layer], program: Program) -> dict[str, str]:
    """A reshape moves nothing and shares its input's buffer, unless its result must reach shared memory."""
    homes = {name: name for name in program.values}
    for layer in layers:
        if layer.kernel is kernels.VIEW and not program.values[layer.outputs[0]].shared:
            homes[layer.outputs[0]] = homes[layer.inputs[0]]
    return homes


def live_ranges(layers: Sequence[Layer], homes: dict[str, str], chains: Sequence[Chain]) -> dict[str, tuple[int, int]]:
    """First and last step of each buffer. What enters or leaves a chain is needed by all its slices."""
    ranges: dict[str, tuple[int, int]] = {}
    for step, layer in enumerate(layers):
        for name in layer.inputs + layer.outputs:
            ranges[homes[name]] = (ranges.get(homes[name], (step,))[0], step)
    for first, last, _ in chains:
        members = layers[first : last + 1]
        inner = {layer.outputs[0] for layer in members[:-1]}
        for name in {homes[name] for layer in members for name in layer.inputs + layer.outputs} - inner:
            ranges[name] = (min(ranges[name][0], first), max(ranges[name][1], last))
    return ranges
