"""Operators whose output is not laid out like their input. A length that depends on the data is taken at its most."""

from math import ceil

from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.registry import Call, positive_axis, rule


@rule("Shape")
def shape_of(call: Call) -> list[Tensor]:
    return call.result([len(call.shape()[call.attr("start", 0) : call.attr("end")])], "int64")


@rule("Size")
def size_of(call: Call) -> list[Tensor]:
    return call.result((), "int64")


@rule("ConstantOfShape RandomNormal RandomUniform")
def filled(call: Call) -> list[Tensor]:
    fill = call.attr("value")
    return call.result(call.required_ints("shape", 0), fill.dtype if fill else "float32")


@rule("Range")
def counted_range(call: Call) -> list[Tensor]:
    start, limit, delta = (
        (call.numbers(name, index) or [])[0] for index, name in enumerate(("start", "limit", "delta"))
    )
    return call.result([max(0, ceil((limit - start) / delta))])


@rule("OneHot")
def one_hot(call: Call) -> list[Tensor]:
    shape = list(call.shape())
    shape.insert(positive_axis(call.attr("axis", -1), len(shape) + 1), call.required_ints("depth", 1)[0])
    return call.result(shape, call.tensor(2).dtype)


@rule("NonZero")
def non_zero(call: Call) -> list[Tensor]:
    return call.result((len(call.shape()), call.tensor().elements), "int64")


@rule("Compress")
def compress(call: Call) -> list[Tensor]:
    if call.attr("axis") is None:
        return call.result(call.shape(1))
    axis = call.axis(0)
    return call.result(call.shape()[:axis] + call.shape(1) + call.shape()[axis + 1 :])


@rule("Unique")
def unique(call: Call) -> list[Tensor]:
    whole = call.attr("axis") is None
    count = call.tensor().elements if whole else call.shape()[call.axis(0)]
    return call.result((count,) if whole else call.shape()) + call.result((count,), "int64") * 3


@rule("NonMaxSuppression")
def suppress(call: Call) -> list[Tensor]:
    batch, classes, boxes = call.shape(1)
    most = call.tensor(2).value if call.has(2) else None
    each = boxes if most is None else min(boxes, int(most.reshape(-1)[0]))
    return call.result((batch * classes * each, 3), "int64")


@rule("Detection")
def detection(call: Call) -> list[Tensor]:
    """Box decoding and suppression. `results` gives each output's sides after the batch, and its type."""
    return [Tensor((call.shape()[0], *sides), dtype) for sides, dtype in call.attr("results")]


@rule("PriorBox")
def prior_boxes(call: Call) -> list[Tensor]:
    _, _, height, width = call.shape()
    return [Tensor((1, 2, height * width * call.attr("priors") * 4), constant=True)]
