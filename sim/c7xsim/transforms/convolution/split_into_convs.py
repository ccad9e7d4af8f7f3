"""TIDL copies each piece of a Split, where a convolution for each piece would write it in its place."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.channel_picks import channels_taken
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    convolution = Convolution.of(graph, patch.node)
    activation = activation_after(graph, patch.node.outputs[0])
    cuts = graph.consumers.get(activation.result, [])
    if convolution.groups > 1 or activation.result in graph.outputs or not cuts:
        return None
    if not all(_cuts_channels(graph, cut) for cut in cuts):
        return None

    results = {}
    for cut in cuts:
        patch.cover(cut)
        for piece in cut.outputs:
            channels = channels_taken(graph, cut, piece)
            if channels:
                part = convolution.giving(channels).add_to(patch, patch.source)
                results[piece] = activation.add_to(patch, part)
    return patch.site_of(results)


def _cuts_channels(graph: Graph, node: Node) -> bool:
    if node.op not in ("Split", "Slice"):
        return False
    return channels_taken(graph, node, node.outputs[0]) is not None


REWRITE = Rewrite(
    id="split-into-convs",
    description="Fold each Split or Slice of channels into the convolution before it",
    matches="A convolution without groups, and its activation, whose result is only cut along the channels.",
    ensures="A convolution and an activation for each piece, and no cut.",
    keeps_result=True,
    cures=("slice-bounds", "slice-step"),
    may_be_faster=True,
    sites=_sites,
)
