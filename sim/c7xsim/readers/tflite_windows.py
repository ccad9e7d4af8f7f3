"""TFLite operators that slide a window over planes, or resample them. They all work on planar tensors."""

import struct
from typing import Any

from c7xsim.readers.tflite_file import Operator
from c7xsim.readers.tflite_layout import LayoutDraft, Translator

_POOLS = {"MAX_POOL_2D": "MaxPool", "AVERAGE_POOL_2D": "AveragePool", "L2_POOL_2D": "LpPool"}
_RESIZES = {"RESIZE_BILINEAR": "linear", "RESIZE_NEAREST_NEIGHBOR": "nearest"}
_BLOCK_MOVES = {"DEPTH_TO_SPACE": "DepthToSpace", "SPACE_TO_DEPTH": "SpaceToDepth"}
_MEDIAPIPE_SAME_PADDING = 1


def _window(operator: Operator, axes: str = "HW") -> dict[str, Any]:
    return {
        "auto_pad": "VALID" if operator.option("Padding") else "SAME_UPPER",
        "strides": [operator.option(f"Stride{axis}", 1) for axis in axes],
    }


def _dilated_window(operator: Operator, axes: str = "HW") -> dict[str, Any]:
    dilations = [operator.option(f"Dilation{axis}Factor", 1) for axis in axes]
    return {**_window(operator, axes), "dilations": dilations}


def _convolution(draft: LayoutDraft, operator: Operator) -> None:
    count, height, width, depth = draft.shape(operator.inputs[1])
    channels = draft.shape(operator.inputs[0])[-1]
    if operator.kind == "DEPTHWISE_CONV_2D":  # its weights have the output channels last
        count = depth
        depth = 1
    operands = [draft.read(operator.inputs[0], planar=True), draft.weights(count, depth, height, width)]
    result = draft.write(operator.outputs[0], planar=True)
    draft.add("Conv", operands, [result], group=channels // depth, **_dilated_window(operator))


def _volume_convolution(draft: LayoutDraft, operator: Operator) -> None:
    *kernel, depth, count = draft.shape(operator.inputs[1])
    planar = draft.add("Transpose", [draft.read(operator.inputs[0])], perm=[0, 4, 1, 2, 3])
    result = draft.add("Conv", [planar, draft.weights(count, depth, *kernel)], **_dilated_window(operator, "DHW"))
    draft.add("Transpose", [result], [draft.write(operator.outputs[0])], perm=[0, 2, 3, 4, 1])


def _transposed_convolution(draft: LayoutDraft, operator: Operator) -> None:
    """Its inputs are the output's shape, the weights and the data."""
    window = _window(operator)
    if wanted := draft.values(operator.inputs[0]):
        window["output_shape"] = wanted[1:3]
    _add_deconvolution(draft, operator, operator.inputs[2], window)


def _mediapipe_transposed_convolution(draft: LayoutDraft, operator: Operator) -> None:
    padding, stride_across, stride_down = struct.unpack_from("<3i", operator.custom)
    auto_pad = "SAME_UPPER" if padding == _MEDIAPIPE_SAME_PADDING else "VALID"
    window = {"auto_pad": auto_pad, "strides": [stride_down, stride_across]}
    _add_deconvolution(draft, operator, operator.inputs[0], window)


def _add_deconvolution(draft: LayoutDraft, operator: Operator, data: int, window: dict[str, Any]) -> None:
    count, height, width, depth = draft.shape(operator.inputs[1])
    operands = [draft.read(data, planar=True), draft.weights(depth, count, height, width)]
    draft.add("ConvTranspose", operands, [draft.write(operator.outputs[0], planar=True)], **window)


def _pool(draft: LayoutDraft, operator: Operator) -> None:
    kernel = [operator.option("FilterHeight"), operator.option("FilterWidth")]
    window = {**_window(operator), "kernel_shape": kernel}
    draft.emit(_POOLS[operator.kind], operator.inputs, operator.outputs, planar=True, **window)


def _resize(draft: LayoutDraft, operator: Operator) -> None:
    batch, *_, channels = draft.shape(operator.inputs[0])
    plane = draft.values(operator.inputs[1]) or draft.shape(operator.outputs[0])[1:3]
    sizes = [batch, channels, *plane]
    draft.emit("Resize", operator.inputs[:1], operator.outputs, planar=True, sizes=sizes, mode=_RESIZES[operator.kind])


def _block_move(draft: LayoutDraft, operator: Operator) -> None:
    op = _BLOCK_MOVES[operator.kind]
    draft.emit(op, operator.inputs, operator.outputs, planar=True, blocksize=operator.option("BlockSize"))


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(_POOLS, _pool),
    **dict.fromkeys(_RESIZES, _resize),
    **dict.fromkeys(_BLOCK_MOVES, _block_move),
    "CONV_2D": _convolution,
    "DEPTHWISE_CONV_2D": _convolution,
    "CONV_3D": _volume_convolution,
    "TRANSPOSE_CONV": _transposed_convolution,
    "Convolution2DTransposeBias": _mediapipe_transposed_convolution,
}
