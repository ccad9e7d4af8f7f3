"""Even out the ranges of a tensor's channels, and leave the float result exactly as it was.

A channel is divided by a factor in the layers that write it, and multiplied by the same in those that read it. That
holds across any node for which f(x / s) = f(x) / s: a ReLU or a pool, but not a ReLU6, a SiLU or a GELU. The factors
are powers of two, so that no weight is rounded.
"""

from collections import Counter
from math import prod

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Model, Node, constant_of
from c7xsim.graph.pinning import pinned
from c7xsim.quantisation.channels import (
    PRODUCT_OPS,
    channel_axis_of,
    channel_peaks,
    input_axis_of_weights,
    output_axis_of_weights,
    spread_over,
    varies_only_along,
)
from c7xsim.quantisation.emulator import calibration_frames
from c7xsim.quantisation.network import float_network
from c7xsim.quantisation.ranges import measure_ranges
from c7xsim.quantisation.scheme import scheme_of
from c7xsim.readers.frames import Frames
from c7xsim.request import Request

_ANY_AXIS = ("Relu", "LeakyRelu", "PRelu", "Identity")
_PLANAR = ("MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool", "Resize")
_SWEEPS = 3  # neighbouring groups share weights, so each is evened out again after the others
_LEAST_GAIN = 2  # in estimated noise; channels that all fill the range are clipped more often on unseen frames
_QUIETEST = 2.0**-12  # of the loudest channel; a channel that is all zero counts as this
_WEIGHT_ROOM = 8  # where each channel has a weight scale, its weights only warn of a channel that the frames left quiet


class Equalised(Struct, frozen=True, eq=False):
    """The model with its channels evened out, and the file's nodes whose weights were changed."""

    model: Model
    nodes: tuple[str, ...]
    tensors: frozenset[str]  # those whose channels may now be scaled


class _ScaledConstant(Struct, frozen=True):
    """A constant that takes a factor for each channel along one of its axes."""

    node: Node
    index: int
    axis: int
    is_weights: bool = False


class _ScalingGroup(Struct):
    """These tensors' channels can only be scaled together, as those of a residual network's sums."""

    axes: dict[str, int]  # the channel axis of each tensor
    divided: list[_ScaledConstant] = field(default_factory=list)
    multiplied: list[_ScaledConstant] = field(default_factory=list)


def equalise(request: Request, frames: Frames) -> Equalised | None:
    """Return the request's model at its size with even channels, or None if nothing can be evened out."""
    graph = request.network.at(request.shapes)
    groups = _scaling_groups(graph)
    if not groups:
        return None
    network = float_network(request)
    if network.own_grids:  # a QDQ model's scales would no longer fit
        return None
    axes = {name: axis for group in groups for name, axis in group.axes.items()}
    ranges = measure_ranges(network, calibration_frames(request, frames), axes)
    peaks = [_joint_peaks([ranges[name].channel_peaks for name in group.axes]) for group in groups]

    constants = _Constants(graph)
    weight_room = _WEIGHT_ROOM if scheme_of(request.target).asymmetric else 1
    for _ in range(_SWEEPS):
        for index, group in enumerate(groups):
            factors = _factors(group, peaks[index], constants, weight_room)
            if (factors != 1).any():
                constants.scale(group.divided, 1 / factors)
                constants.scale(group.multiplied, factors)
                peaks[index] = peaks[index] / factors
    return constants.written_into(pinned(request.network.model, graph), frozenset(axes))


def _joint_peaks(peaks: list[Array]) -> Array:
    return np.asarray(np.max([_relative(each) for each in peaks], axis=0))


def _relative(peaks: Array) -> Array:
    return np.asarray(np.maximum(peaks / (peaks.max() or 1), _QUIETEST))


def _factors(group: _ScalingGroup, peaks: Array, constants: "_Constants", weight_room: float) -> Array:
    """Share each channel's unevenness equally between those that write it and those that read it."""
    written = _relative(peaks)
    for operand in group.divided:
        if operand.is_weights:
            written = np.maximum(written, _relative(constants.peaks(operand)) / weight_room)
    read = _joint_peaks([constants.peaks(operand) for operand in group.multiplied])
    exponents = np.log2(written / read) / 2
    factors = np.asarray(np.exp2(np.rint(exponents - np.median(exponents))), np.float32)
    is_worthwhile = _noise(written, read) >= _LEAST_GAIN * _noise(written / factors, read * factors)
    return factors if is_worthwhile else np.ones_like(factors)


