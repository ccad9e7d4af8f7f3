"""A deconvolution at stride s is s x s convolutions, one for each place in a block of its output."""

import numpy as np

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Array
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.depth import OPSET_WITH_CRD
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ConvTranspose")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    if len(patch.in_shape) != 4 or patch.graph.variable_inputs(patch.node) != [patch.source]:
        return None
    window = window_of(operation)
    block, other_stride = window.strides
    if block != other_stride or operation.attr("output_shape"):
        return None

    activation = activation_after(patch.graph, patch.node.outputs[0])  # next to the convolution, it can be fused
    result = activation.add_to(patch, _phases(patch, window).add_to(patch, patch.source))
    if block > 1:
        result = patch.add("DepthToSpace", result, blocksize=block, mode="CRD")
    for axis in (2, 3):
        result = patch.slice(result, axis, 0, patch.out_shape[axis])
    return patch.site_of({activation.result: result}, OPSET_WITH_CRD)


def _phases(patch: Patch, window: Window) -> Convolution:
    """The convolution whose channels are each output channel's places in a block."""
    block = window.strides[0]
    radii = []
    ends = []
    for axis in (0, 1):
        # Output pixel i * block + phase takes input pixel i + offset through tap phase + pad - offset * block.
        back = (window.reach[axis] - 1 - window.pads[axis]) // block
        ahead = (block - 1 + window.pads[axis]) // block
        growth = ceil_div(patch.out_shape[axis + 2], block) - patch.in_shape[axis + 2]
        radii.append(max(back, ahead, -growth))
        ends.append(radii[axis] + growth)

    channels = patch.out_shape[1] * block * block
    shape = (channels, patch.in_shape[1] // window.groups, 2 * radii[0] + 1, 2 * radii[1] + 1)
    weights = derived(shape, "float32", _phase_weights, patch.operation.tensor(1), window=window, radii=radii)
    bias = None
    if patch.operation.has(2):
        bias = derived((channels,), "float32", np.repeat, patch.operation.tensor(2), repeats=block * block)
    return Convolution(weights, bias, pads=(*radii, *ends), groups=window.groups)


def _phase_weights(weights: Array, window: Window, radii: list[int]) -> Array:
    block = window.strides[0]
    by_group = weights.reshape(window.groups, -1, *weights.shape[1:])
    taps = by_group.transpose(0, 2, 1, 3, 4).reshape(-1, by_group.shape[1], *window.kernel)
    phases = np.zeros((len(taps), block, block, taps.shape[1], 2 * radii[0] + 1, 2 * radii[1] + 1), weights.dtype)
    for row, column in np.ndindex(*window.kernel):
        up, row_phase = divmod(row * window.dilations[0] - window.pads[0], block)
        left, column_phase = divmod(column * window.dilations[1] - window.pads[1], block)
        phases[:, row_phase, column_phase, :, radii[0] - up, radii[1] - left] = taps[:, :, row, column]
    return phases


REWRITE = Rewrite(
    id="deconv-as-conv",
    description="Replace each deconvolution with a convolution and DepthToSpace",
    matches="A ConvTranspose with equal strides, of any kernel, dilation and groups.",
    ensures="A stride-1 convolution with an odd kernel, then DepthToSpace. Slices crop an output that is no whole "
    "number of blocks.",
    keeps_result=True,
    cures=(
        "deconv-stride",
        "deconv-size",
        "deconv-kernel",
        "deconv-groups",
        "deconv-dilation",
        "deconv-16-bit",
        "deconv-slow",
    ),
    may_be_faster=True,
    sites=_sites,
)
