"""Old exporters write DepthToSpace as a Transpose of six axes."""

from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.transforms.axes import reshaped_transpose
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.depth import DEPTH_TO_SPACE_ORDERS, OPSET_WITH_CRD, divided_channels
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Reshape")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    nodes = reshaped_transpose(graph, patch.node)
    if nodes is None or len(graph.in_shape(nodes[0])) != 4 or len(graph.out_shape(nodes[0])) != 6:
        return None
    divide, transpose, _ = nodes
    block = graph.out_shape(divide)[2]
    for mode, order in DEPTH_TO_SPACE_ORDERS.items():
        is_divided = graph.out_shape(divide) == divided_channels(graph.in_shape(divide), block, mode)
        if is_divided and permutation(Operation.of(graph, transpose)) == order:
            patch.cover(divide, transpose)
            return patch.site(patch.add("DepthToSpace", divide.inputs[0], blocksize=block, mode=mode), OPSET_WITH_CRD)
    return None


REWRITE = Rewrite(
    id="pixel-shuffle-operator",
    description="Write each pixel shuffle as DepthToSpace",
    matches="A Reshape to six axes, a Transpose and a Reshape that move channels into blocks of pixels.",
    ensures="One DepthToSpace, which TIDL merges into a convolution before it.",
    keeps_result=True,
    cures=("tensor-rank", "transpose-axes", "transpose-pattern", "reshape-pattern"),
    may_be_faster=True,
    sites=_sites,
)