def _noise(written: Array, read: Array) -> float:
    """Estimate the noise in the readers' results: each side's step follows its loudest channel, and meets the other."""
    return float(written.max() ** 2 * np.square(read).sum() + read.max() ** 2 * np.square(written).sum())


class _Constants:
    """The operands' values as they change. Nodes that share a constant each get their own copy."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._changed: dict[tuple[Node, int], Array] = {}

    def peaks(self, operand: _ScaledConstant) -> Array:
        """Return the largest magnitude among each channel's values."""
        return channel_peaks(self._values(operand), operand.node, operand.axis)

    def scale(self, operands: list[_ScaledConstant], factors: Array) -> None:
        for operand in operands:
            values = self._values(operand)
            spread = spread_over(factors, operand.node, operand.axis, values.shape)
            self._changed[operand.node, operand.index] = values * spread

    def written_into(self, model: Model, tensors: frozenset[str]) -> Equalised | None:
        if not self._changed:
            return None
        readers = Counter(name for node in model.nodes for name in node.inputs)
        constants = dict(model.constants)
        inputs = {node.name: list(node.inputs) for node in model.nodes}
        sources: list[str] = []
        for (node, index), values in self._changed.items():
            name = node.inputs[index]
            if readers[name] > 1 or name not in constants:
                name = f"{node.name}/equalised_{index}"
            constants[name] = constant_of(values)
            inputs[node.name][index] = name
            sources += node.sources
        nodes = tuple(replace(node, inputs=tuple(inputs[node.name])) for node in model.nodes)
        return Equalised(replace(model, nodes=nodes, constants=constants), tuple(dict.fromkeys(sources)), tensors)

    def _values(self, operand: _ScaledConstant) -> Array:
        node, index = operand.node, operand.index
        if (node, index) in self._changed:
            return self._changed[node, index]
        return self._graph.tensors[node.inputs[index]].load()


def _scaling_groups(graph: Graph) -> list[_ScalingGroup]:
    """Return the groups that products read, in the graph's order."""
    groups = []
    seen: set[str] = set()
    for node in graph.nodes:
        if node.op in PRODUCT_OPS and node.inputs[0] not in seen:
            group = _ScalingGroup({node.inputs[0]: channel_axis_of(node)})
            if _grow(graph, group, node.inputs[0]):
                groups.append(group)
            seen.update(group.axes)
    return groups


def _grow(graph: Graph, group: _ScalingGroup, first: str) -> bool:
    """Add all that must be scaled with the first tensor. Return False if some node does not allow it."""
    pending = [first]
    while pending:
        name = pending.pop()
        axis = group.axes[name]
        writer = graph.producers.get(name)
        if writer is None or name in graph.outputs or graph.tensors[name].dtype != "float32":
            return False
        neighbours: list[tuple[str, int | None]] = []
        for node in (writer, *graph.consumers.get(name, ())):
            if _passes_factors(graph, node, name, axis):
                others = (*graph.variable_inputs(node), node.outputs[0])
                neighbours += [(other, _axis_in(graph, other, name, axis)) for other in others]
                if node is writer and node.op == "Add":
                    group.divided += _channel_constants(graph, node, axis)
            elif operands := (_written if node is writer else _read)(graph, node, name, axis):
                (group.divided if node is writer else group.multiplied).extend(operands)
            else:
                return False
        for other, other_axis in neighbours:
            if other_axis is None:
                return False
            if other not in group.axes:
                group.axes[other] = other_axis
                pending.append(other)
    return True


def _is_axis(graph: Graph, name: str, axis: int, wanted: int) -> bool:
    rank = len(graph.tensors[name].shape)
    return rank > 1 and axis % rank == wanted % rank


