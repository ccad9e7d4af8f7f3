"""Translate the TFLite operators that compute: element-wise ones, convolutions, pools, resizes and products."""

import struct
from typing import Any

from c7xsim.readers.tflite.file import FileOperator
from c7xsim.readers.tflite.layout import LayoutDraft, Translator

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
_POOLS = {"MAX_POOL_2D": "MaxPool", "AVERAGE_POOL_2D": "AveragePool", "L2_POOL_2D": "LpPool"}
_RESIZES = {"RESIZE_BILINEAR": "linear", "RESIZE_NEAREST_NEIGHBOR": "nearest"}
_BLOCK_MOVES = {"DEPTH_TO_SPACE": "DepthToSpace", "SPACE_TO_DEPTH": "SpaceToDepth"}
_MEDIAPIPE_SAME_PADDING = 1


def _on_planes(draft: LayoutDraft, operator: FileOperator) -> bool:
    return draft.is_planar(operator.inputs) and len(draft.shape(operator.outputs[0])) == 4


def _elementwise(draft: LayoutDraft, operator: FileOperator) -> None:
    bounds = CLIP_BOUNDS.get(operator.kind, {})
    draft.emit(ELEMENTWISE[operator.kind], operator.inputs, operator.outputs, _on_planes(draft, operator), **bounds)


def _minimum(draft: LayoutDraft, operator: FileOperator) -> None:
    """Translate MINIMUM, which is a Clip if its second input is a single constant."""
    bound = draft.known.get(operator.inputs[1])
    if bound is None or bound.tensor.elements != 1:
        _elementwise(draft, operator)
        return
    highest = draft.real_scalar(operator.inputs[1])
    draft.emit("Clip", operator.inputs[:1], operator.outputs, _on_planes(draft, operator), max=highest)


def _conversion(draft: LayoutDraft, operator: FileOperator) -> None:
    dtype = draft.dtype(operator.outputs[0])
    draft.emit(_CONVERSIONS[operator.kind], operator.inputs, operator.outputs, _on_planes(draft, operator), to=dtype)


def _softmax(draft: LayoutDraft, operator: FileOperator) -> None:
    planar = _on_planes(draft, operator)
    draft.emit(_SOFTMAXES[operator.kind], operator.inputs, operator.outputs, planar, axis=1 if planar else -1)


def _fully_connected(draft: LayoutDraft, operator: FileOperator) -> None:
    draft.emit("Dense", operator.inputs[:2], operator.outputs, keep_dims=operator.option("KeepNumDims"))


def _batch_matmul(draft: LayoutDraft, operator: FileOperator) -> None:
    operands = []
    for index, adjoint in zip(operator.inputs, ("AdjX", "AdjY"), strict=True):
        name = draft.read(index)
        if operator.option(adjoint):
            *outer, rows, columns = range(len(draft.shape(index)))
            name = draft.add("Transpose", [name], perm=[*outer, columns, rows])
        operands.append(name)
    draft.add("MatMul", operands, [draft.write(operator.outputs[0])])


def _detection(draft: LayoutDraft, operator: FileOperator) -> None:
    """Translate the detection layer, from boxes, scores and anchors to boxes, classes, scores and their count."""
    boxes = operator.custom_number("max_detections")
    if boxes is None:
        raise ValueError
    kept = int(boxes * (operator.custom_number("max_classes_per_detection") or 1))
    threshold = operator.custom_number("nms_score_threshold")
    top_k = int(operator.custom_number("detections_per_class") or 0)
    operands = [draft.read(index) for index in operator.inputs]
    attrs = draft.detection_attrs(operands[1], kept, threshold, top_k)
    attrs["results"] = [(sides, "float32") for sides in ((kept, 4), (kept,), (kept,), ())]
    draft.emit("Detection", operator.inputs, operator.outputs, **attrs)


def _window(operator: FileOperator, axes: str = "HW") -> dict[str, Any]:
    return {
        "auto_pad": "VALID" if operator.option("Padding") else "SAME_UPPER",
        "strides": [operator.option(f"Stride{axis}", 1) for axis in axes],
    }


def _dilated_window(operator: FileOperator, axes: str = "HW") -> dict[str, Any]:
    dilations = [operator.option(f"Dilation{axis}Factor", 1) for axis in axes]
    return {**_window(operator, axes), "dilations": dilations}


