"""Pass: turn the runs of nodes that TIDL recognises into one node each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation, ShapeError
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.graph.shapes.registry import MALFORMED
from c7xsim.graph.shapes.windows import window_of

Match = tuple[Sequence[Node], Node] | None  # the nodes found, and what replaces them
_BEFORE_DETECTION = ("Reshape", "Flatten", "Transpose", "Concat", "Softmax", "Sigmoid", "Squeeze", "DequantizeLinear")


def fuse_patterns(graph: Graph) -> Graph:
    position = {node: index for index, node in enumerate(graph.nodes)}
    becomes: dict[Node, Node | None] = {}
    # Detection goes first, since it takes in nodes that other patterns would claim.
    for node in sorted(graph.nodes, key=lambda node: node.op != "Detection"):
        try:
            match = _MATCHERS[node.op](graph, node) if node.op in _MATCHERS and node not in becomes else None
        except (ShapeError, *MALFORMED):  # a parameter that is not valid, or only known at run time
            match = None
        if match and _is_closed(graph, *match) and not any(member in becomes for member in match[0]):
            becomes.update(dict.fromkeys(match[0]))
            becomes[max(match[0], key=position.__getitem__)] = match[1]
    return replace(graph, nodes=tuple(kept for node in graph.nodes if (kept := becomes.get(node, node))))


def _is_closed(graph: Graph, members: Sequence[Node], result: Node) -> bool:
    """Nothing outside the pattern needs a tensor inside it."""
    inner = [name for member in members for name in member.outputs if name and name not in result.outputs]
    inside = set(members)
    return all(name not in graph.outputs and inside.issuperset(graph.consumers.get(name, ())) for name in inner)


def _merged(members: Sequence[Node], op: str, inputs: Sequence[str], named: Node | None = None, **attrs: Any) -> Match:
    sources = tuple(dict.fromkeys(name for member in members for name in member.sources))
    absorbed = tuple(name for member in members for name in member.absorbed)
    named = named or members[0]
    return members, Node(named.name, op, tuple(inputs), members[-1].outputs, attrs, sources, named.file_op, absorbed)


def _following(graph: Graph, node: Node, *ops: str) -> list[Node]:
    """The node and those after it, if they are exactly these operators in a line; else nothing."""
    chain = [node]
    for choices in ops:
        after = graph.only_consumer(chain[-1].outputs[0])
        if after is None or after.op not in choices.split("|"):
            return []
        chain.append(after)
    return chain


def _shuffle(graph: Graph, node: Node) -> Match:
    chain = _following(graph, node, "Transpose", "Reshape")
    source = graph.in_shape(node)
    if chain and len(source) == 4 and graph.out_shape(chain[2]) == source and graph.out_shape(node)[3:] == source[2:]:
        is_swap = permutation(Operation.of(graph, chain[1])) == [0, 2, 1, 3, 4]
        return _merged(chain, "Shuffle", node.inputs[:1]) if is_swap else None
    return None


def _silu(graph: Graph, node: Node) -> Match:
    chain = _following(graph, node, "Mul")
    return _merged(chain, "SiLU", node.inputs) if chain and node.inputs[0] in chain[1].inputs else None


def _gelu(graph: Graph, erf: Node) -> Match:
    """x / 2 * (1 + erf(x / sqrt 2)), with the halving wherever the exporter put it."""
    scale, chain = graph.producers.get(erf.inputs[0]), _following(graph, erf, "Add", "Mul")
    if not chain or scale is None or scale.op not in ("Div", "Mul") or len(graph.variable_inputs(scale)) != 1:
        return None
    (x,) = graph.variable_inputs(scale)
    other = [name for name in graph.variable_inputs(chain[2]) if name != chain[1].outputs[0]]
    halved = graph.producers.get(other[0]) if other and other != [x] else None
    if halved:
        members = [scale, halved, *chain] if halved.op == "Mul" and graph.variable_inputs(halved) == [x] else []
    else:
        members = [scale, *longer] if (longer := _following(graph, erf, "Add", "Mul", "Mul")) else []
    outside = {name for member in members for name in graph.variable_inputs(member)}
    outside -= {member.outputs[0] for member in members}
    return _merged(members, "GeluPattern", [x], erf) if outside == {x} else None


def _mean(graph: Graph, node: Node) -> Match:
    axes, rank = reduced_axes(Operation.of(graph, node)), len(graph.in_shape(node))
    centre = graph.only_consumer(node.outputs[0])
    if centre and centre.op == "Sub" and centre.inputs[0] == node.inputs[0]:
        for square in graph.consumers.get(centre.outputs[0], ()):
            chain = _following(graph, square, "ReduceMean", "Add", "Sqrt", "Div") if square.op in ("Pow", "Mul") else []
            if chain and chain[-1].inputs[0] == centre.outputs[0]:
                return _merged([node, centre, *chain], "LayerNormPattern", node.inputs[:1], axis=min(axes, default=0))
    return _merged([node], "GlobalAveragePool", node.inputs[:1]) if rank == 4 and axes == [2, 3] else None


def _whole_plane_pool(graph: Graph, node: Node) -> Match:
    window = window_of(Operation.of(graph, node))
    whole = window.kernel == graph.in_shape(node)[2:] and not any(window.pads)
    return _merged([node], "GlobalAveragePool", node.inputs) if whole else None


def _padded_window(graph: Graph, pad: Node) -> Match:
    chain, operation = _following(graph, pad, "Conv|MaxPool|AveragePool"), Operation.of(graph, pad)
    added = padding(operation)
    if not chain or chain[1].inputs[0] != pad.outputs[0] or operation.attr("mode", "constant") != "constant":
        return None
    if len(added) != 4 or any(added[0] + added[1]) or min(added[2] + added[3]) < 0:
        return None
    extra = (added[2][0], added[3][0], added[2][1], added[3][1])
    pads = [own + more for own, more in zip(window_of(Operation.of(graph, chain[1])).pads, extra, strict=True)]
    attrs = {**chain[1].attrs, "pads": pads, "auto_pad": ""}
    return _merged(chain, chain[1].op, (pad.inputs[0], *chain[1].inputs[1:]), chain[1], **attrs)


def _unmoved_transpose(graph: Graph, node: Node) -> Match:
    """A change of layout that a reader added, on a tensor whose bytes are the same either way."""
    moved = [axis for axis in permutation(Operation.of(graph, node)) if graph.in_shape(node)[axis] > 1]
    same = node.attrs.get("layout_only") and moved == sorted(moved)
    return _merged([node], "Reshape", node.inputs, layout_only=True) if same else None


def _patch_merge(graph: Graph, concat: Node) -> Match:
    """Swin's: every second row and column, four ways, joined along the last axis."""
    inner = [graph.producers.get(name) for name in concat.inputs]
    if len(inner) != 4 or Operation.of(graph, concat).axis(1) != len(graph.out_shape(concat)) - 1:
        return None
    outer = [graph.producers.get(node.inputs[0]) if node else None for node in inner]
    members = list(dict.fromkeys(node for node in (*outer, *inner) if node and node.op == "Slice"))
    if not set(members).issuperset([*inner, *outer]) or len({node.inputs[0] for node in outer if node}) != 1:
        return None
    strided = all(part.step == 2 for node in members for part in slices(Operation.of(graph, node)).values())
    return _merged([*members, concat], "PatchMerge", members[0].inputs[:1], concat) if strided else None


def _detection(graph: Graph, node: Node) -> Match:
    """A detection layer in the model itself reads the head convolutions, through whatever reshapes them."""
    members, heads, pending = [], [], graph.variable_inputs(node)
    while pending and node.attrs.get("through_reshapes"):
        name = pending.pop()
        producer = graph.producers.get(name)
        if producer and producer.op in _BEFORE_DETECTION and graph.only_consumer(name) and producer not in members:
            members.append(producer)
            pending += graph.variable_inputs(producer)
        else:
            heads.append(name)
    return _merged([*members, node], "Detection", heads[::-1], node, **node.attrs) if members else None


_MATCHERS: dict[str, Callable[[Graph, Node], Match]] = {
    "Reshape": _shuffle,
    "Sigmoid": _silu,
    "Erf": _gelu,
    "ReduceMean": _mean,
    "AveragePool": _whole_plane_pool,
    "Pad": _padded_window,
    "Transpose": _unmoved_transpose,
    "Concat": _patch_merge,
    "Detection": _detection,
}
