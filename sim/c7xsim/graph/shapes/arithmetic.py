"""Element-wise operators, reductions and matrix products."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod

from c7xsim.base.units import shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.registry import Call, ShapeError, positive_axis, rule


def broadcast(shapes: Sequence[Shape]) -> Shape:
    sides = []
    for column in zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1):
        distinct = set(column) - {1}
        if len(distinct) > 1:
            raise ShapeError(f"the shapes {' and '.join(map(shape_text, shapes))} do not match")
        sides.append(distinct.pop() if distinct else 1)
    return tuple(reversed(sides))


def _broadcast_inputs(call: Call) -> Shape:
    return broadcast([tensor.shape for tensor in call.inputs if tensor])


@rule(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Clip Cos Cosh CumSum CumProd Elu Erf Exp Floor Gelu "
    "FastGelu QuickGelu BiasGelu HardSigmoid HardSwish Hardmax Identity LeakyRelu Log LogSoftmax Mish Neg Not PRelu "
    "Reciprocal Relu Round Rsqrt Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Swish Tan Tanh "
    "ThresholdedRelu Trilu LRN LpNormalization MeanVarianceNormalization InstanceNormalization GroupNormalization "
    "RMSNormalization SimplifiedLayerNormalization RotaryEmbedding ReverseSequence Reverse Scatter ScatterElements "
    "ScatterND TensorScatter ImageScaler Shuffle Bernoulli RandomNormalLike RandomUniformLike EyeLike "
    "QLinearSigmoid QLinearLeakyRelu QLinearSoftmax"
)
def unchanged(call: Call) -> list[Tensor]:
    return call.result(call.shape())


@rule("Dropout")
def dropout(call: Call) -> list[Tensor]:
    return call.result(call.shape()) + call.result(call.shape(), "bool")


@rule("BatchNormalization")
def batch_norm(call: Call) -> list[Tensor]:
    return call.result(call.shape()) + call.result(call.shape()[1:2]) * 4


@rule("LayerNormalization")
def layer_norm(call: Call) -> list[Tensor]:
    shape, axis = call.shape(), call.axis(-1)
    if call.has(1) and broadcast([shape, call.shape(1)]) != shape:
        raise ShapeError(f"its scale is {shape_text(call.shape(1))} and its input {shape_text(shape)}")
    return call.result(shape) + call.result(shape[:axis] + (1,) * (len(shape) - axis)) * 2


@rule("Add Sub Mul Div Pow Mod Max Min Sum Mean BitShift BitwiseAnd BitwiseOr BitwiseXor SquaredDifference FloorDiv")
def elementwise(call: Call) -> list[Tensor]:
    return call.result(_broadcast_inputs(call))


@rule("And Or Xor Equal NotEqual Greater GreaterOrEqual Less LessOrEqual IsInf IsNaN")
def comparison(call: Call) -> list[Tensor]:
    return call.result(_broadcast_inputs(call), "bool")


@rule("Where")
def where(call: Call) -> list[Tensor]:
    return call.result(_broadcast_inputs(call), call.tensor(1).dtype)


@rule("QLinearAdd QLinearMul")
def quantised_elementwise(call: Call) -> list[Tensor]:
    return call.result(broadcast([call.shape(0), call.shape(3)]))


@rule("Cast")
def cast(call: Call) -> list[Tensor]:
    return call.result(call.shape(), call.attr("to"))


@rule("CastLike DequantizeLinear")
def typed_like_second_input(call: Call) -> list[Tensor]:
    return call.result(call.shape(), call.tensor(1).dtype if call.has(1) else "float32")


@rule("QuantizeLinear")
def quantise(call: Call) -> list[Tensor]:
    return call.result(call.shape(), call.tensor(2).dtype if call.has(2) else call.attr("to", "uint8"))


@rule("DynamicQuantizeLinear")
def quantise_dynamically(call: Call) -> list[Tensor]:
    return [Tensor(call.shape(), "uint8"), Tensor(()), Tensor((), "uint8")]


def reduced_axes(call: Call) -> list[int]:
    rank = len(call.shape())
    axes = call.ints("axes", 1) or ([] if call.attr("noop_with_empty_axes") else range(rank))
    return sorted({positive_axis(axis, rank) for axis in axes})


def _without(call: Call, axes: Sequence[int]) -> Shape:
    if call.attr("keepdims", 1):
        return tuple(1 if axis in axes else side for axis, side in enumerate(call.shape()))
    return tuple(side for axis, side in enumerate(call.shape()) if axis not in axes)


@rule(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
)
def reduce(call: Call) -> list[Tensor]:
    return call.result(_without(call, reduced_axes(call)))


@rule("ArgMax ArgMin")
def arg_extreme(call: Call) -> list[Tensor]:
    return call.result(_without(call, [call.axis(0)]), call.attr("to", "int64"))


@rule("TopK")
def top_k(call: Call) -> list[Tensor]:
    shape, axis = list(call.shape()), call.axis(-1)
    (count,) = call.required_ints("k", 1)
    if count > shape[axis]:
        raise ShapeError(f"it takes the top {count} of only {shape[axis]} values")
    shape[axis] = count
    return call.result(shape) + call.result(shape, "int64")


def _check_inner(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} values a row, and its weights take {expected}")


@rule("Gemm QGemm")
def gemm(call: Call) -> list[Tensor]:
    *rows, inner = call.shape(0)[:: -1 if call.attr("transA") else 1]
    expected, columns = call.shape(3 if call.node.op == "QGemm" else 1)[:: -1 if call.attr("transB") else 1]
    _check_inner(inner, expected)
    return call.result((*rows, columns))


@rule("MatMul MatMulInteger QLinearMatMul")
def matmul(call: Call) -> list[Tensor]:
    left, right = call.shape(0), call.shape(3 if call.node.op == "QLinearMatMul" else 1)
    _check_inner(left[-1], right[-2] if len(right) > 1 else right[0])
    shape = broadcast([left[:-2], right[:-2]]) + left[-2:-1] + (right[-1:] if len(right) > 1 else ())
    return call.result(shape, "int32" if call.node.op == "MatMulInteger" else None)


def einsum_sides(call: Call) -> tuple[dict[str, int], str]:
    """The length of each index, and the output's indices. An ellipsis becomes the indices 0 to 9."""
    terms, arrow, output = str(call.attr("equation")).replace(" ", "").partition("->")
    sides: dict[str, int] = {}
    spread = ""
    for index, term in enumerate(terms.split(",")):
        shape = call.shape(index)
        digits = "9876543210"[10 - (len(shape) - len(term) + 3) :] if "..." in term else ""
        spread = max(spread, digits, key=len)
        for letter, side in zip(term.replace("...", digits), shape, strict=True):
            (sides[letter],) = broadcast([(side,), (sides.get(letter, 1),)])
    if not arrow:
        output = "..." + "".join(sorted(letter for letter in sides if terms.count(letter) == 1))
    return sides, output.replace("...", spread)


@rule("Einsum")
def einsum(call: Call) -> list[Tensor]:
    sides, output = einsum_sides(call)
    return call.result([sides[letter] for letter in output])


@rule("LSTM GRU RNN")
def recurrent(call: Call) -> list[Tensor]:
    directions, hidden = call.shape(1)[0], call.shape(2)[-1]
    first, second, inner = call.shape()
    _check_inner(inner, call.shape(1)[-1])
    if call.attr("layout"):
        return call.result((first, second, directions, hidden)) + call.result((first, directions, hidden)) * 2
    return call.result((first, directions, second, hidden)) + call.result((directions, second, hidden)) * 2


@rule("Det")
def determinant(call: Call) -> list[Tensor]:
    return call.result(call.shape()[:-2])


@rule("Dense")
def dense(call: Call) -> list[Tensor]:
    """TFLite's fully connected layer, which folds its input into rows as long as its weights'."""
    columns, inner = call.shape(1)
    shape = call.shape()
    if call.attr("keep_dims") or prod(shape) % inner:
        _check_inner(shape[-1] if call.attr("keep_dims") else prod(shape[1:]), inner)
    return call.result((*shape[:-1], columns) if call.attr("keep_dims") else (prod(shape) // inner, columns))
