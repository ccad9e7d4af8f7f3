"""Operators that rearrange, join or pick elements."""

from math import prod

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.arithmetic import broadcast
from c7xsim.graph.shapes.registry import Operation, ShapeError, positive_axis, rule


@rule("Reshape")
def reshape(operation: Operation) -> list[Tensor]:
    source, target = operation.shape(), operation.required_ints("shape", 1)
    sides = [
        source[axis] if side == 0 and not operation.attr("allowzero") else side for axis, side in enumerate(target)
    ]
    if sides.count(-1) == 1:
        rest = -prod(sides)
        sides[sides.index(-1)] = prod(source) // rest if rest else 0
    if prod(sides) != prod(source) or any(side < 0 for side in sides):
        raise ShapeError(f"it cannot reshape {shape_text(source)} to {target}")
    return operation.result(sides)


@rule("Flatten")
def flatten(operation: Operation) -> list[Tensor]:
    shape, axis = operation.shape(), operation.attr("axis", 1)
    return operation.result((prod(shape[:axis]), prod(shape[axis:])))


@rule("Squeeze")
def squeeze(operation: Operation) -> list[Tensor]:
    shape = operation.shape()
    named = operation.ints("axes", 1)
    axes = {positive_axis(axis, len(shape)) for axis in named} if named else {a for a, n in enumerate(shape) if n == 1}
    if any(shape[axis] != 1 for axis in axes):
        raise ShapeError(f"it squeezes axes {named} of {shape_text(shape)}, which are not all 1")
    return operation.result([side for axis, side in enumerate(shape) if axis not in axes])


