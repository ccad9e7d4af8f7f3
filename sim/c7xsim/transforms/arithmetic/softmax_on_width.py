"""Every release that runs Softmax on more than one row runs it along the width."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.arithmetic.softmaxes import softmax_axes
from c7xsim.transforms.axes import along_width
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Softmax")
def _sites(patch: Patch) -> Site | None:
    axes = softmax_axes(patch.operation)
    if axes[0] == len(patch.in_shape) - 1:
        return None
    return patch.site(along_width(patch, patch.source, axes, lambda rows: patch.add("Softmax", rows, axis=-1)))


def _is_on_height(graph: Graph, node: Node) -> bool:
    return Operation.of(graph, node).axis(-1) == len(graph.in_shape(node)) - 2


def _is_on_outer_axis(graph: Graph, node: Node) -> bool:
    return not _is_on_height(graph, node)


REWRITE = Rewrite(
    id="softmax-on-width",
    description="Run each Softmax along the width",
    matches="A Softmax along any other axis, or over several as below opset 13.",
    ensures="One along the last axis, between Transposes, or between Reshapes if its axes were the last.",
    keeps_result=True,
    cures=("softmax-axis",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("convert_softmax_axis_channel_to_width", on_by_default=True, takes=_is_on_outer_axis),
        TiRule("convert_softmax_axis_height_to_width", on_by_default=False, takes=_is_on_height),
    ),
)
