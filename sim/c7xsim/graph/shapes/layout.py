"""Shape rules of operators that rearrange, join or pick elements."""

from math import prod

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.arithmetic import broadcast
from c7xsim.graph.shapes.operation import Operation, ShapeError, positive_axis

TO_THE_END = 2**62  # as a bound of a Slice, it lies past any side
_THE_REST = -1  # as the length of a piece


def reshape(operation: Operation) -> list[Tensor]:
    """In a Reshape's target, a side of 0 copies the input's, and a side of -1 takes up the rest."""
    source = operation.shape()
    target = operation.required_ints("shape", 1)
    sides = list(target)
    for axis, side in enumerate(target):
        if side == 0 and not operation.attr("allowzero"):
            sides[axis] = source[axis]
    if sides.count(-1) == 1:
        rest = -prod(sides)
        sides[sides.index(-1)] = prod(source) // rest if rest else 0
    if prod(sides) != prod(source) or min(sides, default=0) < 0:
        raise ShapeError(f"it cannot reshape {shape_text(source)} to {target}")
    return operation.result(sides)


def flatten(operation: Operation) -> list[Tensor]:
    """Flatten gives a matrix, whose rows span the axes before `axis` and whose columns span the rest."""
    shape = operation.shape()
    axis = operation.attr("axis", 1)
    return operation.result((prod(shape[:axis]), prod(shape[axis:])))


def squeeze(operation: Operation) -> list[Tensor]:
    """Squeeze drops the named axes, or every axis of length 1 if none is named."""
    shape = operation.shape()
    named = operation.ints("axes", 1)
    if not named:
        return operation.result([side for side in shape if side != 1])
    axes = {positive_axis(axis, len(shape)) for axis in named}
    if any(shape[axis] != 1 for axis in axes):
        raise ShapeError(f"it squeezes axes {named} of {shape_text(shape)}, which are not all 1")
    return operation.result([side for axis, side in enumerate(shape) if axis not in axes])


