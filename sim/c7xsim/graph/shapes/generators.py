"""Operators whose output is not laid out like their input. A length that depends on the data is taken at its most."""

from math import ceil

from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.registry import Operation, positive_axis, rule


@rule("Shape")
def shape_of(operation: Operation) -> list[Tensor]:
    return operation.result([len(operation.shape()[operation.attr("start", 0) : operation.attr("end")])], "int64")


@rule("Size")
def size_of(operation: Operation) -> list[Tensor]:
    return operation.result((), "int64")


@rule("ConstantOfShape RandomNormal RandomUniform")
def filled(operation: Operation) -> list[Tensor]:
    fill = operation.attr("value")
    return operation.result(operation.required_ints("shape", 0), fill.dtype if fill else "float32")


@rule("Range")
def counted_range(operation: Operation) -> list[Tensor]:
    start, limit, delta = (
        (operation.numbers(name, index) or [])[0] for index, name in enumerate(("start", "limit", "delta"))
    )
    return operation.result([max(0, ceil((limit - start) / delta))])


@rule("OneHot")
def one_hot(operation: Operation) -> list[Tensor]:
    shape = list(operation.shape())
    shape.insert(positive_axis(operation.attr("axis", -1), len(shape) + 1), operation.required_ints("depth", 1)[0])
    return operation.result(shape, operation.tensor(2).dtype)


@rule("NonZero")
def non_zero(operation: Operation) -> list[Tensor]:
    return operation.result((len(operation.shape()), operation.tensor().elements), "int64")


@rule("Compress")
def compress(operation: Operation) -> list[Tensor]:
    if operation.attr("axis") is None:
        return operation.result(operation.shape(1))
    axis = operation.axis(0)
    return operation.result(operation.shape()[:axis] + operation.shape(1) + operation.shape()[axis + 1 :])


@rule("Unique")
def unique(operation: Operation) -> list[Tensor]:
    whole = operation.attr("axis") is None
    count = operation.tensor().elements if whole else operation.shape()[operation.axis(0)]
    return operation.result((count,) if whole else operation.shape()) + operation.result((count,), "int64") * 3


@rule("NonMaxSuppression")
def suppress(operation: Operation) -> list[Tensor]:
    batch, classes, boxes = operation.shape(1)
    most = operation.tensor(2).value if operation.has(2) else None
    each = boxes if most is None else min(boxes, int(most.reshape(-1)[0]))
    return operation.result((batch * classes * each, 3), "int64")


@rule("Detection")
def detection(operation: Operation) -> list[Tensor]:
    """Box decoding and suppression. `results` gives each output's sides after the batch, and its type."""
    return [Tensor((operation.shape()[0], *sides), dtype) for sides, dtype in operation.attr("results")]


@rule("PriorBox")
def prior_boxes(operation: Operation) -> list[Tensor]:
    _, _, height, width = operation.shape()
    return [Tensor((1, 2, height * width * operation.attr("priors") * 4), constant=True)]
