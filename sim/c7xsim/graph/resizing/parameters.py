"""Parameters that name sides or positions. Each function gives the attributes for the new size, or None to keep all."""

from collections.abc import Callable
from math import prod
from typing import Any

from c7xsim.graph.resizing.planes import Change, Planes
from c7xsim.graph.resizing.reshapes import reshape_target
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import slices

Attributes = dict[str, Any] | None
_TO_THE_END = 2**62
_MOST_BINS = 8  # on a side, in a pooling pyramid
_LARGEST_PLAIN_POOL = 3  # a window up to this size that covers the plane does so by chance
_LARGEST_PLAIN_AVERAGE = 4


def _resize(change: Change, planes: Planes) -> Attributes:
    if len(change.old) != 4:
        return None
    by_sizes = change.now.has(3) or "sizes" in change.now.node.attrs
    if by_sizes and _target_plane(change.now) != _target_plane(change.exported):
        return None
    if not by_sizes and (not change.is_baked or _is_true_scale(change)):
        return None
    old_plane = change.old_output[2:]
    scaled = []
    for new, old, old_output in zip(change.new[2:], change.old[2:], old_plane, strict=True):
        scaled.append(max(1, round(new * old_output / old)))
    plane = planes.sides.get(old_plane, scaled)
    return {"sizes": [*change.new[:2], *plane], "axes": None, "by_scales": not by_sizes}


def _target_plane(resize: Operation) -> list[int]:
    return (resize.ints("sizes", 3) or [])[-2:]


def _is_true_scale(change: Change) -> bool:
    """The other scales stand for a target size."""
    for scale in map(float, change.now.numbers("scales", 2) or ()):
        if not scale.is_integer() and not (1 / scale).is_integer():
            return False
    # A pooling pyramid's bins are as many at any size, so the scale that spreads them again cannot stay.
    reads_bins = change.old[2:] == change.new[2:] and max(change.old[2:]) <= _MOST_BINS
    return not (reads_bins and change.old_output[2] > 2 * change.old[2])


def _slice(change: Change, _: Planes) -> Attributes:
    if change.now.tensor().constant or change.old == change.new or not change.is_baked:
        return None
    starts = []
    ends = []
    for axis, taken in slices(change.now).items():
        starts.append(_moved(taken.start, change.old[axis], change.new[axis]))
        ends.append(_moved(taken.stop, change.old[axis], change.new[axis]))
    return {"starts": starts, "ends": ends}


def _moved(bound: int, old: int, new: int) -> int:
    """A slice bound keeps its fraction of the side if that is a simple one, else its distance from the nearer end."""
    if bound <= 0 or old == new:
        return bound
    if bound >= old:
        return _TO_THE_END
    is_border = min(bound, old - bound) <= 2
    if not is_border and any(bound * parts % old == 0 for parts in (2, 3, 4)):
        return bound * new // old
    if 2 * bound <= old:
        return bound
    return new - (old - bound)


def _split(change: Change, planes: Planes) -> Attributes:
    """Pieces that are whole planes follow their planes; others keep their share."""
    axis = change.now.axis(0)
    lengths = change.now.ints("split", 1)
    if not lengths or -1 in lengths or change.old[axis] == change.new[axis] or not change.is_baked:
        return None
    new_lengths = {prod(old): prod(new) for old, new in planes.sides.items()}
    for length, levels in planes.levels.items():
        new_lengths[length] = sum(level.new_length for level in levels)
    by_plane = [new_lengths.get(length, length) for length in lengths]
    if sum(by_plane) == change.new[axis]:
        return {"split": by_plane}
    return {"split": [length * change.new[axis] // change.old[axis] for length in lengths]}


def _pool(change: Change, _: Planes) -> Attributes:
    """A window over the whole plane was a global pool, and a large tiling average an adaptive one."""
    pool = change.now
    kernel = tuple(pool.attr("kernel_shape"))
    plane = change.new[2:]
    if any(pool.attr("pads") or ()):
        return None
    if kernel == change.old[2:] and max(kernel) > _LARGEST_PLAIN_POOL:
        return {"kernel_shape": plane, "auto_pad": "", "strides": plane}
    tiles = kernel == tuple(pool.attr("strides") or ())
    if pool.node.op == "AveragePool" and tiles and min(kernel) > _LARGEST_PLAIN_AVERAGE:
        window = [max(1, side // bins) for side, bins in zip(plane, change.old_output[2:], strict=True)]
        return {"kernel_shape": window, "strides": window}
    return None


def _expand(change: Change, planes: Planes) -> Attributes:
    """The sides that it passes on follow its input, and a plane that it spreads over follows that plane."""
    if not change.is_baked or len(change.old) != len(change.new):
        return None
    if change.now.tensor().constant and prod(change.old[-2:]) > 1:
        return None  # part of a grid, which is re-derived whole where it is used
    sides = list(change.old_output)
    if len(sides) == 4:
        sides[2:] = planes.sides.get(change.old_output[2:], sides[2:])
    for axis in range(-len(change.old), 0):
        if change.old[axis] > 1:
            sides[axis] = change.new[axis]
    if tuple(sides) == change.old_output:
        return None
    return {"shape": sides}


def _transposed_convolution(change: Change, _: Planes) -> Attributes:
    if not change.now.attr("output_shape"):
        return None
    sides = list(change.old_output[2:])
    for axis, stride in enumerate(change.now.attr("strides") or [1] * len(sides)):
        sides[axis] += (change.new[2 + axis] - change.old[2 + axis]) * stride
    return {"output_shape": sides}


def _top_k(change: Change, planes: Planes) -> Attributes:
    """A detector that has fewer cells than it would keep boxes keeps one for each cell, from here on."""
    (count,) = change.now.required_ints("k", 1)
    axis = change.now.axis(-1)
    if count > change.new[axis] and planes.levels_along(change.old[axis], change.new[axis]):
        planes.kept_boxes[count] = change.new[axis]
    if count not in planes.kept_boxes:
        return None
    return {"k": [planes.kept_boxes[count]]}


DERIVATIONS: dict[str, Callable[[Change, Planes], Attributes]] = {
    "Reshape": reshape_target,
    "Resize": _resize,
    "Slice": _slice,
    "Split": _split,
    "AveragePool": _pool,
    "MaxPool": _pool,
    "Expand": _expand,
    "TopK": _top_k,
    "ConvTranspose": _transposed_convolution,
}
