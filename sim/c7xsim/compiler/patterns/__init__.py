"""Pass: turn the runs of nodes that TIDL recognises into one node each."""

from collections.abc import Callable

from msgspec.structs import replace

from c7xsim.compiler.patterns import detection, formulas, layout, windows
from c7xsim.compiler.patterns.matching import Match
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import MALFORMED, ShapeError

# By the operator that a match starts from.
_MATCHERS: dict[str, Callable[[Graph, Node], Match | None]] = {
    "Reshape": layout.shuffle,
    "Sigmoid": formulas.silu,
    "Erf": formulas.gelu,
    "ReduceMean": formulas.layer_norm_or_global_pool,
    "AveragePool": windows.whole_plane_pool,
    "Pad": windows.padded_window,
    "Transpose": layout.unmoved_transpose,
    "Concat": layout.patch_merge,
    "Detection": detection.through_reshapes,
}


def fuse_patterns(graph: Graph) -> Graph:
    """Each fused node takes the place of its last member."""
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
    """Nothing outside the pattern needs a tensor inside it."""
    inside = set(match.members)
    for member in match.members:
        for name in member.outputs:
            if not name or name in match.fused.outputs:
                continue
            if name in graph.outputs or not inside.issuperset(graph.consumers.get(name, ())):
                return False
    return True
