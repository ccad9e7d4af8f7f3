"""Operators that rearrange, join or pick elements."""

from math import prod

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.arithmetic import broadcast
from c7xsim.graph.shapes.registry import Call, ShapeError, positive_axis, rule


@rule("Reshape")
def reshape(call: Call) -> list[Tensor]:
    source, target = call.shape(), call.required_ints("shape", 1)
    sides = [source[axis] if side == 0 and not call.attr("allowzero") else side for axis, side in enumerate(target)]
    if sides.count(-1) == 1:
        rest = -prod(sides)
        sides[sides.index(-1)] = prod(source) // rest if rest else 0
    if prod(sides) != prod(source) or any(side < 0 for side in sides):
        raise ShapeError(f"it cannot reshape {shape_text(source)} to {target}")
    return call.result(sides)


@rule("Flatten")
def flatten(call: Call) -> list[Tensor]:
    shape, axis = call.shape(), call.attr("axis", 1)
    return call.result((prod(shape[:axis]), prod(shape[axis:])))


@rule("Squeeze")
def squeeze(call: Call) -> list[Tensor]:
    shape = call.shape()
    named = call.ints("axes", 1)
    axes = {positive_axis(axis, len(shape)) for axis in named} if named else {a for a, n in enumerate(shape) if n == 1}
    if any(shape[axis] != 1 for axis in axes):
        raise ShapeError(f"it squeezes axes {named} of {shape_text(shape)}, which are not all 1")
    return call.result([side for axis, side in enumerate(shape) if axis not in axes])


