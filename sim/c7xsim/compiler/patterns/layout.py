"""Runs of nodes that only move data."""

from collections.abc import Sequence

from c7xsim.compiler.patterns.matching import Match, following, fuse
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation, slices

_SWAP_OF_CHANNEL_GROUPS = [0, 2, 1, 3, 4]


def shuffle(graph: Graph, split: Node) -> Match | None:
    """Reshape, Transpose and Reshape that interleave groups of channels."""
    chain = following(graph, split, "Transpose", "Reshape")
    source = graph.in_shape(split)
    if not chain or len(source) != 4:
        return None
    _, swap, merge = chain
    keeps_planes = graph.out_shape(split)[3:] == source[2:] and graph.out_shape(merge) == source
    if not keeps_planes or permutation(Operation.of(graph, swap)) != _SWAP_OF_CHANNEL_GROUPS:
        return None
    return fuse(chain, "Shuffle", split.inputs[:1])


def unmoved_transpose(graph: Graph, transpose: Node) -> Match | None:
    """A change of layout that a reader added, on a tensor whose bytes are the same either way."""
    shape = graph.in_shape(transpose)
    long_axes = [axis for axis in permutation(Operation.of(graph, transpose)) if shape[axis] > 1]
    if not transpose.attrs.get("layout_only") or long_axes != sorted(long_axes):
        return None
    return fuse([transpose], "Reshape", transpose.inputs, layout_only=True)


def patch_merge(graph: Graph, concat: Node) -> Match | None:
    """Swin's: every second row and column, four ways, joined along the last axis."""
    if len(concat.inputs) != 4 or Operation.of(graph, concat).axis(1) != len(graph.out_shape(concat)) - 1:
        return None
    seconds = _halving_slices(graph, concat.inputs)
    firsts = _halving_slices(graph, [node.inputs[0] for node in seconds])
    sources = {node.inputs[0] for node in firsts}
    if len(sources) != 1:
        return None
    return fuse([*dict.fromkeys(firsts + seconds), concat], "PatchMerge", list(sources), concat)


def _halving_slices(graph: Graph, tensors: Sequence[str]) -> list[Node]:
    """The nodes that make the tensors, if each is a Slice of step 2; else nothing."""
    nodes = []
    for name in tensors:
        node = graph.producers.get(name)
        if node is None or node.op != "Slice":
            return []
        if any(part.step != 2 for part in slices(Operation.of(graph, node)).values()):
            return []
        nodes.append(node)
    return nodes
