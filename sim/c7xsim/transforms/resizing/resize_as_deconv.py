"""DeepLab's planes grow from n to 2n - 1 pixels, which keeps every old one and puts a mean between each two."""

import numpy as np

from c7xsim.graph.ir import Array
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site

_TENT = (0.5, 1, 0.5)


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    rows, _ = samplings_of(patch.graph, patch.node)
    if rows.mode != "linear" or rows.coordinates != "align_corners" or rows.before == 1:
        return None
    channels = patch.in_shape[1]
    weights = derived((channels, 1, 3, 3), "float32", _tents, channels=channels)
    result = patch.source
    while patch.shape(result)[2] < rows.after:
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
        result = patch.add("ConvTranspose", result, weights, group=channels, **window)
    return None if result == patch.source else patch.site(result)


def _tents(channels: int) -> Array:
    return np.tile(np.outer(_TENT, _TENT), (channels, 1))


REWRITE = Rewrite(
    id="resize-as-deconv",
    description="Replace each align_corners Resize to 2n - 1 pixels with deconvolutions of fixed weights",
    matches="A linear Resize with align_corners whose sides, less 1, grow by a power of 2, such as 33 to 257.",
    ensures="A depthwise 3x3 deconvolution at stride 2 for each doubling.",
    keeps_result=True,
    cures=("resize-scale", "resize-sampling"),
    may_be_faster=False,
    sites=_sites,
)
