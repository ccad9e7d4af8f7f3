"""What a Slice takes."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import slices
from c7xsim.transforms.patch import Patch


def cuts_of(patch: Patch) -> dict[int, range]:
    """The places that the Slice takes, for each axis that it does not leave whole."""
    cuts = {}
    for axis, part in slices(patch.operation).items():
        whole = range(patch.in_shape[axis])
        if whole[part] != whole:
            cuts[axis] = whole[part]
    return cuts


def has_a_step(graph: Graph, node: Node) -> bool:
    """Of a Slice."""
    return any(part.step != 1 for part in slices(Operation.of(graph, node)).values())
