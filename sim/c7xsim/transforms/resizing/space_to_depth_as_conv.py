"""Moving blocks of pixels into channels is a strided convolution whose weights are 0 and 1."""

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.blocks import SPACE_TO_DEPTH_ENDS, space_to_depth_at, spread_weights
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each(*SPACE_TO_DEPTH_ENDS)
def _sites(patch: Patch) -> Site | None:
    move = space_to_depth_at(patch.graph, patch.node)
    if move is None:
        return None
    patch.cover(*move.nodes)
    block = move.block
    outputs = len(move.places)
    channels = patch.shape(move.source)[1]
    identity = derived((outputs, outputs, 1, 1), "float32", np.identity, n=outputs)
    settings = {"places": move.places, "block": block, "channels": channels}
    weights = derived((outputs, channels, block, block), "float32", spread_weights, identity, **settings)
    convolution = Convolution(weights, strides=(block, block))
    if block == 2:  # early releases take 3x3 at stride 2, but not 2x2
        convolution = convolution.squared()
    return patch.site(convolution.add_to(patch, move.source))


REWRITE = Rewrite(
    id="space-to-depth-as-conv",
    description="Replace each Focus stem or SpaceToDepth with a convolution of fixed weights",
    matches="Strided Slices joined along the channels, a SpaceToDepth, or a pixel unshuffle by Reshape and Transpose.",
    ensures="One convolution whose stride is the block: 3x3 for blocks of 2. It needs none of the file's weights.",
    keeps_result=True,
    cures=("slice-step", "slice-axis", "operator-too-new", "tensor-rank", "transpose-axes", "transpose-pattern"),
    may_be_faster=True,
    sites=_sites,
)