def _axis_in(graph: Graph, other: str, name: str, axis: int) -> int | None:
    """Return the channel axis of a tensor across a node from `name`, or None if it lacks the same channels."""
    shape, other_shape = graph.tensors[name].shape, graph.tensors[other].shape
    if len(shape) != len(other_shape):  # only a flattened pixel keeps its channels
        is_pixel = all(len(each) > 1 and prod(each[1:]) == each[1] == shape[axis] for each in (shape, other_shape))
        return 1 if is_pixel and _is_axis(graph, name, axis, 1) else None
    return axis if other_shape[axis] == shape[axis] else None


def _passes_factors(graph: Graph, node: Node, name: str, axis: int) -> bool:
    """Tell whether scaling the channels of the node's inputs scales those of its result alike."""
    variables = graph.variable_inputs(node)
    if node.op == "Add":
        return len(variables) == 2 or bool(_channel_constants(graph, node, axis))
    if variables != [node.inputs[0]] or any(node.outputs[1:]):
        return False
    if node.op in ("Flatten", "Reshape"):
        return len(graph.in_shape(node)) != len(graph.out_shape(node))
    if node.op == "Pad":
        fills = [graph.tensors[each] for each in node.inputs[2:3] if each]
        keeps_channels = graph.in_shape(node)[axis] == graph.out_shape(node)[axis]
        return keeps_channels and not node.attrs.get("value") and not any(fill.load().any() for fill in fills)
    if node.op == "Resize" and node.attrs.get("extrapolation_value"):
        return False
    return node.op in _ANY_AXIS or (node.op in _PLANAR and _is_axis(graph, name, axis, 1))


def _channel_constants(graph: Graph, node: Node, axis: int) -> list[_ScaledConstant]:
    """Return the operand of an Add or a Mul that is a constant with one value for each channel."""
    shape = graph.out_shape(node)
    for index, name in enumerate(node.inputs):
        tensor = graph.tensors[name]
        if tensor.has_values and tensor.elements == shape[axis] > 1 and varies_only_along(tensor.shape, shape, axis):
            return [_ScaledConstant(node, index, axis % len(shape) - len(shape))]
    return []


def _has_weights(graph: Graph, node: Node, name: str, axis: int) -> bool:
    """Tell whether the node is a product with stored weights, whose channels lie along this axis of the tensor."""
    if node.op not in PRODUCT_OPS or node.attrs.get("transA"):
        return False
    if not _is_axis(graph, name, axis, channel_axis_of(node)):
        return False
    constants = [graph.tensors[each] for each in node.inputs[1:] if each]
    is_one_matrix = node.op != "MatMul" or len(constants[0].shape) == 2
    return is_one_matrix and all(tensor.has_values for tensor in constants)


def _written(graph: Graph, node: Node, name: str, axis: int) -> list[_ScaledConstant]:
    """Return the operands that scale the channels of the node's result, or none if it has no such operands."""
    if node.op == "Mul":
        return _channel_constants(graph, node, axis)
    present = [index for index in (1, 2) if index < len(node.inputs) and node.inputs[index]]
    vectors = [index for index in present if _is_vector(graph, node.inputs[index], graph.tensors[name].shape[axis])]
    norm_axis = {"BatchNormalization": 1, "LayerNormalization": -1}.get(node.op)
    if norm_axis and _is_axis(graph, name, axis, norm_axis) and vectors == present:
        return [_ScaledConstant(node, index, 0) for index in vectors]
    if _has_weights(graph, node, name, axis) and vectors == present[1:]:
        weights = _ScaledConstant(node, 1, output_axis_of_weights(node), is_weights=True)
        return [weights, *(_ScaledConstant(node, index, 0) for index in vectors)]
    return []


def _is_vector(graph: Graph, name: str, channels: int) -> bool:
    return graph.tensors[name].has_values and graph.tensors[name].shape == (channels,)


def _read(graph: Graph, node: Node, name: str, axis: int) -> list[_ScaledConstant]:
    """Return the operand that can undo a factor in each channel of the node's input, or none."""
    return [_ScaledConstant(node, 1, input_axis_of_weights(node))] if _has_weights(graph, node, name, axis) else []
