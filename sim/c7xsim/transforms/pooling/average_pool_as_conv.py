"""An average pool is a convolution whose weights are all alike."""

from math import prod

import numpy as np

from c7xsim.graph.ir import Array, Shape
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import LARGEST_LISTED_KERNEL, Convolution, filled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import floored_window
from c7xsim.transforms.rewrite import Rewrite, Site
from c7xsim.transforms.subsampling import with_listed_stride


@at_each("AveragePool")
def _sites(patch: Patch) -> Site | None:
    window = floored_window(patch)
    channels = patch.in_shape[1]
    weights = filled((channels, 1, *window.kernel), 1 / prod(window.kernel))
    mean = Convolution(weights, None, window.strides, window.dilations, window.pads, groups=channels)
    if max(window.kernel) <= LARGEST_LISTED_KERNEL:
        mean = mean.squared()
    elif mean.is_depthwise:
        mean = mean.in_least_groups()
    result = with_listed_stride(patch, patch.source, mean)

    # At the edges a pool divides by fewer pixels than its kernel has.
    stated = window_of(patch.operation)
    rows = _counted_share(patch, stated, axis=0)
    columns = _counted_share(patch, stated, axis=1)
    if min(rows + columns) < 1:
        shape = (1, 1, *patch.out_shape[2:])
        result = patch.add("Mul", result, derived(shape, "float32", _corrections, rows=rows, columns=columns))
    return patch.site(result)


def _counted_share(patch: Patch, window: Window, axis: int) -> list[float]:
    """For each place along the axis, the share of the kernel that the pool counts. What ceil_mode adds never counts."""
    plane: Shape = patch.in_shape[2:]
    counted = range(plane[axis])
    if patch.operation.attr("count_include_pad"):
        counted = range(-window.pads[axis], plane[axis] + window.pads[axis + 2])
    shares = []
    for place in range(patch.out_shape[axis + 2]):
        start = place * window.strides[axis] - window.pads[axis]
        taps = range(start, start + window.reach[axis], window.dilations[axis])
        shares.append(len([tap for tap in taps if tap in counted]) / len(taps))
    return shares


def _corrections(rows: list[float], columns: list[float]) -> Array:
    return 1 / np.outer(rows, columns)


REWRITE = Rewrite(
    id="average-pool-as-conv",
    description="Replace each AveragePool with a depthwise convolution",
    matches="Any two-dimensional AveragePool.",
    ensures="A square depthwise convolution, or a grouped one above 7x7, at stride 1 or 2, then any further stride. "
    "A Mul corrects the edges where the pool leaves padding out of its count.",
    keeps_result=True,
    cures=("pool-kernel", "pool-shape", "pool-options", "field-high-resolution"),
    may_be_faster=True,
    sites=_sites,
)
