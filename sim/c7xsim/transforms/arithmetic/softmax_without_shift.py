"""Softmax gives the same whatever is added to a whole row, so subtracting the row's maximum first is wasted."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.arithmetic.softmaxes import softmax_axes
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Softmax")
def _sites(patch: Patch) -> Site | None:
    difference = patch.graph.producers.get(patch.source)
    if difference is None or difference.op != "Sub":
        return None
    for scores, shift in (difference.inputs, difference.inputs[::-1]):
        nodes = _maximum_giving(patch.graph, shift)
        if not nodes or patch.shape(scores) != patch.in_shape:
            continue
        maxima = patch.graph.out_shape(nodes[0])
        if len(maxima) != len(patch.in_shape) or any(maxima[axis] > 1 for axis in softmax_axes(patch.operation)):
            continue
        patch.cover(*nodes, difference)
        if scores != difference.inputs[0]:
            scores = patch.add("Mul", scores, -1)
        return patch.site(patch.repeat(patch.node, scores))
    return None


def _maximum_giving(graph: Graph, name: str) -> list[Node]:
    """The ReduceMax, and any Expand of it, that give this tensor."""
    node = graph.producers.get(name)
    if node and node.op == "Expand":
        before = _maximum_giving(graph, node.inputs[0])
        return [*before, node] if before else []
    return [node] if node and node.op == "ReduceMax" else []


REWRITE = Rewrite(
    id="softmax-without-shift",
    description="Drop the subtraction of the maximum before each Softmax",
    matches="A Softmax of x - max(x), or of max(x) - x as in channel attention.",
    ensures="A Softmax of x, or of -x, with no ReduceMax, Expand or Sub.",
    keeps_result=True,
    cures=("field-attention-compile-hang", "operator-too-new", "reduce-axis", "sub-operand", "eltwise-broadcast"),
    may_be_faster=True,
    sites=_sites,
)
