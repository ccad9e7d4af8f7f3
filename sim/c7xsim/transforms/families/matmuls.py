"""These rewrites replace a Gemm, a MatMul or an Einsum."""

from math import prod

import numpy as np

from c7xsim.graph.ir import Array, Graph, Node, Shape, Tensor, real_rank
from c7xsim.graph.shapes.matrices import einsum_sides
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import tiled, transposed_in_steps
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_CHANNELS_FIRST = (0, 3, 1, 2)
_CHANNELS_LAST = (0, 2, 3, 1)


@at_each("Gemm")
def _gemm_as_matmul(patch: Patch) -> Site | None:
    """Gemm is a matrix product with options, each of which is a plain operator or a change to its weights."""
    operation = patch.operation
    left = _gemm_operand(patch, 0, operation.attr("transA"), 1)
    right = _gemm_operand(patch, 1, operation.attr("transB"), operation.attr("alpha", 1))
    result = patch.add("MatMul", left, right)
    if operation.has(2):
        result = patch.add("Add", result, _gemm_operand(patch, 2, False, operation.attr("beta", 1)))
    return patch.site(result)


def _gemm_operand(patch: Patch, index: int, is_transposed: bool, factor: float) -> str | Tensor:
    name = patch.node.inputs[index]
    tensor = patch.tensor(name)
    if tensor.constant and (is_transposed or factor != 1):
        shape = tensor.shape[::-1] if is_transposed else tensor.shape
        return derived(shape, "float32", _scaled_matrix, tensor, is_transposed=is_transposed, factor=factor)
    if is_transposed:
        name = patch.transpose(name, (1, 0))
    return name if factor == 1 else patch.add("Mul", name, factor)


def _scaled_matrix(values: Array, is_transposed: bool, factor: float) -> Array:
    return (values.T if is_transposed else values) * factor


@at_each("MatMul", "Gemm")
def _matmul_as_conv(patch: Patch) -> Site | None:
    """A variable times a constant matrix is a 1x1 convolution, with each row as a pixel."""
    operation = patch.operation
    matrix = operation.tensor(1)
    if not patch.has_constant_parameters or len(matrix.shape) > 2 or operation.attr("transA"):
        return None
    *rows, inner = patch.in_shape
    outputs = matrix.elements // inner
    settings = {"is_transposed": not operation.attr("transB"), "factor": operation.attr("alpha", 1)}
    weights = derived((outputs, inner, 1, 1), "float32", _scaled_matrix, matrix, **settings)
    convolution = Convolution(weights, _bias(patch, outputs))

    frames = patch.graph.tensors[patch.graph.inputs[0]].shape[0]
    if prod(rows) == frames:
        return _pointwise_site(patch, convolution, patch.source, (frames, inner, 1, 1))
    view = patch.in_shape if len(rows) == 3 else (1, 1, prod(rows), inner)
    return _pointwise_site(patch, convolution, patch.source, view, channels_last=True)


@at_each("MatMul")
def _mixing_as_conv(patch: Patch) -> Site | None:
    """A constant matrix times a variable is a 1x1 convolution, with each row as a channel."""
    matrix = patch.operation.tensor(0)
    source = patch.node.inputs[1]
    if not matrix.constant or len(matrix.shape) < 2 or prod(matrix.shape[:-2]) > 1 or len(patch.shape(source)) < 2:
        return None
    *stack, rows, columns = patch.shape(source)
    convolution = Convolution(derived((*matrix.shape[-2:], 1, 1), "float32", np.asarray, matrix))
    return _pointwise_site(patch, convolution, source, (prod(stack), rows, 1, columns))


def _pointwise_site(
    patch: Patch, convolution: Convolution, source: str, view: Shape, channels_last: bool = False
) -> Site:
    """Replace the product with a 1x1 convolution of its variable operand, which is reshaped to `view`."""
    pixels = patch.reshape(source, view)
    if channels_last:
        result = patch.transpose(convolution.add_to(patch, patch.transpose(pixels, _CHANNELS_FIRST)), _CHANNELS_LAST)
    else:
        result = convolution.add_to(patch, pixels)
    return patch.site(patch.reshape(result, patch.out_shape))


