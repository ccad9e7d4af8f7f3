"""YOLO adds a cell's position to each offset, and then multiplies by the stride: two passes over positions."""

import numpy as np

from c7xsim.graph.ir import Graph, Node, Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Mul")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    total, scale = _variable_and_constant(graph, patch.node)
    addition = graph.producers.get(total)
    if addition is None or addition.op != "Add" or graph.only_consumer(total) is None:
        return None
    source, offset = _variable_and_constant(graph, addition)
    patch.cover(addition)
    scaled_offset = derived(np.broadcast_shapes(offset.shape, scale.shape), "float32", np.multiply, offset, scale)
    return patch.site(patch.add("Add", patch.add("Mul", source, scale), scaled_offset))


def _variable_and_constant(graph: Graph, node: Node) -> tuple[str, Tensor]:
    variables = graph.variable_inputs(node)
    if len(variables) != 1:
        raise NoMatchError
    (constant,) = set(node.inputs).difference(variables)
    return variables[0], graph.tensors[constant]


REWRITE = Rewrite(
    id="scale-before-offset",
    description="Multiply offsets by their stride before the cell's position is added",
    matches="An Add of a constant, then a Mul by one, as in the decoding of YOLO's keypoints.",
    ensures="The Mul comes first, so that it can stay on the C7x when the Arm takes the positions.",
    keeps_result=True,
    cures=(),
    may_be_faster=False,
    sites=_sites,
)
