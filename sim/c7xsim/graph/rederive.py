"""Re-derive constants that an exporter baked in for one input size, from what they meant at that size."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from c7xsim.graph.ir import Shape
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import slices

Planes = Mapping[Shape, Shape]  # height and width at the exported size -> the same planes now
_TO_THE_END = 2**62
_MOST_BINS = 8


def rederived(operation: Operation, exported: Operation, exported_output: Shape, planes: Planes) -> Operation:
    """The call with its baked parameters replaced by attributes that suit the new size."""
    derive = _DERIVATIONS.get(operation.node.op)
    attrs = derive(operation, exported, exported_output, planes) if derive else None
    return (
        operation._replace(node=replace(operation.node, attrs={**operation.node.attrs, **attrs}))
        if attrs
        else operation
    )


def _is_baked(operation: Operation, exported: Operation) -> bool:
    """Parameters that follow the size by shape arithmetic need no help."""
    return all(
        now is None or then is None or now.value is None or then.value is None or np.array_equal(now.value, then.value)
        for now, then in zip(operation.inputs[1:], exported.inputs[1:], strict=True)
    )


def _reshape(operation: Operation, exported: Operation, old_output: Shape, planes: Planes) -> dict[str, Any] | None:
    old, new = exported.shape(), operation.shape()
    if old == new or len(old) != len(new) or 0 in old or not _is_baked(operation, exported):
        return None
    target = operation.required_ints("shape", 1)
    sides: list[int] = []
    for inputs, outputs in _matching_groups(old, old_output):
        group = _regrouped(old[inputs], new[inputs], old_output[outputs], target[outputs], planes)
        if group is None:
            return None
        sides += group
    return {"shape": sides + [1] * (len(old_output) - len(sides))}


def _matching_groups(source: Shape, target: Shape) -> list[tuple[slice, slice]]:
    """Runs of axes that hold the same elements before and after a reshape."""
    groups = []
    source_start = target_start = 0
    while source_start < len(source) and target_start < len(target):
        source_end, target_end = source_start + 1, target_start + 1
        while (have := prod(source[source_start:source_end])) != (want := prod(target[target_start:target_end])):
            source_end, target_end = source_end + (have < want), target_end + (have > want)
        groups.append((slice(source_start, source_end), slice(target_start, target_end)))
        source_start, target_start = source_end, target_end
    return groups


def _regrouped(old: Shape, new: Shape, old_output: Shape, target: list[int], planes: Planes) -> list[int] | None:
    sides = list(old_output)
    if old == new:
        return sides
    for axis in range(len(sides) - 1):  # tokens folded back into a feature map
        guess = [*sides[:axis], *planes.get(old_output[axis : axis + 2], (0, 0)), *sides[axis + 2 :]]
        if prod(guess) == prod(new):
            return guess
    # Otherwise one side takes up the change: the open one, or the outermost that is not made of unchanged axes.
    unchanged_lead = prod(old[: next(axis for axis, side in enumerate(old) if side != new[axis])])
    outermost = next((axis for axis in range(len(sides)) if unchanged_lead % prod(sides[: axis + 1])), len(sides) - 1)
    axis = target.index(-1) if -1 in target else outermost
    sides[axis], remainder = divmod(sides[axis] * prod(new), prod(old))
    return None if remainder else sides


def _resize(operation: Operation, exported: Operation, old_output: Shape, planes: Planes) -> dict[str, Any] | None:
    old, new = exported.shape(), operation.shape()
    if len(old) != 4:
        return None
    by_sizes = operation.has(3) or "sizes" in operation.node.attrs
    if by_sizes:
        if (operation.ints("sizes", 3) or [])[-2:] != (exported.ints("sizes", 3) or [])[-2:]:
            return None
    else:
        whole = all(
            scale.is_integer() or (1 / scale).is_integer() for scale in map(float, operation.numbers("scales", 2) or ())
        )
        # A pooling pyramid's bins are as many at any size, so the scale that spreads them again cannot stay.
        from_bins = old[2:] == new[2:] and max(old[2:]) <= _MOST_BINS and old_output[2] > 2 * old[2]
        if not _is_baked(operation, exported) or (whole and not from_bins):
            return None  # a true scale factor; the others stand for a target size
    scaled = tuple(max(1, round(n * out / o)) for n, out, o in zip(new[2:], old_output[2:], old[2:], strict=True))
    plane = planes.get(old_output[2:], scaled)
    return {"sizes": [*new[:2], *plane], "axes": None, "by_scales": not by_sizes}


def _slice(operation: Operation, exported: Operation, _: Shape, __: Planes) -> dict[str, Any] | None:
    old, new = exported.shape(), operation.shape()
    if operation.tensor().constant or old == new or not _is_baked(operation, exported):
        return None
    taken = slices(operation)
    return {
        "starts": [_moved(part.start, old[axis], new[axis]) for axis, part in taken.items()],
        "ends": [_moved(part.stop, old[axis], new[axis]) for axis, part in taken.items()],
    }


def _moved(bound: int, old: int, new: int) -> int:
    """A slice bound keeps its fraction of the side if that is a simple one, else its distance from the nearer end."""
    if bound <= 0 or old == new:
        return bound
    if bound >= old:
        return _TO_THE_END
    if min(bound, old - bound) > 2 and any(bound * parts % old == 0 for parts in (2, 3, 4)):
        return bound * new // old
    return bound if 2 * bound <= old else new - (old - bound)


def _split(operation: Operation, exported: Operation, _: Shape, planes: Planes) -> dict[str, Any] | None:
    axis, lengths = operation.axis(0), operation.ints("split", 1)
    old, new = exported.shape()[axis], operation.shape()[axis]
    if not lengths or -1 in lengths or old == new or not _is_baked(operation, exported):
        return None
    areas = {prod(before): prod(after) for before, after in planes.items()}
    by_area = [areas.get(length, length) for length in lengths]
    return {"split": by_area if sum(by_area) == new else [length * new // old for length in lengths]}


def _pool(operation: Operation, exported: Operation, old_output: Shape, _: Planes) -> dict[str, Any] | None:
    """A window over the whole plane was a global pool, and a large tiling average an adaptive one."""
    kernel, plane = tuple(operation.attr("kernel_shape")), operation.shape()[2:]
    if any(operation.attr("pads") or ()):
        return None
    if kernel == exported.shape()[2:] and max(kernel) > 3:
        return {"kernel_shape": plane, "auto_pad": "", "strides": plane}
    if operation.node.op == "AveragePool" and min(kernel) > 4 and kernel == tuple(operation.attr("strides") or ()):
        window = [max(1, side // bins) for side, bins in zip(plane, old_output[2:], strict=True)]
        return {"kernel_shape": window, "strides": window}
    return None


def _expand(operation: Operation, exported: Operation, old_output: Shape, planes: Planes) -> dict[str, Any] | None:
    if len(old_output) != 4 or old_output[2:] not in planes or not _is_baked(operation, exported):
        return None
    return {"shape": [*old_output[:2], *planes[old_output[2:]]]}


def _transposed_convolution(
    operation: Operation, exported: Operation, old_output: Shape, _: Planes
) -> dict[str, Any] | None:
    if not operation.attr("output_shape"):
        return None
    strides = operation.attr("strides") or (1,) * len(old_output[2:])
    sides = zip(old_output[2:], operation.shape()[2:], exported.shape()[2:], strides, strict=True)
    return {"output_shape": [out + (new - old) * stride for out, new, old, stride in sides]}


_DERIVATIONS = {
    "Reshape": _reshape,
    "Resize": _resize,
    "Slice": _slice,
    "Split": _split,
    "AveragePool": _pool,
    "MaxPool": _pool,
    "Expand": _expand,
    "ConvTranspose": _transposed_convolution,
}
