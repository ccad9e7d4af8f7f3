"""Limits of element-wise operators, matrix products, softmax and reductions."""

from math import inf, prod

from c7xsim.compiler.program import dims_of
from c7xsim.compiler.rules.rule import TRANSFORMERS, C, H, Rule, Subject, W
from c7xsim.graph.ir import real_rank
from c7xsim.graph.shapes.arithmetic import reduced_axes

_ELTWISE = "Add Mul Sum Sub Div Max Min"
_LAYER_NORMS = "LayerNormPattern LayerNormalization"
_SOFTMAX_FIX = "Cut the graph before it (ArgMax needs no Softmax), or move the classes to the last axis."
_PAIRS = "Combine them two at a time: the result is the same."
_EXPAND = "Give both operands the same shape."


def _stretched_axes(s: Subject) -> set[int]:
    """Axes, from the last, along which an operand is broadcast; scalars and one value a channel do not count."""
    result = dims_of(s.result)
    operands = (dims_of(tensor.shape) for tensor in s.operation.inputs if tensor)
    return {
        axis
        for dims in operands
        if (dims.height, dims.width) != (1, 1) and not (s.is_flat(s.result) and dims.width == result.width)
        for axis in (W, H, C, 4)
        if dims[-axis] != result[-axis]
    }


def _is_not_by_constant(s: Subject) -> bool:
    operand = s.operation.tensor(1 if s.node.op == "Div" or s.operation.tensor(1).constant else 0)
    return not operand.constant or real_rank(operand.shape) > 1


def _clips_oddly(s: Subject) -> bool:
    low, high = (s.operation.numbers("min", 1) or [-inf])[0], (s.operation.numbers("max", 2) or [inf])[0]
    return not low <= 0 < high


def _has_gemm_options(s: Subject) -> bool:
    matrix_bias = s.operation.has(2) and real_rank(s.operation.shape(2)) > 1
    return bool(
        s.operation.attr("transA")
        or s.operation.attr("alpha", 1) != 1
        or s.operation.attr("beta", 1) != 1
        or matrix_bias
    )


def _unsigned_inputs(s: Subject) -> int:
    producers = (s.graph.producers.get(name) for name in s.node.inputs)
    return (
        sum(producer is not None and producer.op == "Relu" for producer in producers)
        if len(s.variable_shapes) == 2
        else 0
    )


def _is_not_one_row(s: Subject) -> bool:
    return not (s.is_flat(s.shape) and s.shape[s.operation.axis(-1)] * s.frames >= prod(s.shape))


def _is_unlisted_top_k(s: Subject, *axes: int) -> bool:
    return s.axis(-1) not in axes or not s.operation.attr("sorted", 1) or len(s.variable_shapes) > 1


