"""A convolution can take its input channels in any order, and skip some, if its weights are laid out to match."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Array
from c7xsim.graph.weights import derived
from c7xsim.transforms.channel_picks import PICK_FINDINGS, pick_giving, selection_matrix
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    convolution = Convolution.of(patch.graph, patch.node)
    pick = pick_giving(patch.graph, patch.source)
    if pick is None or convolution.is_depthwise:
        return None
    patch.cover(*pick.nodes)
    dense = convolution.regrouped(1)
    width = patch.shape(pick.source)[1]
    shape = (dense.out_channels, width, *dense.kernel)
    weights = derived(shape, "float32", _over_source, dense.weights, channels=pick.channels, width=width)
    return patch.site(replace(dense, weights=weights).add_to(patch, pick.source))


def _over_source(weights: Array, channels: list[int], width: int) -> Array:
    by_channel_last = np.moveaxis(weights, 1, -1) @ selection_matrix(channels, width)
    return np.moveaxis(by_channel_last, -1, 1)


REWRITE = Rewrite(
    id="channel-pick-into-conv",
    description="Fold each channel shuffle or choice of channels into the convolution after it",
    matches="A channel shuffle, or a Slice, Split, Gather or Pad of channels, read by a convolution that is not "
    "depthwise.",
    ensures="A convolution without groups that reads the original channels.",
    keeps_result=True,
    cures=PICK_FINDINGS,
    may_be_faster=True,
    sites=_sites,
)
