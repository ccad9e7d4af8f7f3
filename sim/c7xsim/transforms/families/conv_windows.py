"""These rewrites restate a convolution or a deconvolution with a rank, kernel and stride that TIDL supports."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Array, Graph, Node, Shape, Tensor
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.convolutions import LARGEST_SUPPORTED_KERNEL, Convolution, taken, with_supported_stride
from c7xsim.transforms.families.depth_to_space import OPSET_WITH_CRD
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Finder, Rewrite, Site, TiRule

_MOST_WEIGHTS = 2**26  # they grow with the square of the depth, and this many already fill TIDL's heap


@at_each("Conv", "ConvTranspose", "MaxPool", "AveragePool", "GlobalAveragePool")
def _two_dimensions(patch: Patch) -> Site | None:
    """A one-dimensional window is a two-dimensional one over a single row."""
    if len(patch.in_shape) != 3 or not patch.has_constant_parameters:
        return None
    batch, channels, width = patch.in_shape
    row = patch.reshape(patch.source, (batch, channels, 1, width))
    result = patch.repeat(patch.node, row) if patch.node.op == "GlobalAveragePool" else _over_one_row(patch, row)
    return _site_with_activation(patch, result)


def _over_one_row(patch: Patch, row: str) -> str:
    """Add the node in two dimensions. TIDL wants equal strides, so the height gets the width's, to no effect."""
    window = window_of(patch.operation)
    (kernel,) = window.kernel
    before, after = window.pads
    attrs = {"kernel_shape": [1, kernel], "strides": list(window.strides * 2), "pads": [0, before, 0, after]}
    if "dilations" in patch.node.attrs:
        attrs["dilations"] = [1, *window.dilations]
    for name, height in (("output_padding", 0), ("output_shape", 1)):
        if name in patch.node.attrs:
            attrs[name] = [height, patch.node.attrs[name][-1]]
    if patch.node.op.endswith("Pool"):
        return patch.repeat(patch.node, row, auto_pad="NOTSET", **attrs)
    old = patch.operation.tensor(1)
    weights = derived((*old.shape[:2], 1, kernel), old.dtype, np.asarray, old)
    return patch.repeat(patch.node, row, weights, auto_pad="NOTSET", **attrs)


