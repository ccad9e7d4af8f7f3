"""These rewrites replace a Resize whose scale or sampling mode TIDL does not support."""

from functools import partial

import numpy as np

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import is_by_sizes
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import along_height
from c7xsim.transforms.convolutions import filled, subsampled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule
from c7xsim.transforms.sampling import OPSET_WITH_SAMPLING_MODES, Sampling, samplings_of, supported_resize

_OPTIONS = ("antialias", "exclude_outside", "axes")
_SAME_POSITION = 1e-6  # of a pixel
_TENT = (0.5, 1, 0.5)


@at_each("Resize")
def _plain_resize(patch: Patch) -> Site | None:
    """Many forms of Resize read the same pixels as the form that TIDL supports."""
    samplings = samplings_of(patch.graph, patch.node)
    least = max(ceil_div(sampling.out_pixels, sampling.in_pixels) for sampling in samplings)
    scale = 1 << (least - 1).bit_length()
    if scale == 1:
        return None
    for mode, coordinates in (("nearest", "asymmetric"), ("linear", "half_pixel")):
        if not all(_starts_like(sampling, scale, mode, coordinates) for sampling in samplings):
            continue
        if _is_already_supported(patch.operation, samplings, scale, coordinates):
            return None
        result = supported_resize(patch, patch.source, [scale, scale], mode)
        return patch.site(patch.crop(result), OPSET_WITH_SAMPLING_MODES if mode == "linear" else 0)
    return None


def _starts_like(sampling: Sampling, scale: int, mode: str, coordinates: str) -> bool:
    """Tell whether a Resize's output is the first part of the output of a supported Resize with these settings."""
    supported = Sampling(sampling.in_pixels, sampling.out_pixels, scale, mode, coordinates)
    return bool(np.abs(supported.positions() - sampling.positions()).max() < _SAME_POSITION)


def _is_already_supported(operation: Operation, samplings: list[Sampling], scale: int, coordinates: str) -> bool:
    """Tell whether a Resize is written in the supported form already."""
    if is_by_sizes(operation) or any(operation.attr(option) for option in _OPTIONS):
        return False
    rows, columns = samplings
    is_floored = rows.mode == "linear" or rows.rounding == "floor"
    return rows.scale == columns.scale == scale and rows.coordinates == coordinates and is_floored


def _has_whole_scales_as_sizes(graph: Graph, node: Node) -> bool:
    rows, columns = samplings_of(graph, node)
    return (
        is_by_sizes(Operation.of(graph, node))
        and rows.out_pixels % rows.in_pixels == columns.out_pixels % columns.in_pixels == 0
    )


@at_each("Resize")
def _resize_as_pool(patch: Patch) -> Site | None:
    """A Resize that shrinks by a whole factor often takes the first pixel of each block, or the mean of 2x2."""
    samplings = samplings_of(patch.graph, patch.node)
    steps = tuple(round(1 / sampling.scale) for sampling in samplings)
    if min(steps) < 1 or max(steps) == 1:
        return None
    offsets = set()
    for sampling, step in zip(samplings, steps, strict=True):
        offsets.update((sampling.positions() - step * np.arange(sampling.out_pixels)).tolist())
    if offsets == {0}:
        return patch.site(subsampled(patch, patch.source, steps))
    if offsets == {0.5} and steps == (2, 2):
        return patch.site(patch.add("AveragePool", patch.source, kernel_shape=[2, 2], strides=[2, 2]))
    return None


@at_each("Resize")
def _resize_of_a_pixel(patch: Patch) -> Site | None:
    """Enlarging a plane of one pixel, as after a pooling pyramid's global pool, is broadcasting it."""
    rows, columns = samplings_of(patch.graph, patch.node)
    if (rows.in_pixels, columns.in_pixels) != (1, 1) or patch.out_shape == patch.in_shape:
        return None
    return patch.site(patch.add("Add", patch.source, filled(patch.out_shape, 0)))


