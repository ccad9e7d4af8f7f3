"""Squeeze-and-excite has few weights, but reads the whole feature map twice and writes it once."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_SQUEEZES = ("GlobalAveragePool", "ReduceMean", "AveragePool")
_MOST_NODES = 16


@at_each("Mul")
def _sites(patch: Patch) -> Site | None:
    for features, gate in (patch.node.inputs, patch.node.inputs[::-1]):
        if len(patch.out_shape) != 4 or patch.shape(gate)[2:] != (1, 1) or patch.shape(features)[2:] == (1, 1):
            continue
        nodes = _branch_from(patch.graph, features, gate)
        if nodes:
            patch.cover(*nodes)
            return patch.site(features)
    return None


def _branch_from(graph: Graph, features: str, gate: str) -> list[Node]:
    """The few nodes that compute the gate from the features' means and nothing else; or none."""
    nodes: list[Node] = []
    pending = [gate]
    while pending:
        node = graph.producers.get(pending.pop())
        if node is None or len(nodes) > _MOST_NODES:
            return []
        if node in nodes:
            continue
        nodes.append(node)
        if node.op not in _SQUEEZES:
            pending += graph.variable_inputs(node)
        elif node.inputs[0] != features:
            return []
    return nodes


REWRITE = Rewrite(
    id="no-squeeze-excite",
    description="Remove each squeeze-and-excite block",
    matches="A feature map multiplied by a gate for each channel that is computed from its own means.",
    ensures="The feature map goes on as it is.",
    keeps_result=False,
    cures=("global-pool-plane",),
    may_be_faster=True,
    sites=_sites,
)
