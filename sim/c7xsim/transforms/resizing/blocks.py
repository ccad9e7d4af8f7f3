"""The ways that an export moves each block of pixels into channels."""

from itertools import product

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation, slices
from c7xsim.transforms.axes import reshaped_transpose

SPACE_TO_DEPTH_ENDS = ("SpaceToDepth", "Concat", "Reshape")  # the operators that a form of it can end in
_CHANNEL, _ROW, _COLUMN = 1, 3, 5  # of a tensor reshaped to batch, channels, height, row, width, column


class Place(Struct, frozen=True):
    """Where in a block a channel of the result comes from."""

    channel: int
    row: int
    column: int


class SpaceToDepth(Struct, frozen=True):
    source: str
    block: int
    places: list[Place]  # for each channel of the result
    nodes: tuple[Node, ...]


def space_to_depth_at(graph: Graph, node: Node) -> SpaceToDepth | None:
    """The SpaceToDepth, Focus stem or pixel unshuffle that ends in this node."""
    if node.op == "SpaceToDepth":
        block = node.attrs["blocksize"]
        places = _places(graph.in_shape(node)[1], block, [_ROW, _COLUMN, _CHANNEL])
        return SpaceToDepth(node.inputs[0], block, places, (node,))
    if len(graph.out_shape(node)) != 4:
        return None
    if node.op == "Concat":
        return _focus(graph, node)
    return _unshuffle(graph, node) if node.op == "Reshape" else None


def spread_weights(weights: Array, places: list[Place], block: int, channels: int) -> Array:
    """A convolution's weights over the moved channels, as weights over the pixels that they came from."""
    outputs, _, height, width = weights.shape
    spread = np.zeros((outputs, channels, height * block, width * block), weights.dtype)
    for index, place in enumerate(places):
        spread[:, place.channel, place.row :: block, place.column :: block] += weights[:, index]
    return spread


def _places(channels: int, block: int, order: list[int]) -> list[Place]:
    """`order` says how the result's channels count through a block, slowest first."""
    lengths = {_CHANNEL: channels, _ROW: block, _COLUMN: block}
    places = []
    for indices in product(*(range(lengths[axis]) for axis in order)):
        index_along = dict(zip(order, indices, strict=True))
        places.append(Place(index_along[_CHANNEL], index_along[_ROW], index_along[_COLUMN]))
    return places


def _unshuffle(graph: Graph, last: Node) -> SpaceToDepth | None:
    nodes = reshaped_transpose(graph, last)
    if nodes is None or len(graph.in_shape(nodes[0])) != 4 or len(graph.out_shape(nodes[0])) != 6:
        return None
    batch, channels, height, block, width, other_block = graph.out_shape(nodes[0])
    order = permutation(Operation.of(graph, nodes[1]))
    if block != other_block or graph.in_shape(nodes[0]) != (batch, channels, height * block, width * block):
        return None
    if [order[0], *order[4:]] != [0, 2, 4] or graph.out_shape(last) != (batch, channels * block**2, height, width):
        return None
    return SpaceToDepth(nodes[0].inputs[0], block, _places(channels, block, order[1:4]), nodes)


def _focus(graph: Graph, concat: Node) -> SpaceToDepth | None:
    """Slices that each take one pixel of every block, joined along the channels."""
    if Operation.of(graph, concat).axis(1) != 1:
        return None
    sources = set()
    blocks = set()
    places = []
    nodes = {concat: None}
    for name in concat.inputs:
        source, chain = _strided_slices_giving(graph, name)
        if not chain:
            return None
        frames, channels, rows, columns = _taken(graph, chain)
        shape = graph.tensors[source].shape
        block = rows.step
        is_tiling = columns.step == block and (len(rows) * block, len(columns) * block) == shape[2:]
        if not is_tiling or frames != range(shape[0]):
            return None
        sources.add(source)
        blocks.add(block)
        places += [Place(channel, rows.start, columns.start) for channel in channels]
        nodes.update(dict.fromkeys(chain))
    if len(sources) > 1 or len(blocks) > 1:
        return None
    return SpaceToDepth(sources.pop(), blocks.pop(), places, tuple(nodes))


def _strided_slices_giving(graph: Graph, name: str) -> tuple[str, list[Node]]:
    """The tensor that they start from, and the Slices in their order."""
    chain: list[Node] = []
    while name in graph.producers and graph.producers[name].op == "Slice":
        node = graph.producers[name]
        if max(part.step for part in slices(Operation.of(graph, node)).values()) < 2:
            break
        chain.insert(0, node)
        name = node.inputs[0]
    return name, chain


def _taken(graph: Graph, chain: list[Node]) -> list[range]:
    """What Slices in a row take of each axis."""
    taken = [range(side) for side in graph.in_shape(chain[0])]
    for node in chain:
        for axis, part in slices(Operation.of(graph, node)).items():
            taken[axis] = taken[axis][part]
    return taken