def _bias(patch: Patch, outputs: int) -> Tensor | None:
    if not patch.operation.has(2):
        return None
    bias = patch.operation.tensor(2)
    if prod(bias.shape[:-1]) > 1:  # it differs between the rows
        raise NoMatchError
    return derived(
        (outputs,), "float32", _for_each_output, bias, outputs=outputs, factor=patch.operation.attr("beta", 1)
    )


def _for_each_output(bias: Array, outputs: int, factor: float) -> Array:
    return np.broadcast_to(bias.reshape(-1) * factor, outputs)


@at_each("MatMul")
def _matmul_axes(patch: Patch) -> Site | None:
    """A MatMul treats its leading axes alike, so they can be one; and a vector of weights is a matrix of one column."""
    left, right = patch.node.inputs
    weights = patch.tensor(right)
    leading = patch.out_shape[:-2]
    if weights.constant and len(weights.shape) == 1:
        column = derived((*weights.shape, 1), "float32", np.asarray, weights)
        return patch.site(patch.reshape(patch.add("MatMul", left, column), patch.out_shape))
    if min(len(patch.in_shape), len(weights.shape)) < 2:
        return None
    variables = patch.graph.variable_inputs(patch.node)
    broadcasts = any(prod(patch.shape(name)[:-2]) < prod(leading) for name in variables)
    if real_rank(leading) < 2 and not broadcasts:
        return None
    product = patch.add("MatMul", _with_one_leading_axis(patch, left), _with_one_leading_axis(patch, right))
    return patch.site(patch.reshape(product, patch.out_shape))


def _with_one_leading_axis(patch: Patch, name: str) -> str | Tensor:
    operand = patch.tensor(name)
    whole = patch.out_shape[:-2] + operand.shape[-2:]
    merged = (1, prod(whole[:-2]), *whole[-2:])
    if not operand.constant:
        return patch.reshape(tiled(patch, name, whole), merged)
    return name if len(operand.shape) == 2 else derived(merged, "float32", np.broadcast_to, operand, shape=whole)


@at_each("MatMul")
def _signed_matmul(patch: Patch) -> Site | None:
    """TDA4VM multiplies two variables only if both are signed. A ReLU's output is not, but its negative is."""
    operands = patch.graph.variable_inputs(patch.node)
    if len(operands) < 2:
        return None
    sign = 1
    for index, name in enumerate(patch.node.inputs):
        producer = patch.graph.producers.get(name)
        if producer and producer.op in ("Relu", "Clip"):
            operands[index] = patch.negate(name)
            sign = -sign
    if operands == list(patch.node.inputs):
        return None
    product = patch.add("MatMul", *operands)
    return patch.site(product if sign == 1 else patch.add("Mul", product, sign))


@at_each("Einsum")
def _einsum_as_matmul(patch: Patch) -> Site | None:
    """An Einsum of two tensors is a MatMul, once its axes are sorted by which of the tensors have them."""
    sides, output = einsum_sides(patch.operation)
    terms = _equation(patch.node).partition("->")[0].split(",")
    if len(terms) != 2:
        return None
    left, right = terms
    shared = [letter for letter in output if letter in left and letter in right]
    rows = [letter for letter in output if letter not in right]
    columns = [letter for letter in output if letter not in left]
    summed = [letter for letter in left if letter in right and letter not in output]

    first = _sorted_operand(patch, 0, left, [shared, rows, summed], sides)
    second = _sorted_operand(patch, 1, right, [shared, summed, columns], sides)
    letters = shared + rows + columns
    order = [letters.index(letter) for letter in output]
    product = patch.add("MatMul", first, second)
    return patch.site(transposed_in_steps(patch, product, _shape_of(letters, sides), order, patch.out_shape))


