"""TFLite models, translated to the operators and the planar layout that ONNX models have."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_bytes
from c7xsim.graph.ir import Input, Model
from c7xsim.graph.topology import checked
from c7xsim.readers.tflite_file import Contents, Operator, operator_code, unpack
from c7xsim.readers.tflite_layout import LayoutDraft
from c7xsim.readers.tflite_moves import translate_move

_ELEMENTWISE = {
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
_CONVERSIONS = {"CAST": "Cast", "QUANTIZE": "QuantizeLinear", "DEQUANTIZE": "DequantizeLinear"}
_POOLS = {"MAX_POOL_2D": "MaxPool", "AVERAGE_POOL_2D": "AveragePool", "L2_POOL_2D": "LpPool"}
_FUSED_ACTIVATIONS = {1: "Relu", 2: "Clip", 3: "Clip", 4: "Tanh"}
_DAMAGED = (struct.error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError)


def read_tflite(path: Path) -> Model:
    data = read_bytes(path, limits.MODEL_FILE_BYTES)
    try:
        return checked(translate(unpack(data, path), str(path)))
    except InputError:
        raise
    except _DAMAGED:
        raise InputError(f"{path}: this TFLite file is cut short or damaged. Download or convert it again.") from None


def translate(contents: Contents, origin: str) -> Model:
    draft = LayoutDraft(contents)
    stated = {}
    for operator in (operator for operator in contents.operators if operator.outputs):
        if operator.kind in ("DEQUANTIZE", "DENSIFY") and operator.inputs[0] in draft.known:
            draft.known[operator.outputs[0]] = replace(draft.known[operator.inputs[0]], dtype="float32")
            continue
        code = operator_code(operator.kind)
        draft.translating(contents.tensors[operator.outputs[0]].name, operator.kind)
        first = len(draft.nodes)
        if not (_arithmetic(draft, operator) or _windowed(draft, operator) or translate_move(draft, operator)):
            draft.emit(operator.kind, operator.inputs, operator.outputs)
        draft.nodes[first:] = [replace(node, attrs={**node.attrs, "file_code": code}) for node in draft.nodes[first:]]
        _unfuse_activation(draft, operator)
        for index in operator.outputs:
            if (draft.shape(index) or code is not None) and not draft.is_planar([index]):
                stated[draft.read(index)] = contents.tensors[index].tensor
    outputs = tuple(draft.read(index) for index in contents.outputs)
    inputs = tuple(_input(contents, index) for index in contents.inputs)
    return Model(origin, "tflite", tuple(draft.nodes), inputs, outputs, draft.constants, stated)


def _input(contents: Contents, index: int) -> Input:
    entry = contents.tensors[index]
    # An open side is stored as 1, unless the converter was given a size for it.
    sides = (
        None if axis in entry.open_axes and side <= 1 else side or None for axis, side in enumerate(entry.tensor.shape)
    )
    return Input(entry.name, tuple(sides), entry.tensor.dtype, channels_last=True)


def _unfuse_activation(draft: LayoutDraft, operator: Operator) -> None:
    if activation := _FUSED_ACTIVATIONS.get(operator.option("FusedActivationFunction")):
        node = draft.nodes[-1]
        draft.nodes[-1] = replace(node, outputs=(f"{node.outputs[0]}:linear",))
        draft.add(activation, draft.nodes[-1].outputs, node.outputs)


def _arithmetic(draft: LayoutDraft, operator: Operator) -> bool:
    kind, inputs, outputs = operator.kind, operator.inputs, operator.outputs
    planar = draft.is_planar(inputs) and len(draft.shape(outputs[0])) == 4
    if kind == "MINIMUM" and inputs[1] in draft.known and draft.known[inputs[1]].elements == 1:
        draft.emit("Clip", inputs[:1], outputs, planar)
    elif kind in _ELEMENTWISE:
        draft.emit(_ELEMENTWISE[kind], inputs, outputs, planar)
    elif kind in _CONVERSIONS:
        draft.emit(_CONVERSIONS[kind], inputs, outputs, planar, to=draft.dtype(outputs[0]))
    elif kind in ("SOFTMAX", "LOG_SOFTMAX"):
        draft.emit("Softmax" if kind == "SOFTMAX" else "LogSoftmax", inputs, outputs, planar, axis=1 if planar else -1)
    elif kind == "FULLY_CONNECTED":
        draft.emit("Dense", inputs[:2], outputs, keep_dims=operator.option("KeepNumDims"))
    elif kind == "BATCH_MATMUL":
        operands = []
        for index, adjoint in zip(inputs, ("AdjX", "AdjY"), strict=True):
            *outer, rows, columns = range(len(draft.shape(index)))
            name = draft.read(index)
            operands.append(
                draft.add("Transpose", [name], perm=[*outer, columns, rows]) if operator.option(adjoint) else name
            )
        draft.add("MatMul", operands, [draft.write(outputs[0])])
    elif kind == "TFLite_Detection_PostProcess":
        options = operator.custom_options()
        kept = options["max_detections"] * options.get("max_classes_per_detection", 1)
        results = [(sides, "float32") for sides in ((kept, 4), (kept,), (kept,), ())]
        draft.emit("Detection", inputs, outputs, results=results, through_reshapes=True)
    else:
        return False
    return True


def _windowed(draft: LayoutDraft, operator: Operator) -> bool:
    kind, inputs, outputs = operator.kind, operator.inputs, operator.outputs
    window: dict[str, Any] = {
        "auto_pad": "VALID" if operator.option("Padding") else "SAME_UPPER",
        "strides": [operator.option("StrideH", 1), operator.option("StrideW", 1)],
    }
    if kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
        count, height, width, depth = draft.shape(inputs[1])
        channels = draft.shape(inputs[0])[-1]
        leading, groups = ((count, depth), channels // depth) if kind == "CONV_2D" else ((depth, 1), channels)
        dilations = [operator.option("DilationHFactor", 1), operator.option("DilationWFactor", 1)]
        operands = [draft.read(inputs[0], True), draft.weights(*leading, height, width)]
        draft.add("Conv", operands, [draft.write(outputs[0], True)], group=groups, dilations=dilations, **window)
    elif kind in ("TRANSPOSE_CONV", "Convolution2DTransposeBias"):
        if kind != "TRANSPOSE_CONV":
            padding, stride_w, stride_h = struct.unpack_from("<3i", operator.custom)
            window = {"auto_pad": "SAME_UPPER" if padding == 1 else "VALID", "strides": [stride_h, stride_w]}
        elif wanted := draft.values(inputs[0]):
            window["output_shape"] = wanted[1:3]
        count, height, width, depth = draft.shape(inputs[1])
        operands = [
            draft.read(inputs[2 if kind == "TRANSPOSE_CONV" else 0], True),
            draft.weights(depth, count, height, width),
        ]
        draft.add("ConvTranspose", operands, [draft.write(outputs[0], True)], **window)
    elif kind == "CONV_3D":
        *kernel, depth, count = draft.shape(inputs[1])
        window["strides"] = [operator.option("StrideD", 1), *window["strides"]]
        dilations = [operator.option(f"Dilation{axis}Factor", 1) for axis in "DHW"]
        planar = draft.add("Transpose", [draft.read(inputs[0])], perm=[0, 4, 1, 2, 3])
        result = draft.add("Conv", [planar, draft.weights(count, depth, *kernel)], dilations=dilations, **window)
        draft.add("Transpose", [result], [draft.write(outputs[0])], perm=[0, 2, 3, 4, 1])
    elif kind in _POOLS:
        kernel = [operator.option("FilterHeight"), operator.option("FilterWidth")]
        draft.emit(_POOLS[kind], inputs, outputs, True, kernel_shape=kernel, **window)
    elif kind in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
        batch, *_, channels = draft.shape(inputs[0])
        sizes = [batch, channels, *(draft.values(inputs[1]) or draft.shape(outputs[0])[1:3])]
        mode = "linear" if kind == "RESIZE_BILINEAR" else "nearest"
        draft.emit("Resize", inputs[:1], outputs, True, sizes=sizes, mode=mode)
    elif kind in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
        draft.emit(kind.title().replace("_", ""), inputs, outputs, True, blocksize=operator.option("BlockSize"))
    else:
        return False
    return True