@at_each("Conv")
def _depth_into_channels(patch: Patch) -> Site | None:
    """A 3-D convolution is a 2-D one over every frame's channels, with zeros between frames that are far apart."""
    operation = patch.operation
    if len(patch.in_shape) != 5 or not patch.has_constant_parameters:
        return None
    window = window_of(operation)
    batch, channels, depth, height, width = patch.in_shape
    _, outputs, out_depth = patch.out_shape[:3]
    shape = (outputs * out_depth, channels // window.groups * depth, *window.kernel[1:])
    weights = derived(shape, "float32", _banded, operation.tensor(1), window=window, depth=depth, out_depth=out_depth)
    if weights.elements > _MOST_WEIGHTS:
        return None
    bias = _repeated_bias(patch, out_depth)
    pads = window.pads[1:3] + window.pads[4:]
    planar = Convolution(weights, bias, window.strides[1:], window.dilations[1:], pads, window.groups)

    planes = patch.reshape(patch.source, (batch, channels * depth, height, width))
    return _site_with_activation(patch, planar.add_to(patch, planes))


def _banded(weights: Array, window: Window, depth: int, out_depth: int) -> Array:
    outputs, inputs, taps, height, width = weights.shape
    banded = np.zeros((outputs, out_depth, inputs, depth, height, width), weights.dtype)
    for out_frame, tap in np.ndindex(out_depth, taps):
        frame = out_frame * window.strides[0] + tap * window.dilations[0] - window.pads[0]
        if 0 <= frame < depth:
            banded[:, out_frame, :, frame] = weights[:, :, tap]
    return banded


def _site_with_activation(patch: Patch, planar: str) -> Site:
    """Finish a layer on four axes. Its activation goes before the last Reshape, where TIDL can still fuse it."""
    activation = activation_after(patch.graph, patch.node.outputs[0])
    activated = activation.add_to(patch, planar)
    return patch.site_of({activation.result: patch.reshape(activated, patch.out_shape)})


def _repeated_bias(patch: Patch, repeats: int) -> Tensor | None:
    """Return the node's bias for a convolution in which each output channel has become `repeats` channels."""
    if not patch.operation.has(2):
        return None
    return derived((patch.out_shape[1] * repeats,), "float32", np.repeat, patch.operation.tensor(2), repeats=repeats)


def _restating(restate: Callable[[Convolution, Shape], Convolution]) -> Finder:
    """Return a finder that replaces each convolution whose window is changed by `restate(convolution, input plane)`."""

    @at_each("Conv")
    def find(patch: Patch) -> Site | None:
        original = Convolution.of(patch.graph, patch.node)
        restated = restate(original, patch.in_shape[2:])
        if (restated.kernel, restated.groups) == (original.kernel, original.groups):
            return None
        return patch.site(restated.add_to(patch, patch.source))

    return find


def _with_odd_kernel(convolution: Convolution, plane: Shape) -> Convolution:
    """A row and a column of zeros make an even kernel odd."""
    odd = tuple(side | 1 for side in convolution.kernel)
    stride = max(convolution.strides)
    if stride > 2 or (stride == 2 and max(odd) > LARGEST_SUPPORTED_KERNEL):
        return convolution
    return convolution.zero_padded_to(odd)


def _with_square_kernel(convolution: Convolution, plane: Shape) -> Convolution:
    """Zeros around a depthwise kernel bring it to a size that TIDL supports."""
    if convolution.is_depthwise and max(convolution.kernel) <= LARGEST_SUPPORTED_KERNEL:
        return convolution.squared()
    return convolution


def _as_grouped(convolution: Convolution, plane: Shape) -> Convolution:
    """TI's tables limit the kernels of depthwise convolutions, and state no such limit for other groups."""
    return convolution.in_smallest_groups() if convolution.is_depthwise else convolution


def _with_trimmed_kernel(convolution: Convolution, plane: Shape) -> Convolution:
    """On a small plane, the outer taps of a large or dilated kernel only ever meet padding."""
    for axis, side in enumerate(plane):
        convolution = _trimmed(convolution, axis, side)
    return convolution


def _trimmed(convolution: Convolution, axis: int, side: int) -> Convolution:
    """Drop the taps that only meet padding along one axis, on which the input has `side` pixels."""
    dilation = convolution.dilations[axis]
    pads = list(convolution.pads)
    taps = list(range(convolution.kernel[axis]))
    # A tap at one end is unused if, even where the window is furthest from that end, it is still in the padding.
    travel = side + pads[axis] + pads[axis + 2] - convolution.window.reach[axis]
    for end, outermost in ((axis, 0), (axis + 2, -1)):
        while len(taps) > 1 and pads[end] > travel and pads[end] >= dilation:
            taps.pop(outermost)
            pads[end] -= dilation
    if len(taps) == convolution.kernel[axis]:
        return convolution
    dilations = list(convolution.dilations)
    if len(taps) == 1:
        dilations[axis] = 1
    weights = taken(convolution.weights, taps, axis + 2)
    return replace(convolution, weights=weights, pads=tuple(pads), dilations=tuple(dilations))


@at_each("Conv")
def _stride_apart(patch: Patch) -> Site | None:
    """A strided convolution is one at a smaller stride, of which only some outputs are kept."""
    convolution = Convolution.of(patch.graph, patch.node)
    if convolution.strides == (1, 1) or (convolution.strides == (2, 2) and convolution.is_supported_at_stride_2):
        return None
    stride = convolution.strides[0]
    is_subsampling = convolution.kernel == ((1, 1) if stride == 3 else convolution.strides)
    if convolution.strides == (stride, stride) and stride % 2 and is_subsampling and convolution.groups == 1:
        return None  # the rewrite would add a convolution just like this one
    return patch.site(with_supported_stride(patch, patch.source, convolution))


def _is_7x7_at_stride_4(graph: Graph, node: Node) -> bool:
    convolution = Convolution.of(graph, node)
    return convolution.kernel == (7, 7) and convolution.strides == (4, 4)


@at_each("ConvTranspose")
def _deconv_as_conv(patch: Patch) -> Site | None:
    """A deconvolution at stride s is s x s convolutions, one for each position in a block of its output."""
    operation = patch.operation
    if len(patch.in_shape) != 4 or not patch.has_constant_parameters:
        return None
    window = window_of(operation)
    block, other_stride = window.strides
    if block != other_stride or operation.attr("output_shape"):
        return None

    activation = activation_after(patch.graph, patch.node.outputs[0])  # next to the convolution, it can be fused
    result = activation.add_to(patch, _phase_convolution(patch, window).add_to(patch, patch.source))
    if block > 1:
        result = patch.add("DepthToSpace", result, blocksize=block, mode="CRD")
    return patch.site_of({activation.result: patch.crop(result)}, OPSET_WITH_CRD)


def _phase_convolution(patch: Patch, window: Window) -> Convolution:
    """Return a convolution with a channel for each output channel and each position in a block."""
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
    return Convolution(weights, _repeated_bias(patch, block * block), pads=(*radii, *ends), groups=window.groups)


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


REWRITES = (
    Rewrite(
        id="two-dimensions",
        description="Write each 1-D convolution or pool as a 2-D one of height 1",
        matches="A Conv, ConvTranspose or pool on a tensor of three axes.",
        ensures="The same layer on four axes, between Reshapes.",
        cures=("window-rank",),
        sites=_two_dimensions,
    ),
    Rewrite(
        id="depth-into-channels",
        description="Write each 3-D convolution as a 2-D one, with the depth folded into the channels",
        matches="A Conv on a tensor of five axes, unless it would come to more than 64 Mi weights.",
        ensures="A 2-D convolution between Reshapes. Its weights grow with the square of the depth.",
        cures=("window-rank",),
        sites=_depth_into_channels,
    ),
    Rewrite(
        id="odd-kernel",
        description="Pad even convolution kernels with zeros to the next odd size",
        matches="A convolution with an even kernel side, at stride 1, or up to 6x6 at stride 2.",
        ensures="A convolution whose kernel has odd sides.",
        cures=("conv-even-kernel", "conv-patch", "conv-kernel"),
        sites=_restating(_with_odd_kernel),
        ti_rules=(TiRule("convert_conv_even_filter_to_odd", on_by_default=False),),
    ),
    Rewrite(
        id="trimmed-kernel",
        description="Drop the taps of each convolution that only meet padding",
        matches="A convolution whose padding is as wide as its input, such as an atrous one on a small plane.",
        ensures="A smaller kernel with less padding.",
        cures=("conv-padding",),
        may_be_faster=True,
        sites=_restating(_with_trimmed_kernel),
        ti_rules=(
            TiRule(
                "convert_conv_large_pad_to_smaller_kernel",
                on_by_default=True,
                applies_to=lambda graph, node: max(Convolution.of(graph, node).pads) > min(graph.in_shape(node)[2:]),
            ),
        ),
    ),
    Rewrite(
        id="square-depthwise",
        description="Pad depthwise kernels with zeros to 3x3, 5x5 or 7x7",
        matches="A depthwise convolution up to 7x7 whose kernel is 1x1, even or not square.",
        ensures="A kernel of 3x3, 5x5 or 7x7.",
        cures=("depthwise-kernel",),
        sites=_restating(_with_square_kernel),
    ),
    Rewrite(
        id="grouped-depthwise",
        description="Write depthwise convolutions with unsupported kernels as grouped ones",
        matches="Any depthwise convolution. Those with a kernel above 7x7 need it.",
        ensures="A convolution in groups of two channels, or of the fewest that divide evenly, with zeros between "
        "the channels.",
        cures=("depthwise-kernel",),
        sites=_restating(_as_grouped),
    ),
    Rewrite(
        id="stride-apart",
        description="Move unsupported strides out of convolutions, into 1x1 pools after them",
        matches="A convolution at unequal strides or a stride above 2, or at stride 2 with dilation or a kernel "
        "above 7x7.",
        ensures="A convolution at stride 1 or 2, then strided 1x1 MaxPools. A convolution with fixed weights takes "
        "an odd stride.",
        cures=(
            "conv-unequal-strides",
            "conv-stride-2",
            "conv-stride-3",
            "conv-stride-4",
            "conv-dilation",
            "conv-patch",
            "depthwise-kernel",
        ),
        sites=_stride_apart,
        ti_rules=(TiRule("convert_conv_7x7_stride4_to_stride1", on_by_default=True, applies_to=_is_7x7_at_stride_4),),
    ),
    Rewrite(
        id="deconv-as-conv",
        description="Replace each deconvolution with a convolution and DepthToSpace",
        matches="A ConvTranspose with equal strides, of any kernel, dilation and groups.",
        ensures="A stride-1 convolution with an odd kernel, then DepthToSpace. Slices crop an output that is no "
        "whole number of blocks.",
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
        sites=_deconv_as_conv,
    ),
)
