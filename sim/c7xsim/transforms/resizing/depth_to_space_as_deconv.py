"""Moving channels into 2x2 blocks of pixels is a deconvolution whose weights are 0 and 1."""

import numpy as np

from c7xsim.graph.ir import Array
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("DepthToSpace")
def _sites(patch: Patch) -> Site | None:
    block = patch.operation.attr("blocksize")
    mode = patch.operation.attr("mode", "DCR")
    if block.bit_count() != 1:
        return None
    result = patch.source
    while block > 1:
        depth = patch.shape(result)[1]
        weights = derived((depth, depth // 4, 2, 2), "float32", _quarters, depth=depth, block=block, mode=mode)
        result = patch.add("ConvTranspose", result, weights, kernel_shape=[2, 2], strides=[2, 2])
        block //= 2
        mode = "CRD"
    return patch.site(result)


def _quarters(depth: int, block: int, mode: str) -> Array:
    """Weights that send each quarter of a block to a pixel of its own. They leave the channels in CRD order."""
    numbers: Array = np.arange(depth)
    if mode == "DCR":
        numbers = numbers.reshape(block * block, -1).T
    half = block // 2
    sources = numbers.reshape(-1, 2, half, 2, half).transpose(0, 2, 4, 1, 3)
    return np.asarray(np.equal.outer(np.arange(depth), sources))


REWRITE = Rewrite(
    id="depth-to-space-as-deconv",
    description="Replace each DepthToSpace with deconvolutions of fixed weights",
    matches="A DepthToSpace, in either mode, whose block is a power of 2.",
    ensures="A 2x2 deconvolution at stride 2 for each doubling.",
    keeps_result=True,
    cures=("depth-to-space-device", "depth-to-space-block", "field-depth-to-space-hang"),
    may_be_faster=False,
    sites=_sites,
)
