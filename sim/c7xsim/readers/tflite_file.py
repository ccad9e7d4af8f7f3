"""The contents of a TFLite flatbuffer, as plain values."""

import re
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

from c7xsim.base import limits
from c7xsim.base.units import ELEMENT_BITS
from c7xsim.graph.fold import LARGEST_FOLDED
from c7xsim.graph.ir import Tensor
from c7xsim.graph.topology import check_node_count


def _names(enumeration: Any) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if not name.startswith("_")}


_OPERATORS, _OPTIONS, _TYPES = map(_names, (tflite.BuiltinOperator, tflite.BuiltinOptions, tflite.TensorType))
_MOST_OPERANDS = 4096


@dataclass(frozen=True)
class FileTensor:
    name: str
    tensor: Tensor
    open_axes: tuple[int, ...]


@dataclass(frozen=True)
class Operator:
    kind: str  # the builtin's name, or the custom operator's
    inputs: tuple[int, ...]  # -1 marks one that is left out
    outputs: tuple[int, ...]
    table: Any
    custom: bytes

    def option(self, name: str, default: Any = 0) -> Any:
        accessor = getattr(self.table, name, None)
        return accessor() if accessor else default

    def option_list(self, name: str) -> list[int]:
        return list(_vector(self.table, name)) if self.table is not None and hasattr(self.table, name) else []

    def custom_options(self) -> dict[str, Any]:
        """The scalars in a custom operator's flexbuffer map."""
        entries = flexbuffers.GetRoot(self.custom).AsMap
        return {
            key: entries[key].AsInt for key in ("max_detections", "max_classes_per_detection") if _has(entries, key)
        }


def _has(entries: Any, key: str) -> bool:
    try:
        return bool(entries[key].IsNumeric)
    except KeyError:
        return False


@dataclass(frozen=True)
class Contents:
    tensors: tuple[FileTensor, ...]
    operators: tuple[Operator, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def unpack(data: bytes, path: Path) -> Contents:
    """A damaged file raises whatever the flatbuffer accessors do."""
    model = tflite.Model.GetRootAs(data)
    graph = model.Subgraphs(0)
    if 4 * (graph.OperatorsLength() + graph.TensorsLength() + model.OperatorCodesLength()) > len(data):
        raise ValueError
    check_node_count(max(graph.OperatorsLength(), graph.TensorsLength() // 8, model.OperatorCodesLength()), path)
    kinds = [_kind(model.OperatorCodes(index)) for index in range(model.OperatorCodesLength())]
    tensors, taken = [], set()
    for index in range(graph.TensorsLength()):
        entry = graph.Tensors(index)
        name = (entry.Name() or b"")[:1000].decode(errors="replace")
        name = f"{name}#{index}" if name in taken or not name else name
        taken.add(name)
        open_axes = tuple(axis for axis, side in enumerate(_vector(entry, "ShapeSignature")) if side < 0)
        tensors.append(FileTensor(name, _tensor(model, entry, len(data)), open_axes))
    operators = tuple(_operator(graph.Operators(index), kinds) for index in range(graph.OperatorsLength()))
    return Contents(tuple(tensors), operators, _vector(graph, "Inputs"), _vector(graph, "Outputs"))


def _vector(table: Any, name: str) -> tuple[int, ...]:
    values = getattr(table, f"{name}AsNumpy")()
    if isinstance(values, int):  # how the accessor says "absent"
        return ()
    if len(values) > _MOST_OPERANDS:
        raise ValueError
    return tuple(values.tolist())


def _kind(code: Any) -> str:
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    name = _OPERATORS.get(number, f"BUILTIN_{number}")
    return re.sub(r"[^ -~]", "?", code.CustomCode()[:100].decode("latin-1")) if name == "CUSTOM" else name


def operator_code(kind: str) -> int | None:
    """Deny lists name TFLite operators by this number."""
    return getattr(tflite.BuiltinOperator, kind, None)


def _tensor(model: Any, entry: Any, file_bytes: int) -> Tensor:
    shape, dtype = _vector(entry, "Shape"), _TYPES.get(entry.Type(), "float32").lower()
    if len(shape) > limits.RANK or min(shape, default=0) < 0:
        raise ValueError
    buffer = model.Buffers(entry.Buffer())
    data = buffer.DataAsNumpy()  # a view, which also shows whether the file is cut short
    if isinstance(data, int) or not len(data):
        if buffer.Offset() > 1 and buffer.Offset() + buffer.Size() > file_bytes:
            raise ValueError
        return Tensor(shape, dtype, constant=buffer.Offset() > 1 or bool(entry.IsVariable()))  # a state has no producer
    whole = dtype in ELEMENT_BITS and dtype != "bfloat16" and len(data) * 8 == prod(shape) * ELEMENT_BITS[dtype]
    small = prod(shape) <= (LARGEST_FOLDED if dtype in ("int32", "int64") else 16)
    return Tensor(shape, dtype, True, np.frombuffer(data.tobytes(), dtype).reshape(shape) if whole and small else None)


def _operator(entry: Any, kinds: list[str]) -> Operator:
    table, stored = None, entry.BuiltinOptions()
    if stored is not None and (kind := getattr(tflite, _OPTIONS.get(entry.BuiltinOptionsType(), ""), None)):
        table = kind()
        table.Init(stored.Bytes, stored.Pos)
    custom = entry.CustomOptionsAsNumpy()
    options = b"" if isinstance(custom, int) else custom[: 2**16].tobytes()
    return Operator(kinds[entry.OpcodeIndex()], _vector(entry, "Inputs"), _vector(entry, "Outputs"), table, options)