RULES = (
    *(
        Rule(
            "eltwise-inputs",
            _ELTWISE,
            "refused",
            releases,
            "Element-wise layers take two inputs.",
            _PAIRS,
            lambda s: len(s.node.inputs) > 2,
        )
        for releases in ("-8.5", "10.0-")
    ),
    Rule(
        "eltwise-inputs",
        _ELTWISE,
        "slow",
        "8.6-9.2",
        "TI validated two inputs.",
        _PAIRS,
        lambda s: len(s.node.inputs) > 2,
    ),
    Rule(
        "eltwise-broadcast",
        _ELTWISE,
        "refused",
        "-9.1",
        "Only a scalar or one value a channel can be broadcast.",
        _EXPAND,
        lambda s: _stretched_axes(s) - {4},
    ),
    Rule(
        "eltwise-broadcast",
        _ELTWISE,
        "refused",
        "9.2-10.1",
        "Operands cannot be broadcast along the width.",
        _EXPAND,
        lambda s: W in _stretched_axes(s),
    ),
    Rule(
        "eltwise-broadcast",
        _ELTWISE,
        "refused",
        "11.0-",
        "Two variable operands cannot be broadcast along the batch.",
        _EXPAND,
        lambda s: len(s.result) == 4 and len({shape[0] for shape in s.variable_shapes if len(shape) == 4}) > 1,
    ),
    Rule(
        "sub-operand",
        "Sub",
        "refused",
        "10.0-11.1",
        "Sub must be by a constant scalar or vector.",
        "Multiply by -1 and add.",
        _is_not_by_constant,
    ),
    Rule(
        "div-operand",
        "Div",
        "refused",
        "10.0-10.1",
        "Div must be by a constant scalar or vector.",
        "Use 11.0 or later.",
        _is_not_by_constant,
    ),
    Rule(
        "constant-parameters",
        "BatchNormalization PRelu Clip",
        "refused",
        "8.0-",
        "Its parameters must be constant, and it may not be in training mode.",
        "Export the model in evaluation mode.",
        lambda s: len(s.variable_shapes) > 1 or s.operation.attr("training_mode"),
    ),
    Rule(
        "clip-range",
        "Clip",
        "refused",
        "10.1-",
        "Clip needs min <= 0 < max.",
        "Shift the values before and after it.",
        _clips_oddly,
    ),
    Rule(
        "fc-input",
        "Gemm Dense",
        "refused",
        "-9.0",
        "A fully connected layer takes one row, and constant weights.",
        "Flatten or pool first, or write it as a 1x1 Conv.",
        lambda s: not s.is_flat(s.result) or len(s.variable_shapes) > 1,
    ),
    Rule(
        "fc-size",
        "Gemm Dense",
        "slow",
        "-9.0",
        "Fully connected layers above 2048 x 2048 are not optimised.",
        "Pool before it, or factor it into two layers.",
        lambda s: s.operation.tensor(1).elements > 2048 * 2048,
    ),
    Rule(
        "gemm-options",
        "Gemm",
        "refused",
        "10.0-",
        "Gemm needs transA 0, alpha and beta 1, and a bias of one row.",
        "Fold the factors into the weights.",
        _has_gemm_options,
    ),
    Rule(
        "matmul-rank",
        "MatMul",
        "refused",
        "9.1-9.2",
        "MatMul takes three axes longer than 1 at most.",
        "Merge the leading axes.",
        lambda s: real_rank(s.result) > 3,
    ),
    Rule(
        "matmul-broadcast",
        "MatMul",
        "refused",
        "9.1",
        "Two variable inputs cannot be broadcast.",
        _EXPAND,
        lambda s: len({prod(shape[:-2]) for shape in s.variable_shapes}) > 1,
    ),
    Rule(
        "matmul-slow",
        "MatMul",
        "slow",
        "9.1",
        "MatMul of two variables runs about 5 times slower than TI's goal.",
        "Use 9.2 or later.",
        lambda s: len(s.variable_shapes) == 2,
        source=TRANSFORMERS,
        slowdown=5,
    ),
    Rule(
        "matmul-sign",
        "MatMul",
        "refused",
        "9.1-10.0",
        "On this device both variable inputs must be signed; a ReLU's output is not.",
        "Remove the ReLU before it.",
        _unsigned_inputs,
        ("tda4vm",),
    ),
    Rule(
        "matmul-sign",
        "MatMul",
        "refused",
        "10.1-",
        "On this device a signed input cannot meet an unsigned one, such as a ReLU's output.",
        "Remove the ReLU before it.",
        lambda s: _unsigned_inputs(s) == 1,
        ("tda4vm",),
    ),
    Rule(
        "softmax-axis", "Softmax", "refused", "-9.0", "Softmax takes one row: 1x1x1xN.", _SOFTMAX_FIX, _is_not_one_row
    ),
    Rule(
        "softmax-axis",
        "Softmax",
        "refused",
        "9.1-10.1",
        "Softmax must run along the width.",
        _SOFTMAX_FIX,
        lambda s: _is_not_one_row(s) and s.axis(-1) != W,
    ),
    Rule(
        "softmax-axis",
        "Softmax",
        "refused",
        "11.0-",
        "Softmax must run along the width or the height.",
        _SOFTMAX_FIX,
        lambda s: _is_not_one_row(s) and s.axis(-1) not in (W, H),
    ),
    Rule(
        "softmax-slow",
        "Softmax",
        "slow",
        "9.1",
        "Softmax runs about 30 times slower than TI's goal.",
        "Use 9.2 or later.",
        _is_not_one_row,
        source=TRANSFORMERS,
        slowdown=30,
    ),
    Rule(
        "transformer-16-bit",
        "Softmax LayerNormPattern GeluPattern",
        "refused",
        "9.1",
        "This layer exists at 8 bits only.",
        "Use 9.2 or later.",
        lambda s: s.bits == 16 and not s.is_flat(s.shape),
    ),
    Rule(
        "layernorm-axis",
        _LAYER_NORMS,
        "refused",
        "9.1-",
        "Layer normalisation must run along the width alone.",
        "Transpose that axis to the end.",
        lambda s: s.axis(-1) != W,
    ),
    Rule(
        "layernorm-slow",
        _LAYER_NORMS,
        "slow",
        "9.1",
        "Layer normalisation runs about 4 times slower than TI's goal.",
        "Use 9.2 or later.",
        source=TRANSFORMERS,
        slowdown=4,
    ),
    Rule(
        "argmax-axis",
        "ArgMax ArgMin",
        "refused",
        "8.0-",
        "It must run along the channels.",
        "Cut the graph before it.",
        lambda s: s.axis(0) != C and not (s.from_caffe and s.is_flat(s.shape)),
    ),
    Rule(
        "argmax-keepdims",
        "ArgMax ArgMin",
        "refused",
        "10.0-",
        "It needs keepdims 1.",
        "Export with keepdim=True.",
        lambda s: s.from_onnx and not s.operation.attr("keepdims", 1),
    ),
    Rule(
        "reduce-axis",
        "ReduceMax ReduceMin",
        "refused",
        "10.0-",
        "It must run along the height alone, with keepdims 1.",
        "Transpose that axis to the height.",
        lambda s: reduced_axes(s.operation) != [len(s.shape) - H] or not s.operation.attr("keepdims", 1),
    ),
    Rule(
        "topk-axis",
        "TopK",
        "refused",
        "10.1-11.1",
        "TopK needs a constant K, sorted results, and the height axis.",
        "Cut the graph before it.",
        lambda s: _is_unlisted_top_k(s, H),
    ),
    Rule(
        "topk-axis",
        "TopK",
        "refused",
        "11.2-",
        "TopK needs a constant K, sorted results, and the height or width axis.",
        "Cut the graph before it.",
        lambda s: _is_unlisted_top_k(s, H, W),
    ),
)
