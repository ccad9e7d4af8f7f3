"""What ONNX's own definitions say of an operator at an opset."""

from collections.abc import Sequence
from typing import Any

import onnx
from onnx import TensorProto, helper
from onnx.defs import OpSchema, SchemaError

from c7xsim.graph.ir import Tensor
from c7xsim.graph.onnx_file import STANDARD_DOMAINS, type_number
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.respelling import RESPELLINGS
from c7xsim.writers.spelling import InexpressibleError

_SAME_ONCE_THEY_FIT = ("Reshape", "AveragePool", "LpPool")  # later opsets only gave these more attributes


def schema_of(op: str, opset: int) -> OpSchema:
    """Raises InexpressibleError if the opset has no such operator."""
    try:
        return onnx.defs.get_schema(op, opset)
    except SchemaError:
        raise InexpressibleError("ONNX has no such operator there") from None


def is_default(op: str, opset: int, name: str, value: Any) -> bool:
    """Whether leaving an attribute out changes nothing. So it is with c7xsim's own marks, which ONNX does not know."""
    if not onnx.defs.has(op, opset):
        opset = onnx.defs.onnx_opset_version()
    attribute = schema_of(op, opset).attributes.get(name)
    if attribute is None:
        return True
    if not attribute.default_value.type:
        return False
    default = helper.get_attribute_value(attribute.default_value)
    if isinstance(default, bytes):
        default = default.decode()
    return bool(default == value)


def check_types(schema: OpSchema, inputs: Sequence[Tensor | None]) -> None:
    """Older opsets take fewer element types."""
    for position, tensor in enumerate(inputs):
        formal = schema.inputs[min(position, len(schema.inputs) - 1)]  # the last may repeat
        if tensor is None:
            continue
        spelt = TensorProto.DataType.Name(type_number(tensor.dtype)).lower()
        if f"tensor({spelt})" not in formal.types:
            raise InexpressibleError(f"it takes no {tensor.dtype} there")


def check_unchanged(proto: onnx.NodeProto, file_opset: int, opset: int) -> None:
    """A node that is copied as it stands must mean the same at the new opset."""
    if proto.domain not in STANDARD_DOMAINS or opset == file_opset:
        return
    op = proto.op_type
    old = schema_of(op, file_opset)
    new = schema_of(op, opset)
    if old.since_version == new.since_version:
        return
    same_inputs = len(old.inputs) == len(new.inputs)
    known_attributes = all(attribute.name in new.attributes for attribute in proto.attribute)
    changed_meaning = (op in RESPELLINGS or op in EXPANSIONS) and op not in _SAME_ONCE_THEY_FIT
    if changed_meaning or not same_inputs or not known_attributes:
        raise InexpressibleError(f"{op} differs from that of opset {file_opset}, and c7xsim does not convert it here")
