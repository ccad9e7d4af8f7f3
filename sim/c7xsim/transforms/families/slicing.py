"""These rewrites replace a Slice, a Split or a Gather with simpler ones."""

import numpy as np

from c7xsim.graph.ir import Array, Graph, Node, Shape
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import slices
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import HEIGHT, gathered_by_slices, on_height
from c7xsim.transforms.convolutions import LARGEST_SUPPORTED_KERNEL, Convolution, subsampled, with_supported_stride
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


def cuts_of(patch: Patch) -> dict[int, range]:
    """Return the indices that the patch's Slice takes, for each axis that it does not leave whole."""
    cuts = {}
    for axis, part in slices(patch.operation).items():
        whole = range(patch.in_shape[axis])
        if whole[part] != whole:
            cuts[axis] = whole[part]
    return cuts


def _has_a_step(graph: Graph, node: Node) -> bool:
    """Tell whether a Slice has a step other than 1."""
    return any(part.step != 1 for part in slices(Operation.of(graph, node)).values())


@at_each("Slice")
def _slice_by_axis(patch: Patch) -> Site | None:
    """A Slice of several axes is a Slice of each in turn."""
    axes = list(cuts_of(patch))
    if len(axes) < 2:
        return None
    result = patch.source
    for axis in axes:
        part = slices(patch.operation)[axis]
        steps = {} if part.step == 1 else {"steps": [part.step]}
        result = patch.add("Slice", result, starts=[part.start], ends=[part.stop], axes=[axis], **steps)
    return patch.site(result)


@at_each("Slice")
def _slice_as_conv(patch: Patch) -> Site | None:
    """A kernel with a single 1 crops a plane, and a stride takes every nth pixel."""
    cuts = cuts_of(patch)
    if len(patch.in_shape) != 4 or not cuts or min(cuts) < 2 or min(cut.step for cut in cuts.values()) < 1:
        return None
    _, channels, *plane = patch.in_shape
    rows, columns = (cuts.get(axis, range(patch.in_shape[axis])) for axis in (2, 3))
    steps = (rows.step, columns.step)
    ends = [min(side, cut.start + len(cut) * cut.step) for side, cut in zip(plane, (rows, columns), strict=True)]
    kernel = (1 + rows.start + plane[0] - ends[0], 1 + columns.start + plane[1] - ends[1])  # 1 more than is cropped

    if 1 < max(kernel) <= LARGEST_SUPPORTED_KERNEL:
        shape = (channels, 1, *kernel)
        weights = derived(shape, "float32", _single_tap, shape=shape, row=rows.start, column=columns.start)
        crop = Convolution(weights, strides=steps, groups=channels).squared()
        return patch.site(with_supported_stride(patch, patch.source, crop))
    if steps == (1, 1):
        return None
    cropped = patch.slice(patch.slice(patch.source, 2, rows.start, ends[0]), 3, columns.start, ends[1])
    return patch.site(subsampled(patch, cropped, steps))


def _single_tap(shape: Shape, row: int, column: int) -> Array:
    weights = np.zeros(shape, np.float32)
    weights[:, :, row, column] = 1
    return weights


@at_each("Slice")
def _strided_slice_by_reshape(patch: Patch) -> Site | None:
    """Once a Reshape has made the step an axis of its own, a plain Slice of that axis does what the step did."""
    if not _has_a_step(patch.graph, patch.node):
        return None
    result = patch.source
    shape = list(patch.in_shape)
    for axis, cut in cuts_of(patch).items():
        shape[axis] = len(cut)
        result = patch.reshape(_stepped(patch, on_height(patch, result, axis), cut), shape)
    return patch.site(result)


def _stepped(patch: Patch, rows: str, cut: range) -> str:
    """Take the rows that `cut` names. The caller must reshape the result."""
    if cut.step < 2 or len(cut) == 1:
        return gathered_by_slices(patch, rows, HEIGHT, cut)
    _, channels, height, width = patch.shape(rows)
    length = len(cut) * cut.step
    start = max(0, min(cut.start, height - length))
    if length > height:  # the last step is not whole, so some rows are added that are then left out
        whole_steps = patch.add("Pad", rows, pads=[0, 0, 0, 0, 0, 0, length - height, 0])
    else:
        whole_steps = patch.slice(rows, HEIGHT, start, start + length)
    by_step = patch.reshape(whole_steps, (1, channels * len(cut), cut.step, width))
    return patch.slice(by_step, HEIGHT, cut.start - start, cut.start - start + 1)