@at_each("Resize")
def _resize_as_deconv(patch: Patch) -> Site | None:
    """Growing a side from n to 2n - 1 pixels, as DeepLab does, keeps each pixel and puts means between them."""
    rows, _ = samplings_of(patch.graph, patch.node)
    if rows.mode != "linear" or rows.coordinates != "align_corners" or rows.in_pixels == 1:
        return None
    channels = patch.in_shape[1]
    weights = derived((channels, 1, 3, 3), "float32", _tents, channels=channels)
    result = patch.source
    while patch.shape(result)[2] < rows.out_pixels:
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
        result = patch.add("ConvTranspose", result, weights, group=channels, **window)
    return None if result == patch.source else patch.site(result)


def _tents(channels: int) -> Array:
    return np.tile(np.outer(_TENT, _TENT), (channels, 1))


@at_each("Resize")
def _resize_as_matmul(patch: Patch) -> Site | None:
    """Any Resize is a product with one constant matrix along the width, and another along the height."""
    rows, columns = samplings_of(patch.graph, patch.node)
    if rows.is_identity() and columns.is_identity():
        return None
    if rows.mode == "cubic":  # its weights have both signs, so huge values would cancel
        patch.require_ordinary(patch.source)
    # The height takes two Transposes, so it goes while the tensor is the smaller.
    if columns.out_pixels > columns.in_pixels:
        return patch.site(_resized_width(patch, columns, _resized_height(patch, rows, patch.source)))
    return patch.site(_resized_height(patch, rows, _resized_width(patch, columns, patch.source)))


def _resized_width(patch: Patch, sampling: Sampling, source: str) -> str:
    if sampling.is_identity():
        return source
    return patch.add("MatMul", source, derived((sampling.in_pixels, sampling.out_pixels), "float32", sampling.matrix))


def _resized_height(patch: Patch, sampling: Sampling, source: str) -> str:
    if sampling.is_identity():
        return source
    return along_height(patch, source, partial(_resized_width, patch, sampling))


REWRITES = (
    Rewrite(
        id="plain-resize",
        description="Write each Resize by a power-of-2 scale, in the sampling mode that TIDL supports",
        matches="A Resize that reads the same pixels as one by a power of 2, but is given by sizes, has another "
        "sampling mode, or stops a little short.",
        ensures="A Resize by scales: asymmetric with floor if nearest, else half_pixel. Slices crop any excess.",
        cures=("resize-scale", "resize-sampling", "resize-mode"),
        sites=_plain_resize,
        ti_rules=(
            TiRule("convert_resize_params_size_to_scale", on_by_default=False, applies_to=_has_whole_scales_as_sizes),
        ),
    ),
    Rewrite(
        id="resize-as-pool",
        description="Replace each Resize that shrinks by a whole factor with a pool",
        matches="A Resize that takes the first pixel of each block, or that halves the plane linearly.",
        ensures="Strided 1x1 MaxPools, or a 2x2 AveragePool.",
        cures=("resize-scale", "resize-sampling"),
        sites=_resize_as_pool,
    ),
    Rewrite(
        id="resize-of-a-pixel",
        description="Replace each Resize of a single pixel with an Add to zeros",
        matches="A Resize of planes of 1x1.",
        ensures="An Add that broadcasts one value for each channel, which every release takes.",
        cures=("resize-scale", "resize-unequal", "resize-sampling"),
        sites=_resize_of_a_pixel,
    ),
    Rewrite(
        id="resize-as-deconv",
        description="Replace each align_corners Resize to 2n - 1 pixels with deconvolutions of fixed weights",
        matches="A linear Resize with align_corners whose sides, less 1, grow by a power of 2, such as 33 to 257.",
        ensures="A depthwise 3x3 deconvolution at stride 2 for each doubling.",
        cures=("resize-scale", "resize-sampling"),
        sites=_resize_as_deconv,
    ),
    Rewrite(
        id="resize-as-matmul",
        description="Replace each Resize by an unsupported factor or sampling mode with two MatMuls",
        matches="A Resize of height and width by any factors: nearest, linear or cubic, align_corners included.",
        ensures="A MatMul by a constant for each axis, with Transposes around the MatMul for the height.",
        cures=("resize-scale", "resize-unequal", "resize-sampling", "resize-mode"),
        sites=_resize_as_matmul,
    ),
)
