"""Element-wise operators, reductions and matrix products."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod

from c7xsim.base.units import shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.registry import Operation, ShapeError, positive_axis, rule


def broadcast(shapes: Sequence[Shape]) -> Shape:
    sides = []
    for column in zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1):
        distinct = set(column) - {1}
        if len(distinct) > 1:
            raise ShapeError(f"the shapes {' and '.join(map(shape_text, shapes))} do not match")
        sides.append(distinct.pop() if distinct else 1)
    return tuple(reversed(sides))


def _broadcast_inputs(operation: Operation) -> Shape:
    return broadcast([tensor.shape for tensor in operation.inputs if tensor])


@rule(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh CumSum CumProd Elu Erf Exp Floor Gelu "
    "FastGelu QuickGelu BiasGelu HardSigmoid HardSwish Hardmax Identity LeakyRelu Log LogSoftmax Mish Neg Not PRelu "
    "Reciprocal Relu Round Rsqrt Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Swish Tan Tanh "
    "ThresholdedRelu Trilu LRN LpNormalization MeanVarianceNormalization InstanceNormalization GroupNormalization "
    "RMSNormalization SimplifiedLayerNormalization RotaryEmbedding ReverseSequence Reverse Scatter ScatterElements "
    "ScatterND TensorScatter ImageScaler Shuffle Bernoulli RandomNormalLike RandomUniformLike EyeLike "
    "QLinearSigmoid QLinearLeakyRelu QLinearSoftmax"
)
def unchanged(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape())


@rule("Dropout")
def dropout(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()) + operation.result(operation.shape(), "bool")


@rule("BatchNormalization")
def batch_norm(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()) + operation.result(operation.shape()[1:2]) * 4


@rule("LayerNormalization")
def layer_norm(operation: Operation) -> list[Tensor]:
    shape, axis = operation.shape(), operation.axis(-1)
    if operation.has(1) and broadcast([shape, operation.shape(1)]) != shape:
        raise ShapeError(f"its scale is {shape_text(operation.shape(1))} and its input {shape_text(shape)}")
    return operation.result(shape) + operation.result(shape[:axis] + (1,) * (len(shape) - axis)) * 2


@rule("Add Sub Mul Div Pow Mod Max Min Sum Mean BitShift BitwiseAnd BitwiseOr BitwiseXor SquaredDifference FloorDiv")
def elementwise(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation))


@rule("And Or Xor Equal NotEqual Greater GreaterOrEqual Less LessOrEqual IsInf IsNaN")
def comparison(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation), "bool")


@rule("Where")
def where(operation: Operation) -> list[Tensor]:
    return operation.result(_broadcast_inputs(operation), operation.tensor(1).dtype)


@rule("QLinearAdd QLinearMul")
def quantised_elementwise(operation: Operation) -> list[Tensor]:
    return operation.result(broadcast([operation.shape(0), operation.shape(3)]))


@rule("Cast")
def cast(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape(), operation.attr("to"))


@rule("CastLike DequantizeLinear")
def typed_like_second_input(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape(), operation.tensor(1).dtype if operation.has(1) else "float32")


@rule("QuantizeLinear")
def quantise(operation: Operation) -> list[Tensor]:
    return operation.result(
        operation.shape(), operation.tensor(2).dtype if operation.has(2) else operation.attr("to", "uint8")
    )


@rule("DynamicQuantizeLinear")
def quantise_dynamically(operation: Operation) -> list[Tensor]:
    return [Tensor(operation.shape(), "uint8"), Tensor(()), Tensor((), "uint8")]


def reduced_axes(operation: Operation) -> list[int]:
    rank = len(operation.shape())
    axes = operation.ints("axes", 1) or ([] if operation.attr("noop_with_empty_axes") else range(rank))
    return sorted({positive_axis(axis, rank) for axis in axes})


def _without(operation: Operation, axes: Sequence[int]) -> Shape:
    if operation.attr("keepdims", 1):
        return tuple(1 if axis in axes else side for axis, side in enumerate(operation.shape()))
    return tuple(side for axis, side in enumerate(operation.shape()) if axis not in axes)


@rule(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
)
def reduce(operation: Operation) -> list[Tensor]:
    return operation.result(_without(operation, reduced_axes(operation)))


@rule("ArgMax ArgMin")
def arg_extreme(operation: Operation) -> list[Tensor]:
    return operation.result(_without(operation, [operation.axis(0)]), operation.attr("to", "int64"))


@rule("TopK")
def top_k(operation: Operation) -> list[Tensor]:
    shape, axis = list(operation.shape()), operation.axis(-1)
    (count,) = operation.required_ints("k", 1)
    if count > shape[axis]:
        raise ShapeError(f"it takes the top {count} of only {shape[axis]} values")
    shape[axis] = count
    return operation.result(shape) + operation.result(shape, "int64")


def _check_inner(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} values a row, and its weights take {expected}")


@rule("Gemm QGemm")
def gemm(operation: Operation) -> list[Tensor]:
    *rows, inner = operation.shape(0)[:: -1 if operation.attr("transA") else 1]
    expected, columns = operation.shape(3 if operation.node.op == "QGemm" else 1)[
        :: -1 if operation.attr("transB") else 1
    ]
    _check_inner(inner, expected)
    return operation.result((*rows, columns))


@rule("MatMul MatMulInteger QLinearMatMul")
def matmul(operation: Operation) -> list[Tensor]:
    left, right = operation.shape(0), operation.shape(3 if operation.node.op == "QLinearMatMul" else 1)
    _check_inner(left[-1], right[-2] if len(right) > 1 else right[0])
    shape = broadcast([left[:-2], right[:-2]]) + left[-2:-1] + (right[-1:] if len(right) > 1 else ())
    return operation.result(shape, "int32" if operation.node.op == "MatMulInteger" else None)


def einsum_sides(operation: Operation) -> tuple[dict[str, int], str]:
    """The length of each index, and the output's indices. An ellipsis becomes the indices 0 to 9."""
    terms, arrow, output = str(operation.attr("equation")).replace(" ", "").partition("->")
    sides: dict[str, int] = {}
    spread = ""
    for index, term in enumerate(terms.split(",")):
        shape = operation.shape(index)
        digits = "9876543210"[10 - (len(shape) - len(term) + 3) :] if "..." in term else ""
        spread = max(spread, digits, key=len)
        for letter, side in zip(term.replace("...", digits), shape, strict=True):
            (sides[letter],) = broadcast([(side,), (sides.get(letter, 1),)])
    if not arrow:
        output = "..." + "".join(sorted(letter for letter in sides if terms.count(letter) == 1))
    return sides, output.replace("...", spread)


@rule("Einsum")
def einsum(operation: Operation) -> list[Tensor]:
    sides, output = einsum_sides(operation)
    return operation.result([sides[letter] for letter in output])


@rule("LSTM GRU RNN")
def recurrent(operation: Operation) -> list[Tensor]:
    directions, hidden = operation.shape(1)[0], operation.shape(2)[-1]
    first, second, inner = operation.shape()
    _check_inner(inner, operation.shape(1)[-1])
    if operation.attr("layout"):
        return operation.result((first, second, directions, hidden)) + operation.result((first, directions, hidden)) * 2
    return operation.result((first, directions, second, hidden)) + operation.result((directions, second, hidden)) * 2


@rule("Det")
def determinant(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()[:-2])


@rule("Dense")
def dense(operation: Operation) -> list[Tensor]:
    """TFLite's fully connected layer, which folds its input into rows as long as its weights'."""
    columns, inner = operation.shape(1)
    shape = operation.shape()
    if operation.attr("keep_dims") or prod(shape) % inner:
        _check_inner(shape[-1] if operation.attr("keep_dims") else prod(shape[1:]), inner)
    return operation.result((*shape[:-1], columns) if operation.attr("keep_dims") else (prod(shape) // inner, columns))
