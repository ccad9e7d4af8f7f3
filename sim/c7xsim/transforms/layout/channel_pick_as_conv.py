"""Choosing or reordering channels is a 1x1 convolution whose weights are 0 and 1."""

from c7xsim.graph.weights import derived
from c7xsim.transforms.channel_picks import PICK_FINDINGS, pick_giving, selection_matrix
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("Reshape", "Slice", "Split", "Gather", "Pad")
def _sites(patch: Patch) -> Site | None:
    results = {}
    for name in patch.node.outputs:
        pick = pick_giving(patch.graph, name)
        if pick is None:
            return None
        patch.cover(*pick.nodes)
        width = patch.shape(pick.source)[1]
        shape = (len(pick.channels), width, 1, 1)
        weights = derived(shape, "float32", selection_matrix, channels=pick.channels, width=width)
        results[name] = Convolution(weights).add_to(patch, pick.source)
    return patch.site_of(results)


REWRITE = Rewrite(
    id="channel-pick-as-conv",
    description="Replace each channel shuffle or choice of channels with a 1x1 convolution",
    matches="A channel shuffle, or a Slice, Split, Gather or Pad of channels, such as one that turns RGB into BGR.",
    ensures="A 1x1 convolution with fixed weights. It needs none of the file's.",
    keeps_result=True,
    cures=PICK_FINDINGS,
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_pad_above_height_axis_to_height_axis", on_by_default=True, takes=is_a("Pad")),),
)