def _convolution(draft: LayoutDraft, operator: FileOperator) -> None:
    count, height, width, depth = draft.shape(operator.inputs[1])
    channels = draft.shape(operator.inputs[0])[-1]
    if operator.kind == "DEPTHWISE_CONV_2D":  # its weights have the output channels last
        count = depth
        depth = 1
    operands = [draft.read(operator.inputs[0], planar=True), draft.weights(count, depth, height, width)]
    result = draft.write(operator.outputs[0], planar=True)
    draft.add("Conv", operands, [result], group=channels // depth, **_dilated_window(operator))


def _volume_convolution(draft: LayoutDraft, operator: FileOperator) -> None:
    *kernel, depth, count = draft.shape(operator.inputs[1])
    planar = draft.add("Transpose", [draft.read(operator.inputs[0])], perm=[0, 4, 1, 2, 3])
    result = draft.add("Conv", [planar, draft.weights(count, depth, *kernel)], **_dilated_window(operator, "DHW"))
    draft.add("Transpose", [result], [draft.write(operator.outputs[0])], perm=[0, 2, 3, 4, 1])


def _transposed_convolution(draft: LayoutDraft, operator: FileOperator) -> None:
    """Translate TRANSPOSE_CONV, whose inputs are the output's shape, the weights and the data."""
    window = _window(operator)
    if wanted := draft.values(operator.inputs[0]):
        window["output_shape"] = wanted[1:3]
    _add_deconvolution(draft, operator, operator.inputs[2], window)


def _mediapipe_transposed_convolution(draft: LayoutDraft, operator: FileOperator) -> None:
    padding, stride_across, stride_down = struct.unpack_from("<3i", operator.custom)
    auto_pad = "SAME_UPPER" if padding == _MEDIAPIPE_SAME_PADDING else "VALID"
    window = {"auto_pad": auto_pad, "strides": [stride_down, stride_across]}
    _add_deconvolution(draft, operator, operator.inputs[0], window)


def _add_deconvolution(draft: LayoutDraft, operator: FileOperator, data: int, window: dict[str, Any]) -> None:
    count, height, width, depth = draft.shape(operator.inputs[1])
    operands = [draft.read(data, planar=True), draft.weights(depth, count, height, width)]
    draft.add("ConvTranspose", operands, [draft.write(operator.outputs[0], planar=True)], **window)


def _pool(draft: LayoutDraft, operator: FileOperator) -> None:
    kernel = [operator.option("FilterHeight"), operator.option("FilterWidth")]
    window = {**_window(operator), "kernel_shape": kernel}
    draft.emit(_POOLS[operator.kind], operator.inputs, operator.outputs, planar=True, **window)


def _resize(draft: LayoutDraft, operator: FileOperator) -> None:
    batch, *_, channels = draft.shape(operator.inputs[0])
    plane = draft.values(operator.inputs[1]) or draft.shape(operator.outputs[0])[1:3]
    sizes = [batch, channels, *plane]
    draft.emit("Resize", operator.inputs[:1], operator.outputs, planar=True, sizes=sizes, mode=_RESIZES[operator.kind])


def _block_move(draft: LayoutDraft, operator: FileOperator) -> None:
    op = _BLOCK_MOVES[operator.kind]
    draft.emit(op, operator.inputs, operator.outputs, planar=True, blocksize=operator.option("BlockSize"))


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(ELEMENTWISE, _elementwise),
    **dict.fromkeys(_CONVERSIONS, _conversion),
    **dict.fromkeys(_SOFTMAXES, _softmax),
    **dict.fromkeys(_POOLS, _pool),
    **dict.fromkeys(_RESIZES, _resize),
    **dict.fromkeys(_BLOCK_MOVES, _block_move),
    "MINIMUM": _minimum,
    "FULLY_CONNECTED": _fully_connected,
    "BATCH_MATMUL": _batch_matmul,
    "TFLite_Detection_PostProcess": _detection,
    "CONV_2D": _convolution,
    "DEPTHWISE_CONV_2D": _convolution,
    "CONV_3D": _volume_convolution,
    "TRANSPOSE_CONV": _transposed_convolution,
    "Convolution2DTransposeBias": _mediapipe_transposed_convolution,
}
