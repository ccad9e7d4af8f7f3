"""Execution order, and how long each tensor must be kept."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from c7xsim.compiler.program import Layer, Program
from c7xsim.graph.topology import depth_first
from c7xsim.planner.plan import Chain, Life


def execution_order(program: Program) -> list[Layer]:
    """Order the layers depth first from the outputs, as TI's plans do: one branch ends before the next begins."""
    ordered = []
    for _, stage in groupby(program.layers, lambda layer: layer.stage):
        ordered += _depth_first(list(stage))
    return ordered


def _depth_first(layers: list[Layer]) -> list[Layer]:
    producers = {}
    read: set[str] = set()
    for index, layer in enumerate(layers):
        read.update(layer.inputs)
        for name in layer.outputs:
            producers[name] = index

    def sources(index: int) -> Iterator[int]:
        return (producers[name] for name in layers[index].inputs if name in producers)

    ends = [index for index, layer in enumerate(layers) if read.isdisjoint(layer.outputs)]
    return [layers[index] for index in depth_first(ends, sources)]


def shared_buffer_names(layers: Sequence[Layer], program: Program) -> dict[str, str]:
    """Return each value's buffer. A reshape shares its input's, unless the Arm must reach its result."""
    names = {name: name for name in program.values}
    for layer in layers:
        if layer.kernel.is_view and not program.values[layer.outputs[0]].shared:
            names[layer.outputs[0]] = names[layer.inputs[0]]
    return names


def buffer_lives(layers: Sequence[Layer], buffer_names: Mapping[str, str], chains: Sequence[Chain]) -> dict[str, Life]:
    """Return each buffer's live range, earliest first. What enters or leaves a chain is live for all its slices."""
    first_steps: dict[str, int] = {}
    last_steps: dict[str, int] = {}
    for step, layer in enumerate(layers):
        for value in layer.inputs + layer.outputs:
            first_steps.setdefault(buffer_names[value], step)
            last_steps[buffer_names[value]] = step

    for chain in chains:
        members = layers[chain.first_step : chain.last_step + 1]
        inner = {layer.outputs[0] for layer in members[:-1]}
        for layer in members:
            for value in layer.inputs + layer.outputs:
                name = buffer_names[value]
                if name not in inner:
                    first_steps[name] = min(first_steps[name], chain.first_step)
                    last_steps[name] = max(last_steps[name], chain.last_step)
    return {name: Life(first, last_steps[name]) for name, first in first_steps.items()}
