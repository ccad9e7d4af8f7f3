"""A pool's window, and a large max pool as a chain of small ones."""

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.transforms.patch import NoMatchError, Patch
from c7xsim.transforms.subsampling import subsampled

LARGEST_POOL = 3  # that every release takes


class Span(Struct, frozen=True):
    """A window along one axis."""

    kernel: int
    stride: int
    before: int = 0  # padding
    after: int = 0


def is_listed(window: Window) -> bool:
    """Square, up to 3x3, at stride 1 or 2."""
    height, width = window.kernel
    return height == width <= LARGEST_POOL and window.strides in ((1, 1), (2, 2)) and max(window.dilations) == 1


def floored_window(patch: Patch) -> Window:
    """The window of a two-dimensional pool, with the padding at the end that takes the place of ceil_mode."""
    if len(patch.in_shape) != 4:
        raise NoMatchError
    window = window_of(patch.operation)
    pads = list(window.pads)
    for axis in (0, 1):
        pads[axis + 2] = max(pads[axis + 2], _overhang(patch, window, axis))
    return replace(window, pads=tuple(pads))


def spans_of(patch: Patch) -> list[Span]:
    """The height's and the width's, of a pool without dilation."""
    window = floored_window(patch)
    if max(window.dilations) > 1:
        raise NoMatchError
    spans = []
    for axis in (0, 1):
        after = window.pads[axis + 2]
        if window.strides[axis] > 2:  # between two strided pools, padding that no window reaches would hide a pixel
            after = _overhang(patch, window, axis)
        spans.append(Span(window.kernel[axis], window.strides[axis], window.pads[axis], after))
    return spans


def max_pool_chain(patch: Patch, source: str, rows: Span, columns: Span) -> str:
    """Listed MaxPools that make up a square window. Pools in a row span k1 + (k2 - 1) * s1 pixels at stride s1 * s2."""
    while rows.kernel > 1:
        is_strided = rows.stride % 2 == columns.stride % 2 == 0 and rows.kernel < 2 * min(rows.stride, columns.stride)
        stride = 2 if is_strided else 1
        kernel = 2 + rows.kernel % 2 if is_strided else min(LARGEST_POOL, rows.kernel)
        first_rows, rows = _peeled(rows, kernel, stride)
        first_columns, columns = _peeled(columns, kernel, stride)
        pads = [first_rows.before, first_columns.before, first_rows.after, first_columns.after]
        source = patch.add("MaxPool", source, kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=pads)
    return subsampled(patch, source, (rows.stride, columns.stride))


def _overhang(patch: Patch, window: Window, axis: int) -> int:
    """How far the last window reaches past the input."""
    last_start = (patch.out_shape[axis + 2] - 1) * window.strides[axis] - window.pads[axis]
    return max(0, last_start + window.reach[axis] - patch.in_shape[axis + 2])


def _peeled(span: Span, kernel: int, stride: int) -> tuple[Span, Span]:
    """A first pool of this kernel and stride, and what remains to do after it."""
    rest = (span.kernel - kernel) // stride + 1
    before = _first_padding(span.before, kernel, stride, rest)
    after = _first_padding(span.after, kernel, stride, rest)
    remainder = Span(rest, span.stride // stride, (span.before - before) // stride, (span.after - after) // stride)
    return Span(kernel, stride, before, after), remainder


def _first_padding(whole: int, kernel: int, stride: int, rest: int) -> int:
    """A pool's padding must be less than its kernel. One pixel, as a 3x3 usually has, is preferred."""
    for padding in (1, 0, 2):
        left_over, misfit = divmod(whole - padding, stride)
        if padding < kernel and not misfit and 0 <= left_over < rest:
            return padding
    raise NoMatchError
