"""Shape rules of element-wise operators, normalisations and reductions."""

from collections.abc import Sequence
from itertools import zip_longest
from math import inf

from c7xsim.base.units import shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.operation import Operation, ShapeError, positive_axis

SOFTMAXES = ("Softmax", "LogSoftmax", "Hardmax")
DEFAULT_EPSILON = 1e-5  # of ONNX's normalisation operators


def broadcast(shapes: Sequence[Shape]) -> Shape:
    """Return the shape that all of these broadcast to, by NumPy's rules."""
    if len(set(shapes)) == 1:
        return shapes[0]
    sides = []
    for column in zip_longest(*map(reversed, shapes), fillvalue=1):
        distinct = set(column) - {1}
        if len(distinct) > 1:
            raise ShapeError(f"the shapes {' and '.join(map(shape_text, shapes))} do not match")
        sides.append(distinct.pop() if distinct else 1)
    return tuple(reversed(sides))


def _broadcast_inputs(operation: Operation) -> Shape:
    return broadcast([tensor.shape for tensor in operation.inputs if tensor])


def unchanged(operation: Operation) -> list[Tensor]:
    """The output has the first input's shape and type."""
    return operation.result(operation.shape())


def dropout(operation: Operation) -> list[Tensor]:
    """Dropout gives its values and their mask."""
    return operation.result(operation.shape()) + operation.result(operation.shape(), "bool")


def batch_norm(operation: Operation) -> list[Tensor]:
    """BatchNormalization gives its values, then the statistics that training uses."""
    statistic = operation.result(operation.shape()[1:2])
    return operation.result(operation.shape()) + statistic * 4  # running and saved means and variances


def layer_norm(operation: Operation) -> list[Tensor]:
    """LayerNormalization keeps its input's shape, so a scale that was made for a larger size is refused."""
    shape = operation.shape()
    axis = operation.axis(-1)
    if operation.has(1) and broadcast([shape, operation.shape(1)]) != shape:
        raise ShapeError(f"its scale is {shape_text(operation.shape(1))} and its input {shape_text(shape)}")
    statistic = operation.result(shape[:axis] + (1,) * (len(shape) - axis))
    return operation.result(shape) + statistic * 2  # the mean and the inverse deviation


def elementwise(operation: Operation) -> list[Tensor]:
    """The output has the shape that the inputs broadcast to."""
    return operation.result(_broadcast_inputs(operation))


def comparison(operation: Operation) -> list[Tensor]:
    """The output is boolean, with the shape that the inputs broadcast to."""
    return operation.result(_broadcast_inputs(operation), "bool")


def where(operation: Operation) -> list[Tensor]:
    """Where broadcasts its inputs, and has the type of its values and not of its condition."""
    return operation.result(_broadcast_inputs(operation), operation.tensor(1).dtype)


def quantised_elementwise(operation: Operation) -> list[Tensor]:
    """The two operands broadcast together. Each is followed among the inputs by its scale and zero point."""
    return operation.result(broadcast([operation.shape(0), operation.shape(3)]))


def cast(operation: Operation) -> list[Tensor]:
    """The output has the input's shape and the type `to`. This also serves operators such as RandomNormalLike."""
    return operation.result(operation.shape(), operation.attr("to"))


def typed_like_second_input(operation: Operation) -> list[Tensor]:
    """The output has the first input's shape and the second's type, as in CastLike and DequantizeLinear."""
    return operation.result(operation.shape(), operation.tensor(1).dtype if operation.has(1) else "float32")


def quantise(operation: Operation) -> list[Tensor]:
    """QuantizeLinear's output has the type of its zero point."""
    if operation.has(2):
        return operation.result(operation.shape(), operation.tensor(2).dtype)
    return operation.result(operation.shape(), operation.attr("to", "uint8"))


def quantise_dynamically(operation: Operation) -> list[Tensor]:
    """DynamicQuantizeLinear gives the values, their scale and their zero point."""
    return [Tensor(operation.shape(), "uint8"), Tensor(()), Tensor((), "uint8")]


def clip_bounds(operation: Operation) -> tuple[float, float]:
    """Return the least and the most that a Clip lets through."""
    (low,) = operation.numbers("min", 1) or [-inf]
    (high,) = operation.numbers("max", 2) or [inf]
    return low, high


def reduced_axes(operation: Operation) -> list[int]:
    """Return the axes that a reduction runs along, counted from the front."""
    rank = len(operation.shape())
    if axes := operation.ints("axes", 1):
        return sorted({positive_axis(axis, rank) for axis in axes})
    if operation.attr("noop_with_empty_axes"):
        return []
    return list(range(rank))


def _without(operation: Operation, axes: Sequence[int]) -> list[int]:
    sides = []
    for axis, side in enumerate(operation.shape()):
        if axis not in axes:
            sides.append(side)
        elif operation.attr("keepdims", 1):
            sides.append(1)
    return sides


def reduce(operation: Operation) -> list[Tensor]:
    """A Reduce operator drops its axes, or with `keepdims` leaves them at length 1."""
    return operation.result(_without(operation, reduced_axes(operation)))


def arg_extreme(operation: Operation) -> list[Tensor]:
    """ArgMax and ArgMin reduce one axis to an index."""
    return operation.result(_without(operation, [operation.axis(0)]), operation.attr("to", "int64"))


def top_k(operation: Operation) -> list[Tensor]:
    """TopK gives the `k` values along its axis, and their indices."""
    shape = list(operation.shape())
    axis = operation.axis(-1)
    (count,) = operation.required_ints("k", 1)
    if count > shape[axis]:
        raise ShapeError(f"it takes the top {count} of only {shape[axis]} values")
    shape[axis] = count
    return operation.result(shape) + operation.result(shape, "int64")
