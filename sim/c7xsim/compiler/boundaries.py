"""Pass: give each subgraph its edges, with a convert layer on the C7x or a conversion on the Arm."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import prod

from msgspec import Struct, field
from msgspec.structs import replace

from c7xsim.base.units import element_bits
from c7xsim.compiler.network import nth
from c7xsim.compiler.program import Layer, Program, Subgraph, Value
from c7xsim.compiler.target import Target
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Graph, Model, real_rank
from c7xsim.targets import kernels

# The bits of add_data_convert_ops.
_CONVERT_INPUTS = 1
_CONVERT_OUTPUTS = 2


def input_types(model: Model, graph: Graph, target: Target) -> dict[str, str]:
    """Return the element type that the application hands over."""
    types = {}
    for index, entry in enumerate(model.inputs):
        is_picture = entry.is_image and graph.tensors[entry.name].shape[entry.axes[0]] == 3
        asked = target.options.input_type or nth(target.options.input_types, index)
        types[entry.name] = asked or ("uint8" if is_picture else entry.dtype)
    return types


def add_boundaries(
    layers: Sequence[Layer],
    graph: Graph,
    values: Mapping[str, Value],
    types: Mapping[str, str],
    offloaded: frozenset[int],
    target: Target,
) -> Program:
    """Build the program, with conversions at each subgraph's edges.

    `values` has every tensor at its fixed-point width, and `types` has the type of each graph input.
    """
    stages: defaultdict[int, list[Layer]] = defaultdict(list)
    read_in: defaultdict[str, set[int]] = defaultdict(set)
    for layer in layers:
        stages[layer.stage].append(layer)
        for name in layer.inputs:
            read_in[name].add(layer.stage)

    edges = _Edges(graph, values, types, target)
    ordered: list[Layer] = []
    subgraphs = []
    for stage, members in sorted(stages.items()):
        if stage in offloaded:
            members, subgraph = edges.enclose(members, read_in)
            subgraphs.append(subgraph)
        else:
            for layer in members:
                edges.hold_for_arm(layer.inputs + layer.outputs)
        ordered += members
    return Program(tuple(ordered), edges.values, tuple(subgraphs), edges.edge_bytes)


def _final_bits(layer: Layer) -> int | None:
    """Return the output width of a layer that writes its final type itself and needs no conversion, or else None."""
    if layer.kind in (kinds.REFORMAT, kinds.DETECTION):
        return 32
    if layer.kind is kinds.SOFTMAX and real_rank(layer.shape[1:]) <= 1:
        return 32
    if layer.kind is kinds.ARGMAX:
        return 8
    return None


def _own_copy(name: str, stage: int) -> str:
    return f"{name}@{stage}"


class _Side(Struct):
    """The tensors and conversions at a subgraph's inputs, or at its outputs."""

    shared: list[str] = field(default_factory=list)  # the tensors in memory that the Arm can reach
    converts: list[Layer] = field(default_factory=list)
    arm_convert_bytes: int = 0
    handover_bytes: int = 0


