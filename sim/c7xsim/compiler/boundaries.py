"""Pass: give each subgraph its edges, with a convert layer on the C7x or a conversion on the Arm."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import prod

from c7xsim.base.units import element_bits
from c7xsim.compiler.network import nth
from c7xsim.compiler.program import Layer, Program, Subgraph, Value
from c7xsim.compiler.target import Target
from c7xsim.graph.ir import Graph, Model, Shape, real_rank


def input_types(model: Model, shapes: Mapping[str, Shape], target: Target) -> dict[str, str]:
    """The element type that the application hands over."""
    types = {}
    for index, entry in enumerate(model.inputs):
        picture = entry.is_image and shapes[entry.name][entry.axes[0]] == 3
        asked = target.options.input_type or nth(target.options.input_types, index)
        types[entry.name] = asked or ("uint8" if picture else entry.dtype)
    return types


def native_output_bits(layer: Layer) -> int | None:
    """Some layers write their final type themselves, and need no conversion."""
    if layer.type in ("reformat", "detection") or (layer.type == "softmax" and real_rank(layer.shape[1:]) <= 1):
        return 32
    return 8 if layer.type == "argmax" else None


def add_boundaries(
    layers: Sequence[Layer],
    graph: Graph,
    values: Mapping[str, Value],
    types: Mapping[str, str],
    offloaded: frozenset[int],
    target: Target,
) -> Program:
    """`values` has every tensor at its fixed-point width, and `types` the type of each graph input."""
    edges = _Edges(graph, values, types, target)
    read_in: dict[str, set[int]] = {}
    for layer in layers:
        for name in layer.inputs:
            read_in.setdefault(name, set()).add(layer.stage)
    ordered: list[Layer] = []
    subgraphs = []
    for stage, group in groupby(sorted(layers, key=lambda layer: layer.stage), lambda layer: layer.stage):
        members = list(group)
        if stage in offloaded:
            leaving = {n for x in members for n in x.outputs if n in graph.outputs or read_in.get(n, set()) - {stage}}
            members, subgraph = edges.enclose(members, leaving)
            subgraphs.append(subgraph)
        else:
            edges.hold_for_arm(name for layer in members for name in layer.inputs + layer.outputs)
        ordered += members
    return Program(tuple(ordered), edges.values, tuple(subgraphs), edges.edge_bytes)


class _Edges:
    def __init__(self, graph: Graph, fixed: Mapping[str, Value], types: Mapping[str, str], target: Target) -> None:
        self._graph, self._fixed, self._types, self._target = graph, fixed, types, target
        self.values: dict[str, Value] = {}
        self.edge_bytes = 0

    def hold_for_arm(self, names: Iterable[str]) -> None:
        for name in names:
            self.values.setdefault(name, replace(self._fixed[name], bits=self._host_bits(name), shared=True))

    def enclose(self, members: list[Layer], leaving: set[str]) -> tuple[list[Layer], Subgraph]:
        stage = members[0].stage
        producers = {name: layer for layer in members for name in layer.outputs}
        entering = dict.fromkeys(name for layer in members for name in layer.inputs if name not in producers)
        own = {name: f"{name}@{stage}" for name in (*entering, *producers)}
        for name, copy in own.items():
            native = native_output_bits(producers[name]) if name in leaving or name.endswith(":boxes") else None
            self.values[copy] = replace(self._fixed[name], bits=native or self._fixed[name].bits)
        inside = [
            replace(x, inputs=tuple(own[n] for n in x.inputs), outputs=tuple(own[n] for n in x.outputs))
            for x in members
        ]
        crossing = [(name, True) for name in entering] + [(name, False) for name in producers if name in leaving]
        before: list[Layer] = []
        shared: tuple[list[str], list[str]] = ([], [])
        on_arm, handover = [0, 0], 0
        for name, inward in crossing:
            final = not inward and native_output_bits(producers[name]) is not None
            edge, arm_bytes = self._cross(name, own[name], inward, final)
            if edge != own[name]:
                source, result = (edge, own[name]) if inward else (own[name], edge)
                convert = Layer(
                    f"{name}:convert", "convert", "convert", (), (source,), (result,), self.values[edge].shape, stage
                )
                (before if inward else inside).append(replace(convert, bits=self.values[own[name]].bits))
            shared[not inward].append(edge)
            on_arm[not inward] += arm_bytes
            if name in self._graph.inputs or name in self._graph.outputs:
                self.edge_bytes += self.values[edge].bytes
            else:
                handover += self.values[edge].bytes
        return before + inside, Subgraph(stage, tuple(shared[0]), tuple(shared[1]), (on_arm[0], on_arm[1]), handover)

    def _cross(self, name: str, copy: str, inward: bool, final: bool) -> tuple[str, int]:
        """The tensor in shared memory, and the bytes that the Arm reads and writes to convert it."""
        fixed, host_bits = self.values[copy], self._host_bits(name)
        asked = self._asked_output_type(name) == "float32" and not inward
        if not final and (self._target.data_convert & (1 if inward else 2) or asked):
            self.hold_for_arm([name])
            return name, 0
        given_as_is = name in self._types and host_bits <= 16
        self.values[copy] = replace(fixed, shared=True, bits=host_bits if given_as_is else fixed.bits)
        left_fixed = self._target.flow == "tidlrt" and not inward
        converts = not (final or given_as_is or left_fixed or host_bits == fixed.bits)
        return copy, converts * prod(fixed.shape) * (host_bits + fixed.bits) // 8

    def _asked_output_type(self, name: str) -> str | None:
        outputs = self._graph.outputs
        return nth(self._target.options.output_types, outputs.index(name)) if name in outputs else None

    def _host_bits(self, name: str) -> int:
        own = self._graph.tensors[name].dtype if name in self._graph.tensors else "float32"
        return element_bits(self._types.get(name) or self._asked_output_type(name) or own)
