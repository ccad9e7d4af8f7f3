"""Shape rules of matrix products, and of the operators that are made of them."""

from math import prod
from string import digits

from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.arithmetic import broadcast
from c7xsim.graph.shapes.operation import Operation, ShapeError


def _check_inner(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} values a row, and its weights take {expected}")


def product_type(operation: Operation) -> str:
    """Return the element type of a product's output. A quantised product has that of its output's zero point."""
    match operation.node.op:
        case "MatMulInteger" | "ConvInteger":
            return "int32"
        case "QLinearMatMul" | "QLinearConv":
            return operation.tensor(7).dtype
        case "QGemm":
            return operation.tensor(8).dtype if operation.has(8) else "float32"
    return operation.tensor().dtype


def _second_matrix(operation: Operation) -> Shape:
    """Return the second matrix's shape. In quantised operators it follows the first's scale and zero point."""
    return operation.shape(3 if operation.node.op in ("QGemm", "QLinearMatMul") else 1)


def gemm(operation: Operation) -> list[Tensor]:
    """Gemm multiplies two matrices, either of which may be transposed."""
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
    """MatMul follows NumPy: leading axes broadcast, and a vector loses its axis."""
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
    """Return the length of each index, and the output's indices. An ellipsis becomes digits, ending in 0."""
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
    """Einsum's output has one axis for each of its equation's output indices."""
    sides, output = einsum_sides(operation)
    return operation.result([sides[letter] for letter in output])


def recurrent(operation: Operation) -> list[Tensor]:
    """RNN, GRU and LSTM give the whole sequence, then the last hidden and cell states."""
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
    """Det gives one value for each matrix."""
    return operation.result(operation.shape()[:-2])


def dense(operation: Operation) -> list[Tensor]:
    """TFLite's fully connected layer folds its input into rows that are as long as those of its weights."""
    columns, inner = operation.shape(1)
    shape = operation.shape()
    if operation.attr("keep_dims"):
        _check_inner(shape[-1], inner)
        return operation.result((*shape[:-1], columns))
    rows, left_over = divmod(prod(shape), inner)
    if left_over:
        _check_inner(prod(shape[1:]), inner)
    return operation.result((rows, columns))