class _Edges:
    """A collector of the program's tensors: those of the Arm, and each subgraph's own copies."""

    def __init__(self, graph: Graph, fixed: Mapping[str, Value], types: Mapping[str, str], target: Target) -> None:
        self._graph = graph
        self._fixed = fixed
        self._types = types
        self._target = target
        self.values: dict[str, Value] = {}
        self.edge_bytes = 0

    def hold_for_arm(self, names: Iterable[str]) -> None:
        for name in names:
            self.values.setdefault(name, replace(self._fixed[name], bits=self._host_bits(name), shared=True))

    def enclose(self, members: list[Layer], read_in: Mapping[str, set[int]]) -> tuple[list[Layer], Subgraph]:
        stage = members[0].stage
        inward = _Side()
        outward = _Side()
        inside = []
        for layer in members:
            for name in layer.inputs:
                if _own_copy(name, stage) not in self.values:
                    self._enter(name, stage, inward)
            for name in layer.outputs:
                self.values[_own_copy(name, stage)] = self._fixed[name]
                if name in self._graph.outputs or read_in[name] - {stage}:
                    self._leave(name, layer, outward)
                elif layer.kind is kinds.DETECTION:
                    self.values[_own_copy(name, stage)] = replace(self._fixed[name], bits=32)
            inputs = tuple(_own_copy(name, stage) for name in layer.inputs)
            outputs = tuple(_own_copy(name, stage) for name in layer.outputs)
            inside.append(replace(layer, inputs=inputs, outputs=outputs))
        subgraph = Subgraph(
            stage=stage,
            inputs=tuple(inward.shared),
            outputs=tuple(outward.shared),
            arm_convert_bytes=(inward.arm_convert_bytes, outward.arm_convert_bytes),
            handover_bytes=inward.handover_bytes + outward.handover_bytes,
        )
        return inward.converts + inside + outward.converts, subgraph

    def _enter(self, name: str, stage: int, side: _Side) -> None:
        copy = _own_copy(name, stage)
        fixed = self._fixed[name]
        if self._target.data_convert & _CONVERT_INPUTS:
            self.values[copy] = fixed
            self._convert_on_c7x(name, name, copy, stage, side)
            return
        host_bits = self._host_bits(name)
        is_taken_as_given = name in self._types and host_bits <= 16
        if is_taken_as_given:
            self.values[copy] = replace(fixed, shared=True, bits=host_bits)
        else:
            self.values[copy] = replace(fixed, shared=True)
            side.arm_convert_bytes += self._arm_convert_bytes(name)
        self._share(name, copy, side)

    def _leave(self, name: str, producer: Layer, side: _Side) -> None:
        copy = _own_copy(name, producer.stage)
        final_bits = _final_bits(producer)
        wants_convert = self._target.data_convert & _CONVERT_OUTPUTS or self._asked_output_type(name) == "float32"
        if wants_convert and not final_bits:
            self._convert_on_c7x(name, copy, name, producer.stage, side)
            return
        self.values[copy] = replace(self._fixed[name], shared=True, bits=final_bits or self._fixed[name].bits)
        if not final_bits and self._target.flow == "osrt":  # TIDL-RT hands the application its integers
            side.arm_convert_bytes += self._arm_convert_bytes(name)
        self._share(name, copy, side)

    def _convert_on_c7x(self, name: str, source: str, result: str, stage: int, side: _Side) -> None:
        self.hold_for_arm([name])
        convert = Layer(
            name=f"{name}:convert",
            op="Cast",
            kind=kinds.CONVERT,
            kernel=kernels.CONVERT,
            nodes=(),
            inputs=(source,),
            outputs=(result,),
            shape=self._fixed[name].shape,
            stage=stage,
            bits=self._fixed[name].bits,
        )
        side.converts.append(convert)
        self._share(name, name, side)

    def _share(self, name: str, shared: str, side: _Side) -> None:
        side.shared.append(shared)
        if name in self._graph.inputs or name in self._graph.outputs:
            self.edge_bytes += self.values[shared].bytes
        else:
            side.handover_bytes += self.values[shared].bytes

    def _arm_convert_bytes(self, name: str) -> int:
        """Return what the Arm reads and writes to turn the tensor from one side's type into the other's."""
        fixed = self._fixed[name]
        host_bits = self._host_bits(name)
        if host_bits == fixed.bits:
            return 0
        return prod(fixed.shape) * (host_bits + fixed.bits) // 8

    def _asked_output_type(self, name: str) -> str | None:
        if name not in self._graph.outputs:
            return None
        return nth(self._target.options.output_types, self._graph.outputs.index(name))

    def _host_bits(self, name: str) -> int:
        tensor = self._graph.tensors.get(name)
        own_type = tensor.dtype if tensor else "float32"
        return element_bits(self._types.get(name) or self._asked_output_type(name) or own_type)