def _sorted_operand(
    patch: Patch, index: int, term: str, groups: list[list[str]], sides: dict[str, int]
) -> str | Tensor:
    """Give an operand one axis for each group of letters. A diagonal, a broadcast or a lone sum raises NoMatchError."""
    operand = patch.operation.tensor(index)
    letters = groups[0] + groups[1] + groups[2]
    if sorted(letters) != sorted(term) or operand.shape != _shape_of(list(term), sides):
        raise NoMatchError
    order = [term.index(letter) for letter in letters]
    shape = (1, *(prod(_shape_of(group, sides)) for group in groups))
    if operand.constant:
        return derived(shape, "float32", np.transpose, operand, axes=order)
    return transposed_in_steps(patch, patch.node.inputs[index], operand.shape, order, shape)


def _shape_of(letters: list[str], sides: dict[str, int]) -> Shape:
    return tuple(sides[letter] for letter in letters)


def _equation(node: Node) -> str:
    return str(node.attrs["equation"]).replace(" ", "")


def _is_mask_product(graph: Graph, node: Node) -> bool:
    return _equation(node) == "bnc,bchw->bnhw"


REWRITES = (
    Rewrite(
        id="gemm-as-matmul",
        description="Replace each Gemm that has options with MatMul and Add",
        matches="Any Gemm: with alpha, beta or transA, a bias that is not one row, or two variable inputs.",
        ensures="A MatMul and an Add. Factors and transposes of constants are folded into them.",
        cures=("gemm-options", "fc-input"),
        sites=_gemm_as_matmul,
        ti_rules=(TiRule("convert_gemm_to_matmul_and_add", on_by_default=False),),
    ),
    Rewrite(
        id="matmul-as-conv",
        description="Replace each MatMul or Gemm with constant weights by a 1x1 convolution",
        matches="A MatMul or Gemm of a variable with a constant matrix or vector.",
        ensures="A 1x1 convolution between Reshapes, and Transposes if a frame has several rows.",
        cures=("operator-too-new", "fc-input", "fc-size", "gemm-options", "matmul-rank"),
        may_be_faster=True,
        sites=_matmul_as_conv,
        ti_rules=(TiRule("convert_matmul_to_conv_1x1s1", on_by_default=False, applies_to=is_a("MatMul")),),
    ),
    Rewrite(
        id="mixing-as-conv",
        description="Replace each MatMul whose first operand is constant by a 1x1 convolution",
        matches="A MatMul of a constant matrix with a variable, in that order.",
        ensures="A 1x1 convolution between Reshapes.",
        cures=("operator-too-new",),
        may_be_faster=True,
        sites=_mixing_as_conv,
    ),
    Rewrite(
        id="matmul-axes",
        description="Give each MatMul one leading axis, and weights of two axes",
        matches="A MatMul with several leading axes longer than 1, a variable that it broadcasts, or a vector as "
        "weights.",
        ensures="A MatMul by a matrix, between Reshapes, with at most three axes longer than 1.",
        cures=("matmul-rank", "matmul-broadcast", "tensor-rank"),
        sites=_matmul_axes,
        ti_rules=(
            TiRule(
                "convert_matmul_with_1d_weight_to_2d_weight_and_reshape",
                on_by_default=True,
                applies_to=lambda graph, node: len(graph.in_shape(node, 1)) == 1,
            ),
        ),
    ),
    Rewrite(
        id="signed-matmul",
        description="Negate each ReLU's output before a MatMul, and the product after it",
        matches="A MatMul of two variables, one or both from a Relu or a Clip, as in linear attention.",
        ensures="A MatMul whose operands are both signed, with a Mul by -1 for each change of sign.",
        cures=("matmul-sign",),
        sites=_signed_matmul,
    ),
    Rewrite(
        id="einsum-as-matmul",
        description="Replace each Einsum with a MatMul",
        matches="An Einsum of two tensors that sums only over axes that both have.",
        ensures="A MatMul, between Reshapes and Transposes of four axes.",
        cures=("operator-unsupported",),
        sites=_einsum_as_matmul,
        ti_rules=(TiRule("replace_einsum_with_matmul_and_basic_ops", on_by_default=True, applies_to=_is_mask_product),),
    ),
)
