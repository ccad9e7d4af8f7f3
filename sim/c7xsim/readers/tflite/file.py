"""Unpack the main graph of a TFLite file into plain values."""

import re
import struct

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.graph.ir import Tensor
from c7xsim.graph.topology import check_node_count
from c7xsim.graph.weights import LARGEST_FLOAT_PARAMETER, LARGEST_FOLDED
from c7xsim.readers.tflite import schema
from c7xsim.readers.tflite.flatbuffer import FlatTable
from c7xsim.readers.tflite.schema import BufferField, CodeField, ModelField, OperatorField, SubgraphField, TensorField

_MOST_OPERANDS = 4096
_TENSORS_A_NODE = 8  # at most, on average
_LONGEST_NAME = 1000
_LONGEST_CUSTOM_OPTIONS = 2**16
_STRUCT_LETTERS = {
    "bool": "?", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q",
    "uint64": "Q", "float16": "e", "float32": "f", "float64": "d",
}  # fmt: skip


class FileTensor(Struct, frozen=True):
    """A tensor as the file states it."""

    name: str
    tensor: Tensor
    open_axes: tuple[int, ...]
    numbers: tuple[float, ...] | None  # of a small constant


class FileOperator(Struct, frozen=True):
    """An operator as the file states it. It refers to tensors by their index."""

    kind: str  # the builtin's name, or the custom operator's
    code: int | None  # a builtin's number, by which deny lists name it
    inputs: tuple[int, ...]  # -1 marks one that is left out
    outputs: tuple[int, ...]
    options: FlatTable | None
    option_names: tuple[str, ...]
    custom: bytes

    def option(self, name: str, default: int = 0) -> int:
        """Return a builtin operator's option, by its name in the schema."""
        if self.options is None or name not in self.option_names:
            return default
        kind = "b" if name in schema.BYTE_OPTIONS else "i"
        return self.options.number(self.option_names.index(name), kind, default)

    def option_list(self, name: str) -> list[int]:
        if self.options is None or name not in self.option_names:
            return []
        return list(_integers(self.options, self.option_names.index(name)))

    def custom_number(self, key: str) -> float | None:
        """Return a scalar from a custom operator's FlexBuffer map, or None if it has no such number."""
        from flatbuffers import flexbuffers

        try:
            entry = flexbuffers.GetRoot(self.custom).AsMap[key]
        except KeyError:
            return None
        return float(entry.AsFloat) if entry.IsNumeric or entry.IsBool else None


