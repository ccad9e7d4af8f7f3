"""Read TFLite models, translating them to ONNX's operators and planar layout."""

import struct

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Input, Model
from c7xsim.graph.topology import checked
from c7xsim.readers.tflite import arithmetic, moves
from c7xsim.readers.tflite.file import FileOperator, FileTensor, MainGraph, unpack
from c7xsim.readers.tflite.layout import LayoutDraft
from c7xsim.readers.tflite.schema import ACTIVATION

_TRANSLATORS = arithmetic.TRANSLATORS | moves.TRANSLATORS
_FUSED_ACTIVATIONS = {1: "RELU", 2: "RELU_N1_TO_1", 3: "RELU6", 4: "TANH"}
_DAMAGED = (struct.error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError)


def read_tflite_bytes(data: bytes, origin: str) -> Model:
    """Read a model from a TFLite file's bytes. `origin` names it in messages."""
    try:
        return checked(_translated(unpack(data, origin), origin))
    except InputError:
        raise
    except _DAMAGED:
        raise InputError(f"{origin}: this TFLite file is cut short or damaged. Download or convert it again.") from None


def _translated(contents: MainGraph, origin: str) -> Model:
    draft = LayoutDraft(contents)
    stated = {}
    for operator in contents.operators:
        if not operator.outputs:
            continue
        if operator.kind in ("DEQUANTIZE", "DENSIFY") and operator.inputs[0] in draft.known:
            draft.known[operator.outputs[0]] = _unpacked(draft.known[operator.inputs[0]])
            continue
        draft.translating(contents.tensors[operator.outputs[0]].name, operator.kind)
        _translate(draft, operator)
        for index in operator.outputs:
            has_shape = bool(draft.shape(index)) or operator.code is not None  # a custom operator's may be left out
            if has_shape and not draft.is_planar([index]):
                stated[draft.read(index)] = contents.tensors[index].tensor
    outputs = tuple(draft.read(index) for index in contents.outputs)
    inputs = tuple(_input(contents.tensors[index]) for index in contents.inputs)
    return Model(origin, "tflite", tuple(draft.nodes), inputs, outputs, draft.constants, stated)


def _unpacked(weights: FileTensor) -> FileTensor:
    return replace(weights, tensor=replace(weights.tensor, dtype="float32"))


def _translate(draft: LayoutDraft, operator: FileOperator) -> None:
    first = len(draft.nodes)
    if operator.kind in _TRANSLATORS:
        _TRANSLATORS[operator.kind](draft, operator)
    if len(draft.nodes) == first:  # it is unknown, or its axes or bounds are not constant
        draft.emit(operator.kind, operator.inputs, operator.outputs)
    for index in range(first, len(draft.nodes)):
        node = draft.nodes[index]
        draft.nodes[index] = replace(node, attrs={**node.attrs, "file_code": operator.code})
    if operator.option(ACTIVATION) in _FUSED_ACTIVATIONS:
        _unfuse(draft, _FUSED_ACTIVATIONS[operator.option(ACTIVATION)])


def _unfuse(draft: LayoutDraft, activation: str) -> None:
    node = draft.nodes[-1]
    linear = (f"{node.outputs[0]}:linear",)
    draft.nodes[-1] = replace(node, outputs=linear)
    op = arithmetic.ELEMENTWISE[activation]
    draft.add(op, linear, node.outputs, **arithmetic.CLIP_BOUNDS.get(activation, {}))


def _input(entry: FileTensor) -> Input:
    sides: list[int | None] = list(entry.tensor.shape)
    for axis, side in enumerate(entry.tensor.shape):
        if axis in entry.open_axes and side <= 1:  # stored as 1, unless the converter was given a size for it
            sides[axis] = None
    return Input(entry.name, tuple(sides), entry.tensor.dtype, channels_last=True)
