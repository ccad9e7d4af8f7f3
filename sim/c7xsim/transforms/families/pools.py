"""These rewrites replace a MaxPool or an AveragePool whose window TIDL does not support."""

from functools import partial
from math import prod

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Shape
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import along_height, row_by_row
from c7xsim.transforms.convolutions import (
    LARGEST_SUPPORTED_KERNEL,
    Convolution,
    filled,
    subsampled,
    with_supported_stride,
)
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule

_LARGEST_POOL = 3  # the largest kernel side that every release supports


class AxisWindow(Struct, frozen=True):
    """A window along one axis."""

    kernel: int
    stride: int
    pad_before: int = 0
    pad_after: int = 0


def is_supported_pool(window: Window) -> bool:
    """Tell whether a pool's window is square, at most 3x3, undilated, and at stride 1 or 2."""
    height, width = window.kernel
    return height == width <= _LARGEST_POOL and window.strides in ((1, 1), (2, 2)) and max(window.dilations) == 1


def floored_window(patch: Patch) -> Window:
    """Return a two-dimensional pool's window, with padding at the end in place of ceil_mode."""
    if len(patch.in_shape) != 4:
        raise NoMatchError
    window = window_of(patch.operation)
    pads = list(window.pads)
    for axis in (0, 1):
        if _is_undefined(patch, window, axis):
            raise NoMatchError
        pads[axis + 2] = max(pads[axis + 2], _overhang(patch, window, axis))
    return replace(window, pads=tuple(pads))


def _is_undefined(patch: Patch, window: Window, axis: int) -> bool:
    """Tell whether ONNX leaves open what a pool divides by, or where its first window starts."""
    side = patch.in_shape[axis + 2]
    is_too_wide = window.reach[axis] > window.pads[axis] + side + window.pads[axis + 2]
    unread = side - (patch.out_shape[axis + 2] - 1) * window.strides[axis] - window.reach[axis]
    pads_negatively = patch.operation.attr("auto_pad", "").startswith("SAME") and unread > 1
    return bool(pads_negatively or (is_too_wide and patch.operation.attr("count_include_pad")))


def _axis_windows(patch: Patch) -> list[AxisWindow]:
    """Return the windows along the height and the width of a pool without dilation."""
    window = floored_window(patch)
    if max(window.dilations) > 1:
        raise NoMatchError
    windows = []
    for axis in (0, 1):
        after = window.pads[axis + 2]
        if window.strides[axis] > 2:  # between two strided pools, padding that no window reaches would hide a pixel
            after = _overhang(patch, window, axis)
        windows.append(AxisWindow(window.kernel[axis], window.strides[axis], window.pads[axis], after))
    return windows


def _chained_max_pools(patch: Patch, source: str, rows: AxisWindow, columns: AxisWindow) -> str:
    """Build a square window of small MaxPools. Two in a row span k1 + (k2 - 1) * s1 pixels at stride s1 * s2."""
    while rows.kernel > 1:
        is_strided = rows.stride % 2 == columns.stride % 2 == 0 and rows.kernel < 2 * min(rows.stride, columns.stride)
        stride = 2 if is_strided else 1
        kernel = 2 + rows.kernel % 2 if is_strided else min(_LARGEST_POOL, rows.kernel)
        first_rows, rows = _split_off_pool(rows, kernel, stride)
        first_columns, columns = _split_off_pool(columns, kernel, stride)
        pads = [first_rows.pad_before, first_columns.pad_before, first_rows.pad_after, first_columns.pad_after]
        source = patch.add("MaxPool", source, kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=pads)
    return subsampled(patch, source, (rows.stride, columns.stride))


def _overhang(patch: Patch, window: Window, axis: int) -> int:
    """Return how many pixels the last window reaches past the input."""
    last_start = (patch.out_shape[axis + 2] - 1) * window.strides[axis] - window.pads[axis]
    return max(0, last_start + window.reach[axis] - patch.in_shape[axis + 2])


def _split_off_pool(whole: AxisWindow, kernel: int, stride: int) -> tuple[AxisWindow, AxisWindow]:
    """Split a window into a first pool of this kernel and stride, and the pool that remains after it."""
    rest = (whole.kernel - kernel) // stride + 1
    before = _first_padding(whole.pad_before, kernel, stride, rest)
    after = _first_padding(whole.pad_after, kernel, stride, rest)
    remainder = AxisWindow(
        rest, whole.stride // stride, (whole.pad_before - before) // stride, (whole.pad_after - after) // stride
    )
    return AxisWindow(kernel, stride, before, after), remainder