class MainGraph(Struct, frozen=True):
    """The first subgraph of a TFLite file, which is the network itself."""

    tensors: tuple[FileTensor, ...]
    operators: tuple[FileOperator, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def unpack(data: bytes, origin: str) -> MainGraph:
    """Return the file's main graph. A damaged file raises struct.error, ValueError or IndexError."""
    model = FlatTable.root(data)
    _check_counts(origin, model, {ModelField.CODES: 1, ModelField.SUBGRAPHS: 1, ModelField.BUFFERS: _TENSORS_A_NODE})
    graph = model.tables(ModelField.SUBGRAPHS)[0]
    _check_counts(origin, graph, {SubgraphField.OPERATORS: 1, SubgraphField.TENSORS: _TENSORS_A_NODE})

    buffers = model.tables(ModelField.BUFFERS)
    tensors: list[FileTensor] = []
    taken = {""}
    for index, entry in enumerate(graph.tables(SubgraphField.TENSORS)):
        tensor = _tensor(entry, buffers)
        if tensor.name in taken:
            tensor = replace(tensor, name=f"{tensor.name}#{index}")
        taken.add(tensor.name)
        tensors.append(tensor)

    codes = model.tables(ModelField.CODES)
    operators = tuple(_operator(entry, codes) for entry in graph.tables(SubgraphField.OPERATORS))
    return MainGraph(
        tuple(tensors), operators, _integers(graph, SubgraphField.INPUTS), _integers(graph, SubgraphField.OUTPUTS)
    )


def _check_counts(origin: str, table: FlatTable, items_a_node: dict[int, int]) -> None:
    """Check the lengths of the table's vectors before they are read, since a damaged length can be huge."""
    for field, items in items_a_node.items():
        if 4 * table.length(field) > len(table.data):
            raise ValueError
        check_node_count(table.length(field) // items, origin)


def _integers(table: FlatTable, field: int) -> tuple[int, ...]:
    if table.length(field) > _MOST_OPERANDS:
        raise ValueError
    return table.integers(field)


def _tensor(entry: FlatTable, buffers: list[FlatTable]) -> FileTensor:
    shape = _integers(entry, TensorField.SHAPE)
    if len(shape) > limits.RANK or min(shape, default=0) < 0:
        raise ValueError
    type_number = entry.number(TensorField.TYPE, "B")
    dtype = schema.ELEMENT_TYPES[type_number] if type_number < len(schema.ELEMENT_TYPES) else "float32"
    name = bytes(entry.byte_view(TensorField.NAME)[:_LONGEST_NAME]).decode(errors="replace")
    open_axes = tuple(axis for axis, side in enumerate(_integers(entry, TensorField.SIGNATURE)) if side < 0)

    stored = _stored_bytes(buffers[entry.number(TensorField.BUFFER, "I")])
    is_state = bool(entry.number(TensorField.VARIABLE, "B"))  # of a recurrent layer; nothing produces it
    tensor = Tensor(shape, dtype, constant=len(stored) > 0 or is_state)
    return FileTensor(name, tensor, open_axes, _numbers(tensor, stored))


def _stored_bytes(buffer: FlatTable) -> memoryview:
    """Return a constant's bytes. Large models keep them after the FlatBuffer, at an offset from the file's start."""
    offset = buffer.number(BufferField.OFFSET, "Q")
    if offset > 1:  # 1 is a placeholder
        return buffer.bytes_at(offset, buffer.number(BufferField.SIZE, "Q"))
    return buffer.byte_view(BufferField.DATA)


def _numbers(tensor: Tensor, stored: memoryview) -> tuple[float, ...] | None:
    most = LARGEST_FOLDED if tensor.dtype in ("int32", "int64") else LARGEST_FLOAT_PARAMETER
    if not stored or tensor.elements > most or tensor.dtype not in _STRUCT_LETTERS:
        return None
    layout = f"<{tensor.elements}{_STRUCT_LETTERS[tensor.dtype]}"
    if struct.calcsize(layout) != len(stored):  # it is sparse
        return None
    return struct.unpack(layout, stored)


def _operator(entry: FlatTable, codes: list[FlatTable]) -> FileOperator:
    custom = entry.byte_view(OperatorField.CUSTOM)
    if entry.number(OperatorField.CUSTOM_OFFSET, "Q") > 1:
        custom = entry.bytes_at(
            entry.number(OperatorField.CUSTOM_OFFSET, "Q"), entry.number(OperatorField.CUSTOM_SIZE, "Q")
        )
    kind, code = _kind(codes[entry.number(OperatorField.CODE, "I")])
    return FileOperator(
        kind,
        code,
        _integers(entry, OperatorField.INPUTS),
        _integers(entry, OperatorField.OUTPUTS),
        options=entry.table(OperatorField.OPTIONS),
        option_names=schema.OPTIONS.get(entry.number(OperatorField.OPTIONS_TYPE, "B"), ()),
        custom=bytes(custom[:_LONGEST_CUSTOM_OPTIONS]),
    )


def _kind(code: FlatTable) -> tuple[str, int | None]:
    """Return an operator's name, and its number if it is a known builtin."""
    number = max(code.number(CodeField.BYTE_CODE, "b"), code.number(CodeField.CODE, "i"))
    if not 0 <= number < len(schema.OPERATORS):
        return f"BUILTIN_{number}", None
    if schema.OPERATORS[number] != "CUSTOM":
        return schema.OPERATORS[number], number
    name = bytes(code.byte_view(CodeField.CUSTOM_NAME)[:100]).decode("latin-1")
    return re.sub(r"[^ -~]", "?", name), None