@rule("Unsqueeze")
def unsqueeze(call: Call) -> list[Tensor]:
    shape, axes = list(call.shape()), call.required_ints("axes", 1)
    for axis in sorted(positive_axis(axis, len(shape) + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return call.result(shape)


def permutation(call: Call) -> list[int]:
    rank = len(call.shape())
    order = [positive_axis(axis, rank) for axis in call.ints("perm", 1) or reversed(range(rank))]
    if sorted(order) != list(range(rank)):
        raise ShapeError(f"{order} is no permutation of {rank} axes")
    return order


@rule("Transpose")
def transpose(call: Call) -> list[Tensor]:
    return call.result([call.shape()[axis] for axis in permutation(call)])


@rule("Concat QLinearConcat")
def concat(call: Call) -> list[Tensor]:
    joined = call.inputs[2::3] if call.node.op == "QLinearConcat" else call.inputs
    parts = [tensor for tensor in joined if tensor and tensor.shape != (0,)] or [call.tensor()]
    first = parts[0].shape
    axis = positive_axis(call.attr("axis", 1), len(first))
    for part in parts:
        if (
            len(part.shape) != len(first)
            or part.shape[:axis] + part.shape[axis + 1 :] != first[:axis] + first[axis + 1 :]
        ):
            raise ShapeError(f"it joins {shape_text(first)} and {shape_text(part.shape)}, which do not line up")
    return call.result((*first[:axis], sum(part.shape[axis] for part in parts), *first[axis + 1 :]), parts[0].dtype)


@rule("Split")
def split(call: Call) -> list[Tensor]:
    shape, axis, count = call.shape(), call.axis(0), len(call.node.outputs)
    each = ceil_div(shape[axis], count)
    lengths = call.ints("split", 1) or [each] * (count - 1) + [-1]
    if lengths.count(-1) == 1:
        lengths[lengths.index(-1)] = shape[axis] - sum(lengths) - 1
    if sum(lengths) != shape[axis] or len(lengths) != count:
        raise ShapeError(f"it splits a side of {shape[axis]} into {lengths}")
    return [Tensor((*shape[:axis], length, *shape[axis + 1 :]), call.tensor().dtype) for length in lengths]


def slices(call: Call) -> dict[int, slice]:
    """What a Slice takes, by axis."""
    starts, ends = call.required_ints("starts", 1), call.required_ints("ends", 2)
    axes = call.ints("axes", 3) or range(len(starts))
    steps = call.ints("steps", 4) or [1] * len(starts)
    return {
        positive_axis(axis, len(call.shape())): slice(start, end, step)
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }


@rule("Slice")
def take_slice(call: Call) -> list[Tensor]:
    shape = list(call.shape())
    for axis, taken in slices(call).items():
        shape[axis] = len(range(shape[axis])[taken])
    return call.result(shape)


@rule("Crop")
def crop(call: Call) -> list[Tensor]:
    """Caffe's: the first input, cut to the second's shape from `axis` on."""
    axis = call.axis(2)
    if any(wanted > side for wanted, side in zip(call.shape(1)[axis:], call.shape()[axis:], strict=True)):
        raise ShapeError(f"it crops {shape_text(call.shape())} to the larger {shape_text(call.shape(1))}")
    return call.result(call.shape()[:axis] + call.shape(1)[axis:])


@rule("CenterCropPad")
def centre_crop(call: Call) -> list[Tensor]:
    shape = list(call.shape())
    for axis, side in zip(call.attr("axes") or range(len(shape)), call.required_ints("shape", 1), strict=True):
        shape[axis] = side
    return call.result(shape)


def padding(call: Call) -> list[tuple[int, int]]:
    """What a Pad adds before and after each axis."""
    rank = len(call.shape())
    pads, axes = call.required_ints("pads", 1), call.ints("axes", 3) or list(range(rank))
    added = [(0, 0)] * rank
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        added[axis] = (before, after)
    return added


@rule("Pad")
def pad(call: Call) -> list[Tensor]:
    return call.result([side + sum(added) for side, added in zip(call.shape(), padding(call), strict=True)])


@rule("Gather")
def gather(call: Call) -> list[Tensor]:
    shape, axis = call.shape(), call.axis(0)
    return call.result(shape[:axis] + call.shape(1)[call.attr("batch_dims", 0) :] + shape[axis + 1 :])


@rule("GatherElements")
def gather_elements(call: Call) -> list[Tensor]:
    return call.result(call.shape(1))


@rule("GatherND")
def gather_nd(call: Call) -> list[Tensor]:
    *outer, depth = call.shape(1)
    return call.result((*outer, *call.shape()[call.attr("batch_dims", 0) + depth :]))


@rule("Expand")
def expand(call: Call) -> list[Tensor]:
    return call.result(broadcast([call.shape(), tuple(call.required_ints("shape", 1))]))


@rule("Tile")
def tile(call: Call) -> list[Tensor]:
    return call.result(
        [side * times for side, times in zip(call.shape(), call.required_ints("repeats", 1), strict=True)]
    )


def _divided(side: int, block: int) -> int:
    if side % block:
        raise ShapeError(f"a side of {side} does not divide by {block}")
    return side // block


@rule("DepthToSpace")
def depth_to_space(call: Call) -> list[Tensor]:
    (batch, channels, height, width), block = call.shape(), call.attr("blocksize")
    return call.result((batch, _divided(channels, block * block), height * block, width * block))


@rule("SpaceToDepth")
def space_to_depth(call: Call) -> list[Tensor]:
    (batch, channels, height, width), block = call.shape(), call.attr("blocksize")
    return call.result((batch, channels * block * block, _divided(height, block), _divided(width, block)))


@rule("SpaceToBatch BatchToSpace")
def space_and_batch(call: Call) -> list[Tensor]:
    """TFLite's, on the axes from `first_axis`; `margins` is what is padded or cropped on each."""
    shape, blocks = list(call.shape()), call.attr("blocks")
    to_batch = call.node.op == "SpaceToBatch"
    shape[0] = shape[0] * prod(blocks) if to_batch else _divided(shape[0], prod(blocks))
    for axis, (block, margin) in enumerate(zip(blocks, call.attr("margins"), strict=True), call.attr("first_axis")):
        shape[axis] = _divided(shape[axis] + margin, block) if to_batch else shape[axis] * block - margin
    return call.result(shape)
