"""Shape rules of operators whose output is not laid out like their input.

A length that depends on the data is given its upper bound.
"""

from math import ceil

from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.operation import Operation, positive_axis


def shape_of(operation: Operation) -> list[Tensor]:
    """Shape gives one number for each axis from `start` to `end`."""
    return operation.result([len(operation.shape()[operation.attr("start", 0) : operation.attr("end")])], "int64")


def size_of(operation: Operation) -> list[Tensor]:
    """Size gives one number, the count of elements."""
    return operation.result((), "int64")


def filled(operation: Operation) -> list[Tensor]:
    """The output has the shape that the node is given, and is filled with one value or with noise."""
    fill = operation.attr("value")
    dtype = fill.dtype if fill else operation.attr("to", "float32")
    return operation.result(operation.required_ints("shape", 0), dtype)


def counted_range(operation: Operation) -> list[Tensor]:
    """Range gives one value for each step of `delta` from `start` to `limit`."""
    (start,) = operation.numbers("start", 0) or []
    (limit,) = operation.numbers("limit", 1) or []
    (delta,) = operation.numbers("delta", 2) or []
    return operation.result([max(0, ceil((limit - start) / delta))])


def one_hot(operation: Operation) -> list[Tensor]:
    """OneHot inserts an axis of length `depth` at `axis`."""
    shape = list(operation.shape())
    axis = positive_axis(operation.attr("axis", -1), len(shape) + 1)
    shape.insert(axis, operation.required_ints("depth", 1)[0])
    return operation.result(shape, operation.tensor(2).dtype)


def non_zero(operation: Operation) -> list[Tensor]:
    """NonZero gives at most the coordinates of every element."""
    return operation.result((len(operation.shape()), operation.tensor().elements), "int64")


def compress(operation: Operation) -> list[Tensor]:
    """Compress keeps at most one item for each condition."""
    if operation.attr("axis") is None:
        return operation.result(operation.shape(1))
    axis = operation.axis(0)
    return operation.result(operation.shape()[:axis] + operation.shape(1) + operation.shape()[axis + 1 :])


def unique(operation: Operation) -> list[Tensor]:
    """Unique gives at most all the values, then their first indices, inverse indices and counts."""
    shape = operation.shape()
    count = operation.tensor().elements
    if operation.attr("axis") is None:
        shape = (count,)
    else:
        count = shape[operation.axis(0)]
    return operation.result(shape) + operation.result((count,), "int64") * 3


def suppress(operation: Operation) -> list[Tensor]:
    """NonMaxSuppression keeps at most `max_output_boxes_per_class` boxes of every class."""
    batch, classes, boxes = operation.shape(1)
    each = boxes
    if operation.has(2) and operation.tensor(2).value is not None:
        each = min(boxes, operation.required_ints("max_output_boxes_per_class", 2)[0])
    return operation.result((batch * classes * each, 3), "int64")


def detection(operation: Operation) -> list[Tensor]:
    """A detection layer's attribute `results` gives each output's sides after the batch, and its type."""
    return [Tensor((operation.shape()[0], *sides), dtype) for sides, dtype in operation.attr("results")]


def prior_boxes(operation: Operation) -> list[Tensor]:
    """Caffe's PriorBox gives each prior's corners and variances. They depend only on the size, so are constant."""
    _, _, height, width = operation.shape()
    return [Tensor((1, 2, height * width * operation.attr("priors") * 4), constant=True)]
