"""The way to enlarge a plane that TI advises."""

import numpy as np

from c7xsim.graph.ir import Array
from c7xsim.graph.shapes.windows import window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import listed_resize
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ConvTranspose")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    if len(patch.in_shape) != 4 or patch.graph.variable_inputs(patch.node) != [patch.source]:
        return None
    window = window_of(operation)
    enlarged = listed_resize(patch, patch.source, list(window.strides), "nearest")
    side = 1 if window.kernel == window.strides and window.groups == 1 else 3
    shape = (patch.out_shape[1], patch.in_shape[1] // window.groups, side, side)
    taps = side * side * window.strides[0] * window.strides[1]
    weights = derived(shape, "float32", _same_gain, operation.tensor(1), groups=window.groups, side=side, taps=taps)
    bias = operation.tensor(2) if operation.has(2) else None
    convolution = Convolution(weights, bias, pads=(side // 2,) * 4, groups=window.groups)
    return patch.site(convolution.add_to(patch, enlarged))


def _same_gain(weights: Array, groups: int, side: int, taps: int) -> Array:
    """A start for training: a flat picture comes out as bright, on average, as it did."""
    gains = weights.sum(axis=(2, 3)).reshape(groups, -1, weights.shape[1]).transpose(0, 2, 1)
    return np.repeat(gains / taps, side * side)


REWRITE = Rewrite(
    id="deconv-as-resize",
    description="Replace each deconvolution with Resize and a convolution",
    matches="A ConvTranspose that enlarges the plane by exactly its strides.",
    ensures="A nearest Resize, then a 3x3 convolution (1x1 where the deconvolution's windows did not overlap).",
    keeps_result=False,
    cures=("deconv-slow", "deconv-stride", "deconv-kernel", "deconv-groups", "deconv-dilation", "deconv-16-bit"),
    may_be_faster=True,
    sites=_sites,
)
