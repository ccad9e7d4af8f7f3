"""Find where the compiled layers round: at the end of each, where a subgraph begins, and in their weights."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from c7xsim.compiler.driver import Compiled
from c7xsim.compiler.program import Layer
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Node
from c7xsim.graph.topology import depth_first
from c7xsim.quantisation.grids import NARROW_BITS, WIDE_BITS, Grid
from c7xsim.quantisation.network import FloatNetwork
from c7xsim.quantisation.scheme import Scheme

_MOVING_KINDS = (kinds.RESHAPE, kinds.TRANSPOSE, kinds.SLICE, kinds.PAD, kinds.SHUFFLE, kinds.COPY)
_SELECTING_OPS = ("MaxPool", "GlobalMaxPool", "ReduceMax", "ReduceMin", "Relu")  # each result is an input, or zero
_FLOAT_KINDS = (kinds.CONVERT, kinds.DETECTION, kinds.REFORMAT)
# From the table of layers in edgeai-tidl-tools, quantization.md.
_ASYMMETRIC_KINDS = (kinds.CONV, kinds.FC, kinds.CONCAT, kinds.SOFTMAX, kinds.LAYERNORM, kinds.CONVERT)
_PASSING_KINDS = (kinds.RESHAPE, kinds.TRANSPOSE)
_PRODUCT_KINDS = (kinds.CONV, kinds.DECONV, kinds.FC)
_PLANAR_KINDS = (kinds.CONV, kinds.DECONV, kinds.POOL, kinds.RESIZE)
_ROW_KINDS = (kinds.FC, kinds.MATMUL, kinds.LAYERNORM, kinds.SOFTMAX)


class TensorSite(Struct, frozen=True, eq=False):
    """A tensor that is rounded."""

    tensor: str
    layer: Layer | None  # None where the tensor enters a subgraph
    value: str  # the program's name for it
    bits: int
    channel_axis: int
    asymmetric: bool = False
    own_grid: Grid | None = None
    readers: frozenset[str] | None = None  # where it enters: the nodes, by first output, that see it rounded


class WeightSite(Struct, frozen=True, eq=False):
    """A constant that is rounded."""

    node: Node
    constant: str
    layer: Layer
    members: tuple[Node, ...]  # all the nodes of the layer
    is_product: bool  # these are the filters of a convolution, or the matrix of an inner product

    @property
    def tensor(self) -> str:
        return self.node.outputs[0]

    @property
    def bits(self) -> int:
        return self.layer.bits


Site = TensorSite | WeightSite


def find_sites(network: FloatNetwork, compiled: Compiled, scheme: Scheme, pixel_inputs: Collection[str]) -> list[Site]:
    """Return the sites in the order of their layers. `pixel_inputs` are whole numbers before they are normalised."""
    return _Finder(network, compiled, scheme, pixel_inputs).sites()


class _Finder:
    def __init__(self, network: FloatNetwork, compiled: Compiled, scheme: Scheme, pixels: Collection[str]) -> None:
        self._network = network
        self._graph = network.graph
        self._scheme = scheme
        self._values = compiled.program.values
        self._layers = compiled.program.layers
        self._own_grids = network.own_grids if scheme.keeps_own_scales else {}
        self._given_as_integers = {name for name in pixels if compiled.input_types[name] != "float32"}
        self._nodes = {node.name: node for node in self._graph.nodes}
        self._readers: defaultdict[str, list[Layer]] = defaultdict(list)
        self._members: dict[Layer, tuple[Node, ...]] = {}
        self._layer_of: dict[Node, Layer] = {}
        self._channel_axes: dict[str, int] = {}
        for layer in self._layers:
            self._note(layer)

    def sites(self) -> list[Site]:
        sites: list[Site] = []
        rounded = set()
        for layer in self._layers:
            if layer.on_arm or layer.kind in _FLOAT_KINDS:
                continue
            for site in [*self._entries(layer), *self._outputs(layer)]:
                if site.tensor not in rounded and not self._has_own_grid(site.tensor):
                    rounded.add(site.tensor)
                    sites.append(site)
            sites += self._weights(layer)
        return sites + [self._own_site(name, grid) for name, grid in self._own_grids.items()]

    def _note(self, layer: Layer) -> None:
        """Record the layer's nodes, what it reads, and where its channels are."""
        inputs = {self._values[name].origin for name in layer.inputs}

        def unclaimed(names: Collection[str]) -> list[Node]:
            writers = [self._graph.producers.get(name) for name in names if name not in inputs]
            return [node for node in writers if node and node not in self._layer_of]

        ends = [] if layer.kind in _FLOAT_KINDS else [self._tensor_of(layer, name) for name in layer.outputs]
        members = depth_first(unclaimed(ends), lambda node: unclaimed(node.inputs))
        self._members[layer] = tuple(members)
        self._layer_of.update(dict.fromkeys(members, layer))
        for name in layer.inputs:
            self._readers[name].append(layer)
        for name in layer.outputs:
            self._channel_axes[name] = self._channel_axis(layer, name)

    def _tensor_of(self, layer: Layer, value: str) -> str:
        """Return the network's tensor for a layer's output. The gate of a SiLU is its Sigmoid's result."""
        origin = self._values[value].origin
        if origin not in self._graph.tensors and layer.op == "SiLU" and layer.nodes[0] in self._nodes:
            return self._nodes[layer.nodes[0]].outputs[0]
        return origin

    def _channel_axis(self, layer: Layer, value: str) -> int:
        rank = len(self._values[value].shape)
        if layer.kind in _PLANAR_KINDS and rank > 2:
            return 1
        if layer.kind in _ROW_KINDS or rank != 4:
            return -1
        return self._channel_axes.get(layer.inputs[0], 1) if layer.inputs else 1

    def _entries(self, layer: Layer) -> list[TensorSite]:
        """Return the sites of the tensors that reach this layer from the application or from the Arm."""
        sites = []
        for value in layer.inputs:
            tensor = self._values[value].origin
            writer = self._layer_of.get(self._graph.producers[tensor]) if tensor in self._graph.producers else None
            is_rounded_already = writer is not None and not writer.on_arm
            if is_rounded_already or tensor in self._given_as_integers or not self._network.is_float(tensor):
                continue
            sites.append(self._entry(tensor, value))
        if layer.op == "BatchNormalization" and not layer.nodes:  # TI's inDataNorm, which the frames have had
            sites = [self._entry(self._values[layer.inputs[0]].origin, layer.outputs[0])]
        return [site for site in sites if self._network.is_float(site.tensor)]

    def _entry(self, tensor: str, value: str) -> TensorSite:
        consumers = self._graph.consumers.get(tensor, ())
        on_c7x = [node for node in consumers if node in self._layer_of and not self._layer_of[node].on_arm]
        channel_axis = 1 if len(self._values[value].shape) == 4 else -1
        readers = frozenset(node.outputs[0] for node in on_c7x)
        return TensorSite(tensor, None, value, self._values[value].bits, channel_axis, readers=readers)

    def _outputs(self, layer: Layer) -> list[TensorSite]:
        if self._only_moves(layer):
            return []
        sites = []
        for value in layer.outputs:
            tensor = self._tensor_of(layer, value)
            bits = self._values[value].bits
            if bits <= WIDE_BITS and self._network.is_float(tensor):
                asymmetric = self._scheme.asymmetric and bits == NARROW_BITS and self._has_zero_point(layer, value)
                sites.append(TensorSite(tensor, layer, value, bits, self._channel_axes[value], asymmetric))
        return sites

    def _only_moves(self, layer: Layer) -> bool:
        members = self._members[layer]
        if layer.kind is kinds.RESIZE:
            return all(node.attrs.get("mode", "nearest") == "nearest" for node in members)
        is_selecting = layer.op in _SELECTING_OPS and not layer.kind.sets_width
        return layer.kind in _MOVING_KINDS or is_selecting

    def _has_zero_point(self, layer: Layer, value: str) -> bool:
        """Tell whether the layer can write a zero point, and all that read the tensor can take one."""

        def next_readers(reader: Layer) -> list[Layer]:
            return self._readers[reader.outputs[0]] if reader.kind in _PASSING_KINDS else []

        readers = depth_first(self._readers[value], next_readers)
        return _is_asymmetric(layer) and all(_is_asymmetric(each) or each.kind in _PASSING_KINDS for each in readers)

    def _has_own_grid(self, tensor: str) -> bool:
        readers = self._graph.consumers.get(tensor, [])
        feeds_only_pairs = bool(readers) and all(node.outputs[0] in self._own_grids for node in readers)
        return tensor in self._own_grids or feeds_only_pairs

    def _own_site(self, tensor: str, grid: Grid) -> TensorSite:
        """Return a QDQ pair's site, which has the width and the layer of the tensor that the pair quantises."""
        source = self._graph.producers[tensor].inputs[0]
        writer = self._graph.producers.get(source)
        layer = self._layer_of.get(writer) if writer else None
        if layer and not layer.on_arm:
            value = layer.outputs[0]
        else:
            reader = self._layer_of.get(self._graph.producers[tensor])
            entering = reader.inputs if reader and not reader.on_arm else ()
            value = next((name for name in entering if self._values[name].origin == source), "")
        is_wide = bool(value) and self._values[value].bits >= WIDE_BITS
        if is_wide and grid.high - grid.low < 2**NARROW_BITS:
            grid = grid.refined(2**NARROW_BITS)
        axis = self._channel_axes.get(value, -1) if len(self._graph.tensors[tensor].shape) > 1 else -1
        return TensorSite(tensor, layer, value, WIDE_BITS if is_wide else NARROW_BITS, axis, own_grid=grid)

    def _weights(self, layer: Layer) -> list[WeightSite]:
        members = self._members[layer]
        for node in members:
            for name in _rounded_operands(layer, node):
                tensor = self._graph.tensors[name]
                if tensor.has_values and tensor.dtype == "float32" and tensor.elements > 1:
                    is_given = self._scheme.keeps_own_scales and name in self._network.own_weights
                    is_product = layer.kind in _PRODUCT_KINDS and len(tensor.shape) > 1
                    return [] if is_given else [WeightSite(node, name, layer, members, is_product)]
        return []


def _is_asymmetric(layer: Layer) -> bool:
    return layer.kind in _ASYMMETRIC_KINDS or (layer.kind is kinds.ELTWISE and layer.op == "Add")


def _rounded_operands(layer: Layer, node: Node) -> tuple[str, ...]:
    """Return the node's operands that TIDL holds as weights, if they are constant. A bias is far wider."""
    if layer.kind in _PRODUCT_KINDS:
        return node.inputs[1:2] if node.op == layer.op else ()
    if layer.kind is kinds.BATCHNORM and node.op in ("BatchNormalization", "PRelu"):
        return node.inputs[1:2]
    if layer.kind is kinds.BATCHNORM:
        return node.inputs if node.op == "Mul" else ()
    return node.inputs[:2] if layer.kind in (kinds.ELTWISE, kinds.MATMUL) and node.op == layer.op else ()
