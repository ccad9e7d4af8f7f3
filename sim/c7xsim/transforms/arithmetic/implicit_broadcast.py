"""An element-wise node broadcasts by itself, so an Expand before it, as from PyTorch's `expand_as`, is wasted."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Add", "Sub", "Mul", "Div")
def _sites(patch: Patch) -> Site | None:
    for index, name in enumerate(patch.node.inputs):
        before = patch.graph.producers.get(name)
        if before and _only_broadcasts(patch.graph, before):
            patch.cover(before)
            operands = list(patch.node.inputs)
            operands[index] = before.inputs[0]
            return patch.site(patch.repeat(patch.node, *operands))
    return None


def _only_broadcasts(graph: Graph, node: Node) -> bool:
    """A Tile does if every axis that it changes had a length of 1, and a Resize if the plane was one pixel."""
    if node.op == "Tile":
        sides = zip(graph.in_shape(node), graph.out_shape(node), strict=True)
        return all(before in (1, after) for before, after in sides)
    if node.op == "Resize":
        return all(sampling.before == 1 for sampling in samplings_of(graph, node))
    return node.op == "Expand"


REWRITE = Rewrite(
    id="implicit-broadcast",
    description="Drop each Expand that only feeds an element-wise node",
    matches="An Add, Sub, Mul or Div of an Expand, or of a Tile or Resize that only stretches axes of 1.",
    ensures="The node reads the small tensor, and broadcasts it.",
    keeps_result=True,
    cures=("operator-too-new", "resize-scale", "resize-unequal", "resize-sampling"),
    may_be_faster=True,
    sites=_sites,
)
