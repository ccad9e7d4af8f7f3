"""Re-derive the parameters that name sides or positions.

Each function in DERIVATIONS returns the attributes that change at the new size, or None if none does.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Shape
from c7xsim.graph.resizing.planes import Planes, ResizedNode
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import TO_THE_END, slices
from c7xsim.graph.shapes.windows import is_by_sizes

Attributes = dict[str, Any] | None
_MOST_BINS = 8  # on a side, in a pooling pyramid
_LARGEST_PLAIN_POOL = 3  # a window up to this size that covers the plane does so by chance
_LARGEST_PLAIN_AVERAGE = 4


class _AxisRun(Struct, frozen=True):
    """A run of axes that holds the same elements before and after a reshape."""

    old: Shape  # of the input, as exported
    new: Shape  # of the input, at the new size
    old_output: Shape
    target: list[int]  # as the file writes it
    is_first: bool


def _reshape(change: ResizedNode, planes: Planes) -> Attributes:
    """Resize a Reshape's target run by run of axes, so that a -1 cannot silently absorb another axis's change."""
    if len(change.old) != len(change.new) or 0 in change.old or not change.is_baked:
        return None
    sides: list[int] = []
    for group in _groups(change):
        regrouped = _regrouped(group, planes)
        if regrouped is None:
            return None
        sides += regrouped
    sides += [1] * (len(change.old_output) - len(sides))
    if change.old == change.new and tuple(sides) == change.old_output:
        return None
    return {"shape": sides}


def _groups(change: ResizedNode) -> Iterator[_AxisRun]:
    source = change.old
    result = change.old_output
    target = change.now.required_ints("shape", 1)
    source_start = 0
    result_start = 0
    while source_start < len(source) and result_start < len(result):
        inputs = slice(source_start, source_start + 1)
        outputs = slice(result_start, result_start + 1)
        while prod(source[inputs]) != prod(result[outputs]):
            if prod(source[inputs]) < prod(result[outputs]):
                inputs = slice(source_start, inputs.stop + 1)
            else:
                outputs = slice(result_start, outputs.stop + 1)
        yield _AxisRun(source[inputs], change.new[inputs], result[outputs], target[outputs], is_first=source_start == 0)
        source_start = inputs.stop
        result_start = outputs.stop


def _regrouped(group: _AxisRun, planes: Planes) -> list[int] | None:
    sides = list(group.old_output)
    # Tokens that fold back into a plane come first: they are as many as before if height and width changed places.
    for axis in range(len(sides) - 1):
        plane = planes.sides.get(group.old_output[axis : axis + 2])
        if plane and prod(sides[:axis]) * prod(plane) * prod(sides[axis + 2 :]) == prod(group.new):
            return [*sides[:axis], *plane, *sides[axis + 2 :]]
    if group.old == group.new:
        return sides
    axis = _absorbing_axis(group)
    sides[axis], remainder = divmod(sides[axis] * prod(group.new), prod(group.old))
    return None if remainder else sides


def _absorbing_axis(group: _AxisRun) -> int:
    """Choose the axis that takes up the change: the -1, or else the outermost that is not made of unchanged axes."""
    if -1 in group.target:
        return group.target.index(-1)
    unchanged = 1
    for old, new in zip(group.old, group.new, strict=True):
        if old != new:
            break
        unchanged *= old
    last = len(group.old_output) - 1
    if group.is_first and len(group.old) == 2 and group.old[0] == group.new[0] and last == 1:
        return last  # area attention deals the tokens out to a fixed number of areas, along the batch
    for axis in range(last):
        if unchanged % prod(group.old_output[: axis + 1]):
            return axis
    return last


def _resize(change: ResizedNode, planes: Planes) -> Attributes:
    if len(change.old) != 4:
        return None
    by_sizes = is_by_sizes(change.now)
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


def _is_true_scale(change: ResizedNode) -> bool:
    """Tell whether a Resize's scales are meant as a factor, and do not stand for a target size."""
    for scale in map(float, change.now.numbers("scales", 2) or ()):
        if not scale.is_integer() and not (1 / scale).is_integer():
            return False
    # A pooling pyramid's bins are as many at any size, so the scale that spreads them again cannot stay.
    reads_bins = change.old[2:] == change.new[2:] and max(change.old[2:]) <= _MOST_BINS
    return not (reads_bins and change.old_output[2] > 2 * change.old[2])


def _slice(change: ResizedNode, _: Planes) -> Attributes:
    if change.now.tensor().constant or change.old == change.new or not change.is_baked:
        return None
    starts = []
    ends = []
    for axis, taken in slices(change.now).items():
        starts.append(_moved(taken.start, change.old[axis], change.new[axis]))
        ends.append(_moved(taken.stop, change.old[axis], change.new[axis]))
    return {"starts": starts, "ends": ends}


def _moved(bound: int, old: int, new: int) -> int:
    """Move a slice bound. It keeps a simple fraction of the side, or else its distance from the nearer end."""
    if bound <= 0 or old == new:
        return bound
    if bound >= old:
        return TO_THE_END
    is_border = min(bound, old - bound) <= 2
    if not is_border and any(bound * parts % old == 0 for parts in (2, 3, 4)):
        return bound * new // old
    if 2 * bound <= old:
        return bound
    return new - (old - bound)


def _split(change: ResizedNode, planes: Planes) -> Attributes:
    """Resize a Split's pieces. Those that are whole feature maps follow them, and others keep their share."""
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


def _pool(change: ResizedNode, _: Planes) -> Attributes:
    """Keep a pool global if its window covered the input, and keep the number of bins of a large average pool."""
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


def _expand(change: ResizedNode, planes: Planes) -> Attributes:
    """Resize an Expand's target, so that it follows its input and the feature map that it broadcasts over."""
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


def _transposed_convolution(change: ResizedNode, _: Planes) -> Attributes:
    if not change.now.attr("output_shape"):
        return None
    sides = list(change.old_output[2:])
    for axis, stride in enumerate(change.now.attr("strides") or [1] * len(sides)):
        sides[axis] += (change.new[2 + axis] - change.old[2 + axis]) * stride
    return {"output_shape": sides}


def _top_k(change: ResizedNode, planes: Planes) -> Attributes:
    """Lower `k` here and in later TopK nodes, if a detector now has fewer cells than the boxes that it would keep."""
    (count,) = change.now.required_ints("k", 1)
    axis = change.now.axis(-1)
    if count > change.new[axis] and planes.levels_along(change.old[axis], change.new[axis]):
        planes.kept_boxes[count] = change.new[axis]
    if count not in planes.kept_boxes:
        return None
    return {"k": [planes.kept_boxes[count]]}


DERIVATIONS: dict[str, Callable[[ResizedNode, Planes], Attributes]] = {
    "Reshape": _reshape,
    "Resize": _resize,
    "Slice": _slice,
    "Split": _split,
    "AveragePool": _pool,
    "MaxPool": _pool,
    "Expand": _expand,
    "TopK": _top_k,
    "ConvTranspose": _transposed_convolution,
}