@at_each("Gather")
def _gather_as_slice(patch: Patch) -> Site | None:
    """A Gather of constant indices is a Slice for each run of them."""
    axis = patch.operation.axis(0)
    indices = [index % patch.in_shape[axis] for index in patch.operation.required_ints("indices", 1)]
    if axis > 0 and len(patch.in_shape) <= 4:
        result = gathered_by_slices(patch, patch.source, axis, indices)
    else:
        result = gathered_by_slices(patch, on_height(patch, patch.source, axis), HEIGHT, indices)
    return patch.site(patch.reshape(result, patch.out_shape))


@at_each("Split")
def _rejoined_split(patch: Patch) -> Site | None:
    """YOLO's C2f block splits a tensor, and then concatenates both halves again with other tensors."""
    pieces = patch.node.outputs
    axis = patch.operation.axis(0)
    results = {}
    for concat in patch.graph.consumers.get(pieces[0], ()):
        if concat.op != "Concat" or Operation.of(patch.graph, concat).axis(1) != axis:
            continue
        first = concat.inputs.index(pieces[0])
        end = first + len(pieces)
        if concat.inputs[first:end] == pieces:
            patch.absorb(concat)
            parts = (*concat.inputs[:first], patch.source, *concat.inputs[end:])
            results[concat.outputs[0]] = patch.add("Concat", *parts, axis=axis) if len(parts) > 1 else patch.source
    if not results:
        return None

    start = 0
    for piece in pieces:  # as Slices, those that nothing else reads fall away
        end = start + patch.shape(piece)[axis]
        results[piece] = patch.slice(patch.source, axis, start, end)
        start = end
    return patch.site_of(results)


REWRITES = (
    Rewrite(
        id="slice-by-axis",
        description="Use one Slice for each axis",
        matches="A Slice that cuts more than one axis.",
        ensures="Slices of one axis each.",
        cures=("slice-axis",),
        sites=_slice_by_axis,
        ti_rules=(TiRule("expand_slice_across_multiple_axis", on_by_default=True),),
    ),
    Rewrite(
        id="slice-as-conv",
        description="Replace each strided or cropping Slice of a plane with a pool or a depthwise convolution",
        matches="A Slice of height and width that has a step, or that crops 6 pixels at most.",
        ensures="A depthwise convolution with fixed weights for the crop (plain Slices above 6 pixels), and strides "
        "for the steps.",
        cures=("slice-step", "slice-axis", "slice-bounds"),
        sites=_slice_as_conv,
        ti_rules=(TiRule("convert_2_dimension_slice_to_maxpool", on_by_default=False, applies_to=_has_a_step),),
    ),
    Rewrite(
        id="strided-slice-by-reshape",
        description="Replace each Slice that has a step with Reshapes and plain Slices",
        matches="A Slice with a step along any axes, or one that reverses 16 elements at most.",
        ensures="Slices with step 1 along the height of four axes, between Reshapes.",
        cures=("slice-step",),
        sites=_strided_slice_by_reshape,
        ti_rules=(TiRule("convert_non_singular_strided_slice_to_gather", on_by_default=True),),
    ),
    Rewrite(
        id="gather-as-slice",
        description="Replace each Gather of constant indices with Slices",
        matches="A Gather of one constant index, or of at most 16 runs of consecutive indices.",
        ensures="Slices, a Concat if there are several, and a Reshape.",
        cures=("gather-rows", "operator-too-new"),
        sites=_gather_as_slice,
        ti_rules=(
            TiRule(
                "convert_gather_scalar_to_1d",
                on_by_default=True,
                applies_to=lambda graph, node: graph.in_shape(node, 1) == (),
            ),
        ),
    ),
    Rewrite(
        id="rejoined-split",
        description="Join the whole tensor where a Concat joins all the pieces of its Split",
        matches="A Concat that takes every piece of a Split, in order.",
        ensures="The Concat reads the whole tensor. Only the pieces that something else reads are still cut out.",
        may_be_faster=True,
        sites=_rejoined_split,
    ),
)
