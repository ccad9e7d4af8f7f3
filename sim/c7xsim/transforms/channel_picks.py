"""Nodes that only choose, reorder or add empty channels."""

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.transforms.axes import reshaped_transpose

ZEROS = -1  # in place of a channel's number
PICK_FINDINGS = ("field-high-resolution", "slice-step", "slice-bounds", "gather-rows", "pad-mode", "operator-too-new")


class ChannelPick(Struct, frozen=True):
    source: str
    channels: list[int]  # of the source, for each channel of the result
    nodes: tuple[Node, ...]


def pick_giving(graph: Graph, name: str) -> ChannelPick | None:
    """The channel shuffle, Slice, Split, Gather or Pad that gives this tensor of four axes."""
    node = graph.producers.get(name)
    if node is None or len(graph.tensors[name].shape) != 4 or graph.variable_inputs(node) != list(node.inputs[:1]):
        return None
    if node.op == "Reshape":
        return _shuffle(graph, node)
    channels = channels_taken(graph, node, name)
    return None if channels is None else ChannelPick(node.inputs[0], channels, (node,))


def channels_taken(graph: Graph, node: Node, output: str) -> list[int] | None:
    """Which of its input's channels a node puts in this output, if it does nothing else."""
    operation = Operation.of(graph, node)
    before, after = operation.shape(), graph.tensors[output].shape
    if len(before) != 4 or (before[0], *before[2:]) != (after[0], *after[2:]):
        return None
    channels = list(range(before[1]))
    if node.op == "Split" and operation.axis(0) == 1:
        start = sum(graph.tensors[name].shape[1] for name in node.outputs[: node.outputs.index(output)])
        return channels[start : start + after[1]]
    if node.op == "Slice":
        taken = slices(operation)
        if all(part.step > 0 for axis, part in taken.items() if axis != 1):
            return channels[taken.get(1, slice(None))]
    if node.op == "Gather" and operation.axis(0) == 1:
        return [channels[index] for index in operation.required_ints("indices", 1)]
    if node.op == "Pad":
        return _padded(operation, channels)
    return None


def selection_matrix(channels: list[int], width: int) -> Array:
    """A row for each picked channel, with a 1 in the column of the source's channel."""
    return np.equal.outer(channels, np.arange(width)).astype(np.float32)


def _padded(operation: Operation, channels: list[int]) -> list[int] | None:
    if operation.attr("mode", "constant") != "constant" or any(operation.numbers("value", 2) or ()):
        return None
    batch, (before, after), rows, columns = padding(operation)
    if any(batch + rows + columns) or min(before, after) < 0:
        return None
    return [ZEROS] * before + channels + [ZEROS] * after


def _shuffle(graph: Graph, merge: Node) -> ChannelPick | None:
    """Reshape the channels into groups, swap the two axes, and reshape back."""
    nodes = reshaped_transpose(graph, merge)
    if nodes is None or graph.in_shape(nodes[0]) != graph.out_shape(merge):
        return None
    divide, swap, _ = nodes
    batch, width = graph.in_shape(divide)[:2]
    grouped = graph.out_shape(divide)
    if len(grouped) < 4 or grouped[0] != batch or grouped[1] * grouped[2] != width:
        return None
    if permutation(Operation.of(graph, swap)) != [0, 2, 1, *range(3, len(grouped))]:
        return None
    channels = np.arange(width).reshape(grouped[1:3]).T.reshape(-1).tolist()
    return ChannelPick(divide.inputs[0], channels, nodes)
