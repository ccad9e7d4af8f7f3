"""Every release joins channels, and any axis can be brought there."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.axes import CHANNELS, from_channels, on_channels
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Concat")
def _sites(patch: Patch) -> Site | None:
    axis = patch.operation.axis(1)
    if (len(patch.out_shape), axis) == (4, CHANNELS):
        return None
    parts = [on_channels(patch, name, axis) for name in patch.node.inputs]
    return patch.site(from_channels(patch, patch.add("Concat", *parts, axis=CHANNELS), patch.out_shape))


def _joins_outside_a_frame(graph: Graph, node: Node) -> bool:
    return Operation.of(graph, node).axis(1) < len(graph.out_shape(node)) - 3


REWRITE = Rewrite(
    id="concat-on-channels",
    description="Run each Concat along the channels",
    matches="A Concat along another axis, or of tensors that have not four axes.",
    ensures="One along the channels of four axes, between Reshapes, and Transposes unless the axis is the outermost.",
    keeps_result=True,
    cures=("concat-axis", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_concat_axis_width_to_channel", on_by_default=True, takes=_joins_outside_a_frame),),
)
