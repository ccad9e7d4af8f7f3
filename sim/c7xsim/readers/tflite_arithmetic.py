"""TFLite's element-wise operators, matrix products and detection layer."""

from typing import Any

from c7xsim.readers.tflite_file import Operator
from c7xsim.readers.tflite_layout import LayoutDraft, Translator

ELEMENTWISE = {
    "ADD": "Add", "SUB": "Sub", "MUL": "Mul", "DIV": "Div", "POW": "Pow", "ADD_N": "Sum", "MAXIMUM": "Max",
    "MINIMUM": "Min", "SQUARED_DIFFERENCE": "SquaredDifference", "FLOOR_DIV": "FloorDiv", "FLOOR_MOD": "Mod",
    "ATAN2": "Pow", "RELU": "Relu", "RELU6": "Clip", "RELU_N1_TO_1": "Clip", "RELU_0_TO_1": "Clip", "PRELU": "PRelu",
    "LEAKY_RELU": "LeakyRelu", "LOGISTIC": "Sigmoid", "TANH": "Tanh", "HARD_SWISH": "HardSwish", "ELU": "Elu",
    "GELU": "Gelu", "ABS": "Abs", "NEG": "Neg", "EXP": "Exp", "LOG": "Log", "SQRT": "Sqrt", "RSQRT": "Rsqrt",
    "SQUARE": "Pow", "SIN": "Sin", "COS": "Cos", "FLOOR": "Floor", "CEIL": "Ceil", "ROUND": "Round", "SIGN": "Sign",
    "EQUAL": "Equal", "NOT_EQUAL": "NotEqual", "GREATER": "Greater", "GREATER_EQUAL": "GreaterOrEqual", "LESS": "Less",
    "LESS_EQUAL": "LessOrEqual", "LOGICAL_AND": "And", "LOGICAL_OR": "Or", "LOGICAL_NOT": "Not", "SELECT": "Where",
    "SELECT_V2": "Where", "L2_NORMALIZATION": "LpNormalization", "LOCAL_RESPONSE_NORMALIZATION": "LRN",
    "FAKE_QUANT": "Identity", "ZEROS_LIKE": "Sign", "BITWISE_XOR": "BitwiseXor", "RIGHT_SHIFT": "BitShift",
}  # fmt: skip
CLIP_BOUNDS: dict[str, dict[str, Any]] = {
    "RELU6": {"min": 0.0, "max": 6.0},
    "RELU_N1_TO_1": {"min": -1.0, "max": 1.0},
    "RELU_0_TO_1": {"min": 0.0, "max": 1.0},
}
_CONVERSIONS = {"CAST": "Cast", "QUANTIZE": "QuantizeLinear", "DEQUANTIZE": "DequantizeLinear"}
_SOFTMAXES = {"SOFTMAX": "Softmax", "LOG_SOFTMAX": "LogSoftmax"}


def _on_planes(draft: LayoutDraft, operator: Operator) -> bool:
    return draft.is_planar(operator.inputs) and len(draft.shape(operator.outputs[0])) == 4


def _elementwise(draft: LayoutDraft, operator: Operator) -> None:
    bounds = CLIP_BOUNDS.get(operator.kind, {})
    draft.emit(ELEMENTWISE[operator.kind], operator.inputs, operator.outputs, _on_planes(draft, operator), **bounds)


def _minimum(draft: LayoutDraft, operator: Operator) -> None:
    """With one constant, it is a clamp."""
    bound = draft.known.get(operator.inputs[1])
    if bound is None or bound.tensor.elements != 1:
        _elementwise(draft, operator)
        return
    highest = draft.real_scalar(operator.inputs[1])
    draft.emit("Clip", operator.inputs[:1], operator.outputs, _on_planes(draft, operator), max=highest)


def _conversion(draft: LayoutDraft, operator: Operator) -> None:
    dtype = draft.dtype(operator.outputs[0])
    draft.emit(_CONVERSIONS[operator.kind], operator.inputs, operator.outputs, _on_planes(draft, operator), to=dtype)


def _softmax(draft: LayoutDraft, operator: Operator) -> None:
    planar = _on_planes(draft, operator)
    draft.emit(_SOFTMAXES[operator.kind], operator.inputs, operator.outputs, planar, axis=1 if planar else -1)


def _fully_connected(draft: LayoutDraft, operator: Operator) -> None:
    draft.emit("Dense", operator.inputs[:2], operator.outputs, keep_dims=operator.option("KeepNumDims"))


def _batch_matmul(draft: LayoutDraft, operator: Operator) -> None:
    operands = []
    for index, adjoint in zip(operator.inputs, ("AdjX", "AdjY"), strict=True):
        name = draft.read(index)
        if operator.option(adjoint):
            *outer, rows, columns = range(len(draft.shape(index)))
            name = draft.add("Transpose", [name], perm=[*outer, columns, rows])
        operands.append(name)
    draft.add("MatMul", operands, [draft.write(operator.outputs[0])])


def _detection(draft: LayoutDraft, operator: Operator) -> None:
    """Its inputs are boxes, scores and anchors; its outputs boxes, classes, scores and their count."""
    boxes = operator.custom_number("max_detections")
    if boxes is None:
        raise ValueError
    kept = int(boxes * (operator.custom_number("max_classes_per_detection") or 1))
    attrs: dict[str, Any] = {"keep_top_k": kept, "through_reshapes": True}
    attrs["results"] = [(sides, "float32") for sides in ((kept, 4), (kept,), (kept,), ())]
    threshold = operator.custom_number("nms_score_threshold")
    if threshold is not None:
        attrs["confidence_threshold"] = threshold
    if per_class := operator.custom_number("detections_per_class"):
        attrs["top_k"] = int(per_class)
    operands = [draft.read(index) for index in operator.inputs]
    attrs["score_converter"] = draft.score_converter(operands[1])
    draft.emit("Detection", operator.inputs, operator.outputs, **attrs)


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(ELEMENTWISE, _elementwise),
    **dict.fromkeys(_CONVERSIONS, _conversion),
    **dict.fromkeys(_SOFTMAXES, _softmax),
    "MINIMUM": _minimum,
    "FULLY_CONNECTED": _fully_connected,
    "BATCH_MATMUL": _batch_matmul,
    "TFLite_Detection_PostProcess": _detection,
}
