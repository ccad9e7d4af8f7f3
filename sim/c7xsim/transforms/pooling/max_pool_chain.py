"""The largest value of a large window is the largest of its parts."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import window_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import LARGEST_POOL, floored_window, is_listed, max_pool_chain, spans_of
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("MaxPool")
def _sites(patch: Patch) -> Site | None:
    window = floored_window(patch)
    height, width = window.kernel
    if height != width or is_listed(window):
        return None
    if height == 1 and max(window.strides) <= 2:  # this is what the chain would end in
        return None
    return patch.site(max_pool_chain(patch, patch.source, *spans_of(patch)))


def _ti_takes(graph: Graph, node: Node) -> bool:
    """Odd kernels at stride 1 or 2, and even ones at stride 2."""
    window = window_of(Operation.of(graph, node))
    side = window.kernel[0]
    return side > LARGEST_POOL and (window.strides == (2, 2) or (window.strides == (1, 1) and side % 2 == 1))


REWRITE = Rewrite(
    id="max-pool-chain",
    description="Replace each large MaxPool with chained 3x3 pools",
    matches="A square MaxPool above 3x3, or at strides other than 1 or 2.",
    ensures="Pools of 3x3 at most, at stride 1 or 2. A convolution with fixed weights takes an odd stride.",
    keeps_result=True,
    cures=("pool-kernel", "pool-shape"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_maxpool_to_cascaded_maxpool", on_by_default=True, takes=_ti_takes),),
)
