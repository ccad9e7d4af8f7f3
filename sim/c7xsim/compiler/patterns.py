"""Pass: turn each run of nodes that TIDL recognises, such as a written-out GELU, into one node."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import MALFORMED, Operation, ShapeError
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.graph.shapes.windows import window_of

_SWAP_OF_CHANNEL_GROUPS = [0, 2, 1, 3, 4]
_BEFORE_DETECTION = ("Reshape", "Flatten", "Transpose", "Concat", "Softmax", "Sigmoid", "Squeeze", "DequantizeLinear")


class Match(Struct, frozen=True):
    """Some of the graph's nodes, and the one that stands for them."""

    members: Sequence[Node]
    fused: Node


def _fuse(members: Sequence[Node], op: str, inputs: Sequence[str], named: Node | None = None, /, **attrs: Any) -> Match:
    """Return the members as one node, which takes its name from `named`, or else from the first."""
    named = named or members[0]
    sources: list[str] = []
    absorbed: list[str] = []
    for member in members:
        sources += member.sources
        absorbed += member.absorbed
    fused = Node(
        name=named.name,
        op=op,
        inputs=tuple(inputs),
        outputs=members[-1].outputs,
        attrs=attrs,
        sources=tuple(dict.fromkeys(sources)),
        file_op=named.file_op,
        absorbed=tuple(absorbed),
    )
    return Match(members, fused)


def _following(graph: Graph, node: Node, *ops: str) -> list[Node]:
    """Return the node and those after it if they are exactly these operators in a line, or else an empty list."""
    chain = [node]
    for op in ops:
        after = graph.only_consumer(chain[-1].outputs[0])
        if after is None or after.op != op:
            return []
        chain.append(after)
    return chain


def silu(graph: Graph, sigmoid: Node) -> Match | None:
    """Match x * sigmoid(x)."""
    chain = _following(graph, sigmoid, "Mul")
    if not chain or sigmoid.inputs[0] not in chain[1].inputs:
        return None
    return _fuse(chain, "SiLU", sigmoid.inputs)


def gelu(graph: Graph, erf: Node) -> Match | None:
    """Match x / 2 * (1 + erf(x / sqrt 2)), with the halving wherever the exporter put it."""
    scale = graph.producers.get(erf.inputs[0])
    chain = _following(graph, erf, "Add", "Mul")
    if not chain or scale is None or scale.op not in ("Div", "Mul") or len(graph.variable_inputs(scale)) != 1:
        return None
    (source,) = graph.variable_inputs(scale)
    _, plus_one, product = chain
    factors = [name for name in graph.variable_inputs(product) if name not in (plus_one.outputs[0], source)]
    halving = graph.producers.get(factors[0]) if factors else None
    if halving is None:
        chain = _following(graph, erf, "Add", "Mul", "Mul")
        members = [scale, *chain]
    elif halving.op == "Mul":
        members = [scale, halving, *chain]
    else:
        return None
    if not chain or _read_from_outside(graph, members) != {source}:
        return None
    return _fuse(members, "GeluPattern", [source], erf)


def _read_from_outside(graph: Graph, members: Sequence[Node]) -> set[str]:
    read: set[str] = set()
    for member in members:
        read.update(graph.variable_inputs(member))
    return read - {member.outputs[0] for member in members}


def layer_norm_or_global_pool(graph: Graph, mean: Node) -> Match | None:
    """Match a written-out layer norm that starts with this mean, or else a mean over height and width."""
    axes = reduced_axes(Operation.of(graph, mean))
    members = _layer_norm_from(graph, mean)
    if members:
        return _fuse(members, "LayerNormPattern", mean.inputs[:1], axis=min(axes, default=0))
    if len(graph.in_shape(mean)) == 4 and axes == [2, 3]:
        return _fuse([mean], "GlobalAveragePool", mean.inputs[:1])
    return None


def _layer_norm_from(graph: Graph, mean: Node) -> list[Node]:
    centre = graph.only_consumer(mean.outputs[0])
    if centre is None or centre.op != "Sub" or centre.inputs[0] != mean.inputs[0]:
        return []
    for square in graph.consumers.get(centre.outputs[0], ()):
        chain = _following(graph, square, "ReduceMean", "Add", "Sqrt", "Div")
        if square.op in ("Pow", "Mul") and chain and chain[-1].inputs[0] == centre.outputs[0]:
            return [mean, centre, *chain]
    return []


def whole_plane_pool(graph: Graph, pool: Node) -> Match | None:
    """Match an average pool whose window is its whole input."""
    window = window_of(Operation.of(graph, pool))
    if window.kernel != graph.in_shape(pool)[2:] or any(window.pads):
        return None
    return _fuse([pool], "GlobalAveragePool", pool.inputs)


def padded_window(graph: Graph, pad: Node) -> Match | None:
    """Match a Pad of height and width, with the convolution or pool that reads it."""
    reader = graph.only_consumer(pad.outputs[0])
    if reader is None or reader.op not in ("Conv", "MaxPool", "AveragePool") or reader.inputs[0] != pad.outputs[0]:
        return None
    operation = Operation.of(graph, pad)
    added = padding(operation)
    if operation.attr("mode", "constant") != "constant" or len(added) != 4:
        return None
    frames, channels, (top, bottom), (left, right) = added
    if any(frames + channels) or min(top, bottom, left, right) < 0:
        return None
    own_pads = window_of(Operation.of(graph, reader)).pads
    pads = [own + more for own, more in zip(own_pads, (top, left, bottom, right), strict=True)]
    attrs = {**reader.attrs, "pads": pads, "auto_pad": ""}
    return _fuse([pad, reader], reader.op, (pad.inputs[0], *reader.inputs[1:]), reader, **attrs)


