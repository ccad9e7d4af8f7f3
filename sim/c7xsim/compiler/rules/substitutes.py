"""What to write instead of an operator that a release lacks."""

from c7xsim.compiler.rules.fixes import CUT_THE_TAIL
from c7xsim.compiler.rules.subject import Subject
from c7xsim.graph.operators import operator_named

_QOPERATOR = "TIDL does not take ONNX's QOperator form. Export the float model, or quantise in QDQ form."
_AS_RESHAPE = "Write it as a Reshape: the result is the same."
_FOR_ONNX = {
    "HardSwish": "Write it as x * HardSigmoid(x), or use ReLU and retrain.",
    "Gelu": "Export at opset 19 or lower, where GELU is written with Erf, a form that TIDL knows from 9.1.",
    "Erf": "Erf is accepted only inside GELU, written as x / 2 * (1 + erf(x / sqrt(2))).",
    "LayerNormalization": "Export at opset 16 or lower, where it is written out, a form that TIDL knows from 9.1.",
    "LRN": "Use BatchNormalization and retrain.",
    "Cast": "Remove it, or move it to an input or an output.",
    "Neg": "Multiply by -1: the result is the same.",
    "Sum": "Write it with Add: the result is the same.",
    "Squeeze": _AS_RESHAPE,
    "Unsqueeze": _AS_RESHAPE,
    "NonMaxSuppression": "Name the detection heads in a prototxt, so that TIDL's own layer replaces the decoding.",
}
_FOR_TFLITE = {
    "ADD_N": "Add the tensors two at a time: the result is the same.",
    "HARD_SWISH": "Write it as x * relu6(x + 3) * (1 / 6), which keeps the result; or use ReLU and retrain.",
    "SLICE": "Write it as STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SPLIT": "Write each part as a STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SPLIT_V": "Write each part as a STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SQUARE": "Write it as x * x: the result is the same.",
    "EXPAND_DIMS": "Write it as RESHAPE: the result is the same.",
    "SQUEEZE": "Write it as RESHAPE: the result is the same.",
    "TRANSPOSE_CONV": "Export the model to ONNX, whose table has it; or use a resize and a convolution, and retrain.",
}
_WITH_CONSTANT_OPERAND = {"Sub": "an Add", "Div": "a Mul", "MatMul": "a 1x1 convolution or a fully connected layer"}


def substitute(subject: Subject) -> str:
    """The advice for one node."""
    node = subject.node
    if subject.format == "tflite" and node.file_op in _FOR_TFLITE:
        return _FOR_TFLITE[node.file_op]
    if subject.format == "onnx" and node.op in _FOR_ONNX:
        return _FOR_ONNX[node.op]
    if node.op.startswith("QLinear") or node.op in ("QGemm", "ConvInteger", "MatMulInteger"):
        return _QOPERATOR
    if node.op in _WITH_CONSTANT_OPERAND and subject.operation.tensor(1).constant:
        other = _WITH_CONSTANT_OPERAND[node.op]
        return f"Its second operand is constant, so write it as {other}: the result is the same."
    if subject.is_in_tail:
        return CUT_THE_TAIL
    if subject.format == "tflite" and operator_named(node.op).first_listed:
        return "Export the model to ONNX: TI's ONNX table has this operator."
    return "Write it with operators that the release lists, or replace it and retrain."
