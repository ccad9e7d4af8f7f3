"""Recognise nodes that only select channels, or move blocks of pixels into channels."""

from itertools import product

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.transforms.axes import reshaped_transpose

ZEROS = -1  # stands for a channel's number where the result has a channel of zeros
_CHANNEL, _ROW, _COLUMN = 1, 3, 5  # the axes of a tensor reshaped to batch, channels, height, row, width, column


class Origin(Struct, frozen=True):
    """The input channel, and the pixel within each block, that one output channel copies."""

    channel: int
    row: int = 0
    column: int = 0


class Selection(Struct, frozen=True):
    """Nodes that copy each output channel from one input channel, at one pixel of every block.

    A channel shuffle, and a Slice, Split, Gather or Pad of channels, have blocks of one pixel.
    """

    source: str
    block: int  # pixels a side
    origins: list[Origin]  # one for each output channel
    nodes: tuple[Node, ...]


def channel_selection(graph: Graph, name: str) -> Selection | None:
    """Return the channel shuffle, Slice, Split, Gather or Pad that produces this tensor of four axes."""
    node = graph.producers.get(name)
    if node is None or len(graph.tensors[name].shape) != 4 or graph.variable_inputs(node) != list(node.inputs[:1]):
        return None
    if node.op == "Reshape":
        return _shuffle(graph, node)
    channels = channels_taken(graph, node, name)
    return None if channels is None else Selection(node.inputs[0], 1, list(map(Origin, channels)), (node,))


def block_selection(graph: Graph, name: str) -> Selection | None:
    """Return the SpaceToDepth, Focus stem or pixel unshuffle that produces this tensor."""
    node = graph.producers.get(name)
    if node is None or len(graph.out_shape(node)) != 4:
        return None
    if node.op == "SpaceToDepth":
        block = node.attrs["blocksize"]
        origins = _origins(graph.in_shape(node)[1], block, [_ROW, _COLUMN, _CHANNEL])
        return Selection(node.inputs[0], block, origins, (node,))
    return _focus(graph, node) if node.op == "Concat" else _unshuffle(graph, node)


def channels_taken(graph: Graph, node: Node, output: str) -> list[int] | None:
    """Return the input channels that a node copies to this output, or None if it does anything else."""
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


def _padded(operation: Operation, channels: list[int]) -> list[int] | None:
    if operation.attr("mode", "constant") != "constant" or any(operation.numbers("value", 2) or ()):
        return None
    batch, (before, after), rows, columns = padding(operation)
    if any(batch + rows + columns) or min(before, after) < 0:
        return None
    return [ZEROS] * before + channels + [ZEROS] * after


def _shuffle(graph: Graph, merge: Node) -> Selection | None:
    """Recognise a channel shuffle, which reshapes the channels into groups, swaps the two axes, and reshapes back."""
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
    return Selection(divide.inputs[0], 1, list(map(Origin, channels)), nodes)


def _origins(channels: int, block: int, order: list[int]) -> list[Origin]:
    """List the origin of each output channel. `order` gives the axes that the channels count through, slowest first."""
    lengths = {_CHANNEL: channels, _ROW: block, _COLUMN: block}
    origins = []
    for indices in product(*(range(lengths[axis]) for axis in order)):
        index_along = dict(zip(order, indices, strict=True))
        origins.append(Origin(index_along[_CHANNEL], index_along[_ROW], index_along[_COLUMN]))
    return origins


def _unshuffle(graph: Graph, last: Node) -> Selection | None:
    nodes = reshaped_transpose(graph, last)
    if nodes is None or len(graph.in_shape(nodes[0])) != 4 or len(graph.out_shape(nodes[0])) != 6:
        return None
    batch, channels, height, block, width, other_block = graph.out_shape(nodes[0])
    order = permutation(Operation.of(graph, nodes[1]))
    if block != other_block or graph.in_shape(nodes[0]) != (batch, channels, height * block, width * block):
        return None
    if [order[0], *order[4:]] != [0, 2, 4] or graph.out_shape(last) != (batch, channels * block**2, height, width):
        return None
    return Selection(nodes[0].inputs[0], block, _origins(channels, block, order[1:4]), nodes)


def _focus(graph: Graph, concat: Node) -> Selection | None:
    """Recognise a Focus stem, whose Slices each take one pixel of every block and are joined along the channels."""
    if Operation.of(graph, concat).axis(1) != 1:
        return None
    sources = set()
    blocks = set()
    origins = []
    nodes = {concat: None}
    for name in concat.inputs:
        source, chain = _strided_slice_chain(graph, name)
        if not chain:
            return None
        frames, channels, rows, columns = _ranges_taken(graph, chain)
        shape = graph.tensors[source].shape
        block = rows.step
        is_tiling = columns.step == block and (len(rows) * block, len(columns) * block) == shape[2:]
        if not is_tiling or frames != range(shape[0]):
            return None
        sources.add(source)
        blocks.add(block)
        origins += [Origin(channel, rows.start, columns.start) for channel in channels]
        nodes.update(dict.fromkeys(chain))
    if len(sources) > 1 or len(blocks) > 1:
        return None
    return Selection(sources.pop(), blocks.pop(), origins, tuple(nodes))


def _strided_slice_chain(graph: Graph, name: str) -> tuple[str, list[Node]]:
    """Return the tensor that a chain of strided Slices starts from, and the Slices in their order."""
    chain: list[Node] = []
    while name in graph.producers and graph.producers[name].op == "Slice":
        node = graph.producers[name]
        if max(part.step for part in slices(Operation.of(graph, node)).values()) < 2:
            break
        chain.insert(0, node)
        name = node.inputs[0]
    return name, chain


def _ranges_taken(graph: Graph, chain: list[Node]) -> list[range]:
    """Return the indices that a chain of Slices takes along each axis."""
    taken = [range(side) for side in graph.in_shape(chain[0])]
    for node in chain:
        for axis, part in slices(Operation.of(graph, node)).items():
            taken[axis] = taken[axis][part]
    return taken
