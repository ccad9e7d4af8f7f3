"""Tensors and their types as ONNX messages."""

from collections.abc import Sequence

import onnx
from onnx import TensorProto, helper, numpy_helper

from c7xsim.base.units import ceil_div, element_bits
from c7xsim.graph.ir import Tensor
from c7xsim.graph.onnx_file import StoredWeights, type_number

ABSENT_WEIGHTS_FILE = "absent.weights"


def tensor_proto(name: str, tensor: Tensor) -> TensorProto:
    """The constant with its values. Missing ones are marked as external data, so that nobody runs it on zeros."""
    if not tensor.has_values:
        return _absent(name, tensor)
    if isinstance(tensor.weights, StoredWeights) and tensor.weights.exist():
        proto = tensor.weights.proto()  # as it is, whatever its type
        proto.name = name
        return proto
    return numpy_helper.from_array(tensor.load(), name)


def _absent(name: str, tensor: Tensor) -> TensorProto:
    proto = TensorProto(name=name, dims=tensor.shape, data_type=type_number(tensor.dtype))
    proto.data_location = TensorProto.EXTERNAL
    proto.external_data.add(key="location", value=ABSENT_WEIGHTS_FILE)
    return proto


def size_bytes(tensor: Tensor) -> int:
    """What its values take in a file."""
    return ceil_div(tensor.elements * element_bits(tensor.dtype), 8)


def value_info(name: str, dtype: str, sides: Sequence[int | None]) -> onnx.ValueInfoProto:
    """A statement of a tensor's type and shape; a side of None is left open."""
    return helper.make_tensor_value_info(name, type_number(dtype), list(sides))
