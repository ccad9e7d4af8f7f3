"""Element-wise operators, reductions and matrix products."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod
from string import digits

from c7xsim.base.units import shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.registry import Operation, ShapeError, positive_axis


def broadcast(shapes: Sequence[Shape]) -> Shape:
    """The shape that all of these stretch to, by NumPy's rules."""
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
    return operation.result(operation.shape())


def dropout(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()) + operation.result(operation.shape(), "bool")


def batch_norm(operation: Operation) -> list[Tensor]:
    statistic = operation.result(operation.shape()[1:2])
    return operation.result(operation.shape()) + statistic * 4  # running and saved means and variances


def layer_norm(operation: Operation) -> list[Tensor]:
    shape = operation.shape()
    axis = operation.axis(-1)
    if operation.has(1) and broadcast([shape, operation.shape(1)]) != shape:
        raise ShapeError(f"its scale is {shape_text(operation.shape(1))} and its input {shape_text(shape)}")
    statistic = operation.result(shape[:axis] + (1,) * (len(shape) - axis))
    return operation.result(shape) + statistic * 2  # the mean and the inverse deviation


def elementwise(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation))


def comparison(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation), "bool")


def where(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation), operation.tensor(1).dtype)


def quantised_elementwise(operation: Operation) -> list[Tensor]:
    return operation.result(broadcast([operation.shape(0), operation.shape(3)]))


def cast(operation: Operation) -> list[Tensor]:
    """Also for the operators that fill their input's shape with values of a chosen type."""
    return operation.result(operation.shape(), operation.attr("to"))


def typed_like_second_input(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape(), operation.tensor(1).dtype if operation.has(1) else "float32")


def quantise(operation: Operation) -> list[Tensor]:
    if operation.has(2):
        return operation.result(operation.shape(), operation.tensor(2).dtype)
    return operation.result(operation.shape(), operation.attr("to", "uint8"))


def quantise_dynamically(operation: Operation) -> list[Tensor]:
    return [Tensor(operation.shape(), "uint8"), Tensor(()), Tensor((), "uint8")]


def reduced_axes(operation: Operation) -> list[int]:
    """The axes that a reduction runs along, counted from the front."""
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
    return operation.result(_without(operation, reduced_axes(operation)))


def arg_extreme(operation: Operation) -> list[Tensor]:
    return operation.result(_without(operation, [operation.axis(0)]), operation.attr("to", "int64"))


def top_k(operation: Operation) -> list[Tensor]:
    shape = list(operation.shape())
    axis = operation.axis(-1)
    (count,) = operation.required_ints("k", 1)
    if count > shape[axis]:
        raise ShapeError(f"it takes the top {count} of only {shape[axis]} values")
    shape[axis] = count
    return operation.result(shape) + operation.result(shape, "int64")


def _check_inner(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} values a row, and its weights take {expected}")


def product_type(operation: Operation) -> str:
    """A quantised product has the type of its output's zero point."""
    match operation.node.op:
        case "MatMulInteger" | "ConvInteger":
            return "int32"
        case "QLinearMatMul" | "QLinearConv":
            return operation.tensor(7).dtype
        case "QGemm":
            return operation.tensor(8).dtype if operation.has(8) else "float32"
    return operation.tensor().dtype


def _second_matrix(operation: Operation) -> Shape:
    """The quantised forms put the first matrix's scale and zero point before it."""
    return operation.shape(3 if operation.node.op in ("QGemm", "QLinearMatMul") else 1)


def gemm(operation: Operation) -> list[Tensor]:
    left = operation.shape()
    right = _second_matrix(operation)
    if operation.attr("transA"):
        left = left[::-1]
    if operation.attr("transB"):
        right = right[::-1]
    expected, columns = right
    _check_inner(left[-1], expected)
    return operation.result((*left[:-1], columns), product_type(operation))


def matmul(operation: Operation) -> list[Tensor]:
    left = operation.shape()
    right = _second_matrix(operation)
    dtype = product_type(operation)
    if len(right) == 1:
        _check_inner(left[-1], right[0])
        return operation.result(left[:-1], dtype)
    _check_inner(left[-1], right[-2])
    batch = broadcast([left[:-2], right[:-2]])
    return operation.result(batch + left[-2:-1] + right[-1:], dtype)


def einsum_sides(operation: Operation) -> tuple[dict[str, int], str]:
    """The length of each index, and the output's indices. An ellipsis becomes digits, with 0 for its last axis."""
    terms, arrow, output = str(operation.attr("equation")).replace(" ", "").partition("->")
    sides: dict[str, int] = {}
    longest_ellipsis = ""
    for index, term in enumerate(terms.split(",")):
        shape = operation.shape(index)
        unnamed_axes = len(shape) - len(term.replace("...", ""))
        ellipsis = digits[:unnamed_axes][::-1]
        longest_ellipsis = max(longest_ellipsis, ellipsis, key=len)
        for letter, side in zip(term.replace("...", ellipsis), shape, strict=True):
            (sides[letter],) = broadcast([(side,), (sides.get(letter, 1),)])
    if not arrow:
        unrepeated = sorted(letter for letter in sides if terms.count(letter) == 1)
        output = "..." + "".join(unrepeated)
    return sides, output.replace("...", longest_ellipsis)


def einsum(operation: Operation) -> list[Tensor]:
    sides, output = einsum_sides(operation)
    return operation.result([sides[letter] for letter in output])


def recurrent(operation: Operation) -> list[Tensor]:
    """The whole sequence, then the last hidden and cell states."""
    directions = operation.shape(1)[0]
    hidden = operation.shape(2)[-1]
    _check_inner(operation.shape()[2], operation.shape(1)[-1])
    if operation.attr("layout"):
        batch, steps, _ = operation.shape()
        sequence = operation.result((batch, steps, directions, hidden))
        return sequence + operation.result((batch, directions, hidden)) * 2
    steps, batch, _ = operation.shape()
    sequence = operation.result((steps, directions, batch, hidden))
    return sequence + operation.result((directions, batch, hidden)) * 2


def determinant(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()[:-2])


def dense(operation: Operation) -> list[Tensor]:
    """TFLite's fully connected layer, which folds its input into rows as long as its weights'."""
    columns, inner = operation.shape(1)
    shape = operation.shape()
    if operation.attr("keep_dims"):
        _check_inner(shape[-1], inner)
        return operation.result((*shape[:-1], columns))
    rows, left_over = divmod(prod(shape), inner)
    if left_over:
        _check_inner(prod(shape[1:]), inner)
    return operation.result((rows, columns))