def _first_padding(whole: int, kernel: int, stride: int, rest: int) -> int:
    """Choose the first pool's padding, which must be less than its kernel. One pixel, as usual for 3x3, is best."""
    for padding in (1, 0, 2):
        left_over, misfit = divmod(whole - padding, stride)
        if padding < kernel and not misfit and 0 <= left_over < rest:
            return padding
    raise NoMatchError


@at_each("MaxPool")
def _max_pool_chain(patch: Patch) -> Site | None:
    """The largest value of a large window is the largest of its parts."""
    window = floored_window(patch)
    height, width = window.kernel
    if height != width or is_supported_pool(window):
        return None
    if height == 1 and max(window.strides) <= 2:  # this is what the chain would end in
        return None
    return patch.site(_chained_max_pools(patch, patch.source, *_axis_windows(patch)))


def _is_cascaded_by_ti(graph: Graph, node: Node) -> bool:
    """Tell whether TI's rule takes a pool: it takes large odd kernels at stride 1 or 2, and even ones at stride 2."""
    window = window_of(Operation.of(graph, node))
    side = window.kernel[0]
    return side > _LARGEST_POOL and (window.strides == (2, 2) or (window.strides == (1, 1) and side % 2 == 1))


@at_each("MaxPool")
def _max_pool_by_axis(patch: Patch) -> Site | None:
    """A max pool equals one along the width, followed by one along the height."""
    rows, columns = _axis_windows(patch)
    if (rows.kernel, rows.stride) == (columns.kernel, columns.stride):
        return None
    result = patch.source
    if columns != AxisWindow(1, 1):
        result = _pooled_along_width(patch, columns, result)
    if rows != AxisWindow(1, 1):
        result = along_height(patch, result, partial(_pooled_along_width, patch, rows))
    return patch.site(result)


def _pooled_along_width(patch: Patch, columns: AxisWindow, source: str) -> str:
    above = (columns.kernel - 1) // 2
    over_padding = AxisWindow(columns.kernel, columns.stride, above, columns.kernel - 1 - above)
    return row_by_row(patch, source, lambda rows: _chained_max_pools(patch, rows, over_padding, columns))


@at_each("MaxPool")
def _row_pairs_as_channels(patch: Patch) -> Site | None:
    """A Reshape makes each row a channel, so pairs of rows can be pooled with no Transpose."""
    rows, columns = _axis_windows(patch)
    batch, channels, height, width = patch.in_shape
    if rows not in (AxisWindow(1, 2), AxisWindow(2, 2)) or columns != AxisWindow(1, 1) or height % 2:
        return None
    by_row = patch.reshape(patch.source, (batch, channels * height, 1, width))
    result = _weighted_row_pairs(patch, by_row, upper=1, lower=0)
    if rows.kernel == 2:
        patch.require_ordinary(patch.source)
        patch.require_smooth_readers()
        excess = patch.add("Relu", _weighted_row_pairs(patch, by_row, upper=-1, lower=1))
        result = patch.add("Add", result, excess)
    return patch.site(patch.reshape(result, patch.out_shape))


def _weighted_row_pairs(patch: Patch, by_row: str, upper: float, lower: float) -> str:
    """Add a convolution that gives `upper` times each pair's upper row, plus `lower` times its lower row."""
    pairs = patch.shape(by_row)[1] // 2
    weights = derived((pairs, 2, 1, 1), "float32", np.tile, A=(upper, lower), reps=pairs)
    return Convolution(weights, groups=pairs).add_to(patch, by_row)


@at_each("MaxPool")
def _pool_without_indices(patch: Patch) -> Site | None:
    """A MaxPool's indices, and the order that they are counted in, do not matter if nothing reads them."""
    if not any(patch.node.outputs[1:]) and not patch.operation.attr("storage_order"):
        return None
    return patch.site(patch.repeat(patch.node, storage_order=0))