def unsqueeze(operation: Operation) -> list[Tensor]:
    """Unsqueeze inserts axes of length 1, at positions that are counted in the output."""
    shape = list(operation.shape())
    axes = operation.required_ints("axes", 1)
    for axis in sorted(positive_axis(axis, len(shape) + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return operation.result(shape)


def permutation(operation: Operation) -> list[int]:
    """Return the input axis that each axis of a Transpose's output comes from."""
    rank = len(operation.shape())
    order = [positive_axis(axis, rank) for axis in operation.ints("perm", 1) or reversed(range(rank))]
    if sorted(order) != list(range(rank)):
        raise ShapeError(f"{order} is not a permutation of {rank} axes")
    return order


def transpose(operation: Operation) -> list[Tensor]:
    """Transpose permutes the axes, or reverses them if it has no permutation."""
    return operation.result([operation.shape()[axis] for axis in permutation(operation)])


def concat(operation: Operation) -> list[Tensor]:
    """Concat joins its inputs along `axis`, ignoring the empty ones that exporters leave in shape arithmetic."""
    joined = operation.inputs[2::3] if operation.node.op == "QLinearConcat" else operation.inputs
    parts = [tensor for tensor in joined if tensor and tensor.shape != (0,)] or [operation.tensor()]
    first = parts[0].shape
    axis = positive_axis(operation.attr("axis", 1), len(first))
    length = 0
    for part in parts:
        if len(part.shape) != len(first) or _with_side(part.shape, axis, first[axis]) != first:
            raise ShapeError(f"it joins {shape_text(first)} and {shape_text(part.shape)}, which do not line up")
        length += part.shape[axis]
    return operation.result(_with_side(first, axis, length), parts[0].dtype)


def _with_side(shape: Shape, axis: int, side: int) -> Shape:
    return (*shape[:axis], side, *shape[axis + 1 :])


def split(operation: Operation) -> list[Tensor]:
    """Split cuts its input into the given lengths, or else into equal pieces of which the last may be shorter."""
    shape = operation.shape()
    axis = operation.axis(0)
    count = len(operation.node.outputs)
    lengths = operation.ints("split", 1) or [ceil_div(shape[axis], count)] * (count - 1) + [_THE_REST]
    if lengths.count(_THE_REST) == 1:
        others = sum(lengths) - _THE_REST
        lengths[lengths.index(_THE_REST)] = shape[axis] - others
    if sum(lengths) != shape[axis] or len(lengths) != count:
        raise ShapeError(f"it splits a side of {shape[axis]} into {lengths}")
    return [Tensor(_with_side(shape, axis, length), operation.tensor().dtype) for length in lengths]


def slices(operation: Operation) -> dict[int, slice]:
    """Return the range that a Slice takes on each axis that it names."""
    starts = operation.required_ints("starts", 1)
    ends = operation.required_ints("ends", 2)
    axes = operation.ints("axes", 3) or range(len(starts))
    steps = operation.ints("steps", 4) or [1] * len(starts)
    taken = {}
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        taken[positive_axis(axis, len(operation.shape()))] = slice(start, end, step)
    return taken


def take_slice(operation: Operation) -> list[Tensor]:
    """A Slice's bounds are clamped to its input, as Python's are."""
    shape = list(operation.shape())
    for axis, taken in slices(operation).items():
        shape[axis] = len(range(shape[axis])[taken])
    return operation.result(shape)


def crop(operation: Operation) -> list[Tensor]:
    """Caffe's Crop cuts its first input to the second's shape, from `axis` on."""
    axis = operation.axis(2)
    if any(wanted > side for wanted, side in zip(operation.shape(1)[axis:], operation.shape()[axis:], strict=True)):
        raise ShapeError(f"it crops {shape_text(operation.shape())} to the larger {shape_text(operation.shape(1))}")
    return operation.result(operation.shape()[:axis] + operation.shape(1)[axis:])


def centre_crop(operation: Operation) -> list[Tensor]:
    """CenterCropPad sets the named axes to the given lengths."""
    shape = list(operation.shape())
    axes = operation.attr("axes") or range(len(shape))
    for axis, side in zip(axes, operation.required_ints("shape", 1), strict=True):
        shape[axis] = side
    return operation.result(shape)


def padding(operation: Operation) -> list[tuple[int, int]]:
    """Return what a Pad adds before and after each axis."""
    rank = len(operation.shape())
    pads = operation.required_ints("pads", 1)
    axes = operation.ints("axes", 3) or list(range(rank))
    added = [(0, 0)] * rank
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        added[axis] = (before, after)
    return added


def pad(operation: Operation) -> list[Tensor]:
    """Pad lengthens each axis by its padding. Negative padding crops."""
    sides = []
    for side, (before, after) in zip(operation.shape(), padding(operation), strict=True):
        sides.append(before + side + after)
    return operation.result(sides)


def gather(operation: Operation) -> list[Tensor]:
    """Gather replaces one axis by the shape of its indices."""
    shape = operation.shape()
    axis = operation.axis(0)
    picked = operation.shape(1)[operation.attr("batch_dims", 0) :]
    return operation.result(shape[:axis] + picked + shape[axis + 1 :])


def gather_elements(operation: Operation) -> list[Tensor]:
    """GatherElements gives one value for each index."""
    return operation.result(operation.shape(1))


def gather_nd(operation: Operation) -> list[Tensor]:
    """GatherND picks a block of its input for each row of indices."""
    *outer, depth = operation.shape(1)
    return operation.result((*outer, *operation.shape()[operation.attr("batch_dims", 0) + depth :]))


def expand(operation: Operation) -> list[Tensor]:
    """Expand broadcasts both ways, so a 1 in the target keeps the input's side."""
    return operation.result(broadcast([operation.shape(), tuple(operation.required_ints("shape", 1))]))


def tile(operation: Operation) -> list[Tensor]:
    """Tile multiplies each side by its number of repeats."""
    repeats = operation.required_ints("repeats", 1)
    return operation.result([side * times for side, times in zip(operation.shape(), repeats, strict=True)])


def _divided(side: int, block: int) -> int:
    if side % block:
        raise ShapeError(f"a side of {side} does not divide by {block}")
    return side // block


def depth_to_space(operation: Operation) -> list[Tensor]:
    """DepthToSpace turns channels into blocks of pixels."""
    batch, channels, height, width = operation.shape()
    block = operation.attr("blocksize")
    return operation.result((batch, _divided(channels, block * block), height * block, width * block))


def space_to_depth(operation: Operation) -> list[Tensor]:
    """SpaceToDepth turns blocks of pixels into channels."""
    batch, channels, height, width = operation.shape()
    block = operation.attr("blocksize")
    return operation.result((batch, channels * block * block, _divided(height, block), _divided(width, block)))


def space_and_batch(operation: Operation) -> list[Tensor]:
    """TFLite's SpaceToBatch and BatchToSpace act on the axes from `first_axis`, padding or cropping by `margins`."""
    shape = list(operation.shape())
    blocks = operation.attr("blocks")
    axes = range(operation.attr("first_axis"), operation.attr("first_axis") + len(blocks))
    for axis, block, margin in zip(axes, blocks, operation.attr("margins"), strict=True):
        if operation.node.op == "SpaceToBatch":
            shape[0] *= block
            shape[axis] = _divided(shape[axis] + margin, block)
        else:
            shape[0] = _divided(shape[0], block)
            shape[axis] = shape[axis] * block - margin
    return operation.result(shape)