def shuffle(graph: Graph, split: Node) -> Match | None:
    """Match a Reshape, a Transpose and a Reshape that interleave groups of channels."""
    chain = _following(graph, split, "Transpose", "Reshape")
    source = graph.in_shape(split)
    if not chain or len(source) != 4:
        return None
    _, swap, merge = chain
    keeps_planes = graph.out_shape(split)[3:] == source[2:] and graph.out_shape(merge) == source
    if not keeps_planes or permutation(Operation.of(graph, swap)) != _SWAP_OF_CHANNEL_GROUPS:
        return None
    return _fuse(chain, "Shuffle", split.inputs[:1])


def unmoved_transpose(graph: Graph, transpose: Node) -> Match | None:
    """Match a change of layout that a reader added, on a tensor whose bytes are the same either way."""
    shape = graph.in_shape(transpose)
    long_axes = [axis for axis in permutation(Operation.of(graph, transpose)) if shape[axis] > 1]
    if not transpose.attrs.get("layout_only") or long_axes != sorted(long_axes):
        return None
    return _fuse([transpose], "Reshape", transpose.inputs, layout_only=True)


def patch_merge(graph: Graph, concat: Node) -> Match | None:
    """Match Swin's patch merging: four slices of every second row and column, joined along the last axis."""
    if len(concat.inputs) != 4 or Operation.of(graph, concat).axis(1) != len(graph.out_shape(concat)) - 1:
        return None
    seconds = _halving_slices(graph, concat.inputs)
    firsts = _halving_slices(graph, [node.inputs[0] for node in seconds])
    sources = {node.inputs[0] for node in firsts}
    if len(sources) != 1:
        return None
    return _fuse([*dict.fromkeys(firsts + seconds), concat], "PatchMerge", list(sources), concat)


def _halving_slices(graph: Graph, tensors: Sequence[str]) -> list[Node]:
    """Return the nodes that write the tensors if each is a Slice of step 2, or else an empty list."""
    nodes = []
    for name in tensors:
        node = graph.producers.get(name)
        if node is None or node.op != "Slice":
            return []
        if any(part.step != 2 for part in slices(Operation.of(graph, node)).values()):
            return []
        nodes.append(node)
    return nodes


def through_reshapes(graph: Graph, detection: Node) -> Match | None:
    """Match a model's own detection layer, with the nodes that reshape the head convolutions' outputs for it."""
    if not detection.attrs.get("through_reshapes"):
        return None
    members: list[Node] = []
    heads: list[str] = []
    pending = graph.variable_inputs(detection)
    while pending:
        name = pending.pop()
        producer = graph.producers.get(name)
        if producer and producer.op in _BEFORE_DETECTION and graph.only_consumer(name) and producer not in members:
            members.append(producer)
            pending += graph.variable_inputs(producer)
        else:
            heads.insert(0, name)
    if not members:
        return None
    return _fuse([*members, detection], "Detection", heads, detection, **detection.attrs)


# By the operator that a match starts from.
_MATCHERS: dict[str, Callable[[Graph, Node], Match | None]] = {
    "Reshape": shuffle,
    "Sigmoid": silu,
    "Erf": gelu,
    "ReduceMean": layer_norm_or_global_pool,
    "AveragePool": whole_plane_pool,
    "Pad": padded_window,
    "Transpose": unmoved_transpose,
    "Concat": patch_merge,
    "Detection": through_reshapes,
}


def fuse_patterns(graph: Graph) -> Graph:
    """Fuse every pattern in the graph. A fused node takes the place of its last member."""
    position = {node: index for index, node in enumerate(graph.nodes)}
    nodes = dict(enumerate(graph.nodes))
    claimed: set[Node] = set()
    # Detection goes first, since it takes in nodes that other patterns would claim.
    for node in sorted(graph.nodes, key=lambda node: node.op != "Detection"):
        match = None if node in claimed else _match_at(graph, node)
        if match is None or not claimed.isdisjoint(match.members) or not _is_closed(graph, match):
            continue
        claimed.update(match.members)
        *earlier, last = sorted({position[member] for member in match.members})
        for index in earlier:
            del nodes[index]
        nodes[last] = match.fused
    return replace(graph, nodes=tuple(nodes.values()))


def _match_at(graph: Graph, node: Node) -> Match | None:
    if node.op not in _MATCHERS:
        return None
    try:
        return _MATCHERS[node.op](graph, node)
    except (ShapeError, *MALFORMED):  # a parameter that is not valid, or only known at run time
        return None


def _is_closed(graph: Graph, match: Match) -> bool:
    """Return whether nothing outside the pattern needs a tensor inside it."""
    inside = set(match.members)
    for member in match.members:
        for name in member.outputs:
            if not name or name in match.fused.outputs:
                continue
            if name in graph.outputs or not inside.issuperset(graph.consumers.get(name, ())):
                return False
    return True
