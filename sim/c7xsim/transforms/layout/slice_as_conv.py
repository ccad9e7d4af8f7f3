"""A kernel with a single 1 crops a plane, and a stride takes every so many of its pixels."""

import numpy as np

from c7xsim.graph.ir import Array, Shape
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import LARGEST_LISTED_KERNEL, Convolution
from c7xsim.transforms.layout.slices import cuts_of, has_a_step
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule
from c7xsim.transforms.subsampling import subsampled, with_listed_stride


@at_each("Slice")
def _sites(patch: Patch) -> Site | None:
    cuts = cuts_of(patch)
    if len(patch.in_shape) != 4 or not cuts or min(cuts) < 2 or min(cut.step for cut in cuts.values()) < 1:
        return None
    _, channels, *plane = patch.in_shape
    rows, columns = (cuts.get(axis, range(patch.in_shape[axis])) for axis in (2, 3))
    steps = (rows.step, columns.step)
    ends = [min(side, cut.start + len(cut) * cut.step) for side, cut in zip(plane, (rows, columns), strict=True)]
    kernel = (1 + rows.start + plane[0] - ends[0], 1 + columns.start + plane[1] - ends[1])  # 1 more than is cropped

    if 1 < max(kernel) <= LARGEST_LISTED_KERNEL:
        shape = (channels, 1, *kernel)
        weights = derived(shape, "float32", _single_tap, shape=shape, row=rows.start, column=columns.start)
        crop = Convolution(weights, strides=steps, groups=channels).squared()
        return patch.site(with_listed_stride(patch, patch.source, crop))
    if steps == (1, 1):
        return None
    cropped = patch.slice(patch.slice(patch.source, 2, rows.start, ends[0]), 3, columns.start, ends[1])
    return patch.site(subsampled(patch, cropped, steps))


def _single_tap(shape: Shape, row: int, column: int) -> Array:
    weights = np.zeros(shape, np.float32)
    weights[:, :, row, column] = 1
    return weights


REWRITE = Rewrite(
    id="slice-as-conv",
    description="Replace each strided or cropping Slice of a plane with a pool or a depthwise convolution",
    matches="A Slice of height and width that has a step, or that crops 6 pixels at most.",
    ensures="A depthwise convolution with fixed weights crops (plain Slices, if it is more), and strides do the steps.",
    keeps_result=True,
    cures=("slice-step", "slice-axis", "slice-bounds"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_2_dimension_slice_to_maxpool", on_by_default=False, takes=has_a_step),),
)