@rule("Unsqueeze")
def unsqueeze(operation: Operation) -> list[Tensor]:
    shape, axes = list(operation.shape()), operation.required_ints("axes", 1)
    for axis in sorted(positive_axis(axis, len(shape) + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return operation.result(shape)


def permutation(operation: Operation) -> list[int]:
    rank = len(operation.shape())
    order = [positive_axis(axis, rank) for axis in operation.ints("perm", 1) or reversed(range(rank))]
    if sorted(order) != list(range(rank)):
        raise ShapeError(f"{order} is no permutation of {rank} axes")
    return order


@rule("Transpose")
def transpose(operation: Operation) -> list[Tensor]:
    return operation.result([operation.shape()[axis] for axis in permutation(operation)])


@rule("Concat QLinearConcat")
def concat(operation: Operation) -> list[Tensor]:
    joined = operation.inputs[2::3] if operation.node.op == "QLinearConcat" else operation.inputs
    parts = [tensor for tensor in joined if tensor and tensor.shape != (0,)] or [operation.tensor()]
    first = parts[0].shape
    axis = positive_axis(operation.attr("axis", 1), len(first))
    for part in parts:
        if (
            len(part.shape) != len(first)
            or part.shape[:axis] + part.shape[axis + 1 :] != first[:axis] + first[axis + 1 :]
        ):
            raise ShapeError(f"it joins {shape_text(first)} and {shape_text(part.shape)}, which do not line up")
    return operation.result(
        (*first[:axis], sum(part.shape[axis] for part in parts), *first[axis + 1 :]), parts[0].dtype
    )


@rule("Split")
def split(operation: Operation) -> list[Tensor]:
    shape, axis, count = operation.shape(), operation.axis(0), len(operation.node.outputs)
    each = ceil_div(shape[axis], count)
    lengths = operation.ints("split", 1) or [each] * (count - 1) + [-1]
    if lengths.count(-1) == 1:
        lengths[lengths.index(-1)] = shape[axis] - sum(lengths) - 1
    if sum(lengths) != shape[axis] or len(lengths) != count:
        raise ShapeError(f"it splits a side of {shape[axis]} into {lengths}")
    return [Tensor((*shape[:axis], length, *shape[axis + 1 :]), operation.tensor().dtype) for length in lengths]


def slices(operation: Operation) -> dict[int, slice]:
    """What a Slice takes, by axis."""
    starts, ends = operation.required_ints("starts", 1), operation.required_ints("ends", 2)
    axes = operation.ints("axes", 3) or range(len(starts))
    steps = operation.ints("steps", 4) or [1] * len(starts)
    return {
        positive_axis(axis, len(operation.shape())): slice(start, end, step)
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }


@rule("Slice")
def take_slice(operation: Operation) -> list[Tensor]:
    shape = list(operation.shape())
    for axis, taken in slices(operation).items():
        shape[axis] = len(range(shape[axis])[taken])
    return operation.result(shape)


@rule("Crop")
def crop(operation: Operation) -> list[Tensor]:
    """Caffe's: the first input, cut to the second's shape from `axis` on."""
    axis = operation.axis(2)
    if any(wanted > side for wanted, side in zip(operation.shape(1)[axis:], operation.shape()[axis:], strict=True)):
        raise ShapeError(f"it crops {shape_text(operation.shape())} to the larger {shape_text(operation.shape(1))}")
    return operation.result(operation.shape()[:axis] + operation.shape(1)[axis:])


@rule("CenterCropPad")
def centre_crop(operation: Operation) -> list[Tensor]:
    shape = list(operation.shape())
    for axis, side in zip(
        operation.attr("axes") or range(len(shape)), operation.required_ints("shape", 1), strict=True
    ):
        shape[axis] = side
    return operation.result(shape)


def padding(operation: Operation) -> list[tuple[int, int]]:
    """What a Pad adds before and after each axis."""
    rank = len(operation.shape())
    pads, axes = operation.required_ints("pads", 1), operation.ints("axes", 3) or list(range(rank))
    added = [(0, 0)] * rank
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        added[axis] = (before, after)
    return added


@rule("Pad")
def pad(operation: Operation) -> list[Tensor]:
    return operation.result(
        [side + sum(added) for side, added in zip(operation.shape(), padding(operation), strict=True)]
    )


@rule("Gather")
def gather(operation: Operation) -> list[Tensor]:
    shape, axis = operation.shape(), operation.axis(0)
    return operation.result(shape[:axis] + operation.shape(1)[operation.attr("batch_dims", 0) :] + shape[axis + 1 :])


@rule("GatherElements")
def gather_elements(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape(1))


@rule("GatherND")
def gather_nd(operation: Operation) -> list[Tensor]:
    *outer, depth = operation.shape(1)
    return operation.result((*outer, *operation.shape()[operation.attr("batch_dims", 0) + depth :]))


@rule("Expand")
def expand(operation: Operation) -> list[Tensor]:
    return operation.result(broadcast([operation.shape(), tuple(operation.required_ints("shape", 1))]))


@rule("Tile")
def tile(operation: Operation) -> list[Tensor]:
    return operation.result(
        [side * times for side, times in zip(operation.shape(), operation.required_ints("repeats", 1), strict=True)]
    )


def _divided(side: int, block: int) -> int:
    if side % block:
        raise ShapeError(f"a side of {side} does not divide by {block}")
    return side // block


@rule("DepthToSpace")
def depth_to_space(operation: Operation) -> list[Tensor]:
    (batch, channels, height, width), block = operation.shape(), operation.attr("blocksize")
    return operation.result((batch, _divided(channels, block * block), height * block, width * block))


@rule("SpaceToDepth")
def space_to_depth(operation: Operation) -> list[Tensor]:
    (batch, channels, height, width), block = operation.shape(), operation.attr("blocksize")
    return operation.result((batch, channels * block * block, _divided(height, block), _divided(width, block)))


@rule("SpaceToBatch BatchToSpace")
def space_and_batch(operation: Operation) -> list[Tensor]:
    """TFLite's, on the axes from `first_axis`; `margins` is what is padded or cropped on each."""
    shape, blocks = list(operation.shape()), operation.attr("blocks")
    to_batch = operation.node.op == "SpaceToBatch"
    shape[0] = shape[0] * prod(blocks) if to_batch else _divided(shape[0], prod(blocks))
    for axis, (block, margin) in enumerate(
        zip(blocks, operation.attr("margins"), strict=True), operation.attr("first_axis")
    ):
        shape[axis] = _divided(shape[axis] + margin, block) if to_batch else shape[axis] * block - margin
    return operation.result(shape)