@at_each("AveragePool")
def _average_pool_chain(patch: Patch) -> Site | None:
    """The mean of a window is the mean of its 2x2 blocks' means."""
    window = floored_window(patch)
    if any(window.pads) or max(window.dilations) > 1:
        return None
    result = patch.source
    while not is_supported_pool(window) and all(side % 2 == 0 for side in window.kernel + window.strides):
        result = patch.add("AveragePool", result, kernel_shape=[2, 2], strides=[2, 2])
        kernel = tuple(side // 2 for side in window.kernel)
        window = replace(window, kernel=kernel, strides=tuple(stride // 2 for stride in window.strides))
    if result == patch.source:
        return None
    patch.require_smooth_readers()
    return patch.site(patch.add("AveragePool", result, kernel_shape=list(window.kernel), strides=list(window.strides)))


@at_each("AveragePool")
def _average_pool_as_conv(patch: Patch) -> Site | None:
    """An average pool is a convolution whose weights are all alike."""
    window = floored_window(patch)
    patch.require_smooth_readers()
    channels = patch.in_shape[1]
    weights = filled((channels, 1, *window.kernel), 1 / prod(window.kernel))
    mean = Convolution(weights, None, window.strides, window.dilations, window.pads, groups=channels)
    if max(window.kernel) <= LARGEST_SUPPORTED_KERNEL:
        mean = mean.squared()
    elif mean.is_depthwise:
        mean = mean.in_smallest_groups()
    result = with_supported_stride(patch, patch.source, mean)

    # At the edges a pool divides by fewer pixels than its kernel has.
    stated = window_of(patch.operation)
    rows = _counted_share(patch, stated, axis=0)
    columns = _counted_share(patch, stated, axis=1)
    if min(rows + columns) < 1:
        shape = (1, 1, *patch.out_shape[2:])
        result = patch.add("Mul", result, derived(shape, "float32", _corrections, rows=rows, columns=columns))
    return patch.site(result)


def _counted_share(patch: Patch, window: Window, axis: int) -> list[float]:
    """Return the share of its kernel that each window along the axis counts. What ceil_mode adds never counts."""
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


REWRITES = (
    Rewrite(
        id="max-pool-chain",
        description="Replace each large MaxPool with chained 3x3 pools",
        matches="A square MaxPool above 3x3, or at strides other than 1 or 2.",
        ensures="Pools of 3x3 at most, at stride 1 or 2. A convolution with fixed weights takes an odd stride.",
        cures=("pool-kernel", "pool-shape"),
        sites=_max_pool_chain,
        ti_rules=(TiRule("convert_maxpool_to_cascaded_maxpool", on_by_default=True, applies_to=_is_cascaded_by_ti),),
    ),
    Rewrite(
        id="max-pool-by-axis",
        description="Pool the width and then the height of each non-square MaxPool, with square pools",
        matches="A MaxPool whose kernel or stride differs between height and width.",
        ensures="Square pools of 3x3 at most, on planes of one row. Pooling the height takes two Transposes.",
        cures=("pool-kernel", "pool-shape"),
        sites=_max_pool_by_axis,
    ),
    Rewrite(
        id="row-pairs-as-channels",
        description="Replace each MaxPool that halves only the height with grouped convolutions",
        matches="An unpadded MaxPool of 2x1 or 1x1 at strides 2x1, on an even height.",
        ensures="The upper row plus the Relu of the difference, by 1x1 convolutions between Reshapes.",
        cures=("pool-shape",),
        sites=_row_pairs_as_channels,
    ),
    Rewrite(
        id="pool-without-indices",
        description="Drop the indices of each MaxPool where nothing reads them",
        matches="A MaxPool with an unread second output, or with storage_order 1.",
        ensures="A MaxPool with one output and storage_order 0.",
        cures=("pool-indices", "pool-options"),
        sites=_pool_without_indices,
    ),
    Rewrite(
        id="average-pool-chain",
        description="Replace each large strided AveragePool with 2x2 pools and a smaller one",
        matches="An unpadded AveragePool above 2x2 whose kernel and strides are all even.",
        ensures="2x2 pools at stride 2, then one pool that is supported or has an odd side or stride.",
        cures=("pool-kernel", "pool-shape"),
        sites=_average_pool_chain,
    ),
    Rewrite(
        id="average-pool-as-conv",
        description="Replace each AveragePool with a depthwise convolution",
        matches="Any two-dimensional AveragePool.",
        ensures="A square depthwise convolution, or a grouped one above 7x7, at stride 1 or 2, then any further "
        "stride. A Mul corrects the edges where the pool leaves padding out of its count.",
        cures=("pool-kernel", "pool-shape", "pool-options", "field-high-resolution"),
        may_be_faster=True,
        sites=_average_pool_as_conv,
    ),
)
