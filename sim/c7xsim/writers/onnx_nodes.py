"""Write nodes and tensors as ONNX messages, checked against ONNX's definitions at the opset."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import onnx
from msgspec import Struct, field
from msgspec.structs import replace
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.defs import OpSchema, SchemaError

from c7xsim.base.units import ceil_div, element_bits
from c7xsim.graph.ir import Array, NestedGraph, Node, ProtoPath, Tensor, captured_by, constant_of
from c7xsim.graph.onnx_file import STANDARD_DOMAINS, OnnxFile, StoredWeights, type_number
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.opsets import REDUCTIONS, RESPELLINGS
from c7xsim.writers.spelling import InexpressibleError

_SAME_ONCE_THEY_FIT = ("Reshape", "AveragePool", "LpPool")  # later opsets only gave these more attributes
ABSENT_WEIGHTS_FILE = "absent.weights"


class ParameterSlot(Struct, frozen=True):
    """A value that a node may hold as the attribute `name`, or read as its input `position`."""

    name: str
    position: int
    dtype: str | None = "int64"  # None for a scalar of the first input's type


_AXES = ParameterSlot("axes", 1)
_PARAMETERS = {
    **dict.fromkeys(("Squeeze", "Unsqueeze", *REDUCTIONS), (_AXES,)),
    **dict.fromkeys(("Reshape", "Expand"), (ParameterSlot("shape", 1),)),
    "Tile": (ParameterSlot("repeats", 1),),
    "Split": (ParameterSlot("split", 1),),
    "TopK": (ParameterSlot("k", 1),),
    "Slice": (
        ParameterSlot("starts", 1),
        ParameterSlot("ends", 2),
        ParameterSlot("axes", 3),
        ParameterSlot("steps", 4),
    ),
    "Pad": (ParameterSlot("pads", 1), ParameterSlot("value", 2, None), ParameterSlot("axes", 3)),
    "Clip": (ParameterSlot("min", 1, None), ParameterSlot("max", 2, None)),
    "Resize": (ParameterSlot("roi", 1, "float32"), ParameterSlot("scales", 2, "float32"), ParameterSlot("sizes", 3)),
}
_OLD_RESIZE_PARAMETERS = (ParameterSlot("scales", 1, "float32"),)


class NodeWriter(Struct):
    """Writes the nodes of one model, and gathers the constants that their parameters become."""

    tensors: Mapping[str, Tensor]
    opset: int
    file: OnnxFile | None
    resized: bool
    constants: dict[str, Tensor] = field(default_factory=dict)

    def proto(self, node: Node) -> onnx.NodeProto:
        """Return the node as an ONNX message, or raise InexpressibleError if the opset cannot express it."""
        if "proto" in node.attrs:
            return self._copied(node)
        parameters = _PARAMETERS.get(node.op, ())
        if node.op == "Resize" and self.opset < 11:
            node = _old_resize(node, self.opset)
            parameters = _OLD_RESIZE_PARAMETERS
        schema = _schema_of(node.op, self.opset)

        inputs = list(node.inputs)
        attrs = {key: value for key, value in node.attrs.items() if value is not None and value != ""}
        for parameter in parameters:
            inputs += [""] * (parameter.position + 1 - len(inputs))
            if parameter.name in schema.attributes:
                self._make_attribute(parameter, inputs, attrs)
            elif parameter.name in attrs:
                inputs[parameter.position] = self._constant(node, parameter, attrs.pop(parameter.name))
            elif node.op == "Resize" and not inputs[parameter.position] and parameter.position < schema.min_input:
                inputs[parameter.position] = self._constant(node, parameter, [])  # opset 11 wants an empty tensor
        while inputs and not inputs[-1]:
            inputs.pop()
        if not schema.min_input <= len(inputs) <= schema.max_input:
            raise InexpressibleError(f"it has {len(inputs)} inputs, which that opset does not allow")
        if self.file and self.opset < self.file.opset:
            _check_types(schema, [self.tensors.get(name) for name in inputs])

        proto = helper.make_node(node.op, inputs, node.outputs, node.name)
        for name, value in attrs.items():
            if name in schema.attributes:
                proto.attribute.append(_attribute(schema, name, value))
            elif self.file and not _is_default(node.op, self.file.opset, name, value):
                raise InexpressibleError(f"it sets {name} to {value}, which that opset cannot express")
        return proto

    def _copied(self, node: Node) -> onnx.NodeProto:
        """Copy a node that c7xsim does not rewrite, with its attributes and subgraphs as the file has them."""
        assert self.file is not None
        proto: onnx.NodeProto = onnx.NodeProto.FromString(node.attrs["proto"])
        _check_unchanged(proto, self.file.opset, self.opset)
        proto.name = node.name
        proto.input[:] = node.inputs[: len(node.inputs) - len(captured_by(node.attrs))]
        proto.output[:] = node.outputs
        for name, value in node.attrs.items():
            if isinstance(value, NestedGraph):
                subgraph = _subgraph_proto(self.file, value, self.opset, self.resized)
                proto.attribute.append(helper.make_attribute(name, subgraph))
        return proto

    def _make_attribute(self, parameter: ParameterSlot, inputs: list[str], attrs: dict[str, Any]) -> None:
        name = inputs[parameter.position]
        inputs[parameter.position] = ""
        if not name or parameter.name in attrs:
            return
        if not self.tensors[name].has_values:
            raise InexpressibleError(f"its `{parameter.name}` is not a known constant, as that opset requires")
        if self.tensors[name].elements:
            attrs[parameter.name] = self.tensors[name].load().reshape(-1).tolist()

    def _constant(self, node: Node, parameter: ParameterSlot, value: Any) -> str:
        array: Array
        if parameter.dtype is None:
            with np.errstate(over="ignore"):  # a bound past float16's range is infinite
                array = np.array(value).astype(self.tensors[node.inputs[0]].dtype).reshape(())
        else:
            array = np.array(value, parameter.dtype).reshape(-1)
        name = f"{node.outputs[0]}/{parameter.name}"
        while name in self.tensors:
            name += "_"
        self.constants[name] = constant_of(array)
        return name


def _old_resize(node: Node, opset: int) -> Node:
    attrs = {key: value for key, value in node.attrs.items() if key in ("mode", "scales")}
    op = "Resize" if opset == 10 else "Upsample"
    return replace(node, op=op, inputs=(node.inputs[0], *node.inputs[2:3]), attrs=attrs)


def _attribute(schema: OpSchema, name: str, value: Any) -> AttributeProto:
    if isinstance(value, Tensor):
        return helper.make_attribute(name, tensor_proto(name, value))
    if name == "to":
        return helper.make_attribute(name, type_number(value))
    items = list(value) if isinstance(value, list | tuple) else [value]
    attribute = AttributeProto(name=name, type=cast(Any, schema.attributes[name].type).name)
    match attribute.type:
        case AttributeProto.INT:
            attribute.i = int(items[0])
        case AttributeProto.FLOAT:
            attribute.f = float(items[0])
        case AttributeProto.INTS:
            attribute.ints.extend(map(int, items))
        case AttributeProto.FLOATS:
            attribute.floats.extend(map(float, items))
        case _:
            return helper.make_attribute(name, value)
    return attribute


def _schema_of(op: str, opset: int) -> OpSchema:
    """Return ONNX's definition of the operator, or raise InexpressibleError if the opset lacks it."""
    try:
        return onnx.defs.get_schema(op, opset)
    except SchemaError:
        raise InexpressibleError("that opset has no such operator") from None


def _is_default(op: str, opset: int, name: str, value: Any) -> bool:
    """Tell whether an attribute can be left out: it has its default value, or is c7xsim's own and unknown to ONNX."""
    if not onnx.defs.has(op, opset):
        opset = onnx.defs.onnx_opset_version()
    attribute = _schema_of(op, opset).attributes.get(name)
    if attribute is None:
        return True
    if not attribute.default_value.type:
        return False
    default = helper.get_attribute_value(attribute.default_value)
    if isinstance(default, bytes):
        default = default.decode()
    return bool(default == value)


def _check_types(schema: OpSchema, inputs: Sequence[Tensor | None]) -> None:
    """Refuse an input whose element type the schema does not take, since older opsets take fewer types."""
    for position, tensor in enumerate(inputs):
        formal = schema.inputs[min(position, len(schema.inputs) - 1)]  # the last may repeat
        if tensor is None:
            continue
        spelt = TensorProto.DataType.Name(type_number(tensor.dtype)).lower()
        if f"tensor({spelt})" not in formal.types:
            raise InexpressibleError(f"it does not take {tensor.dtype} in that opset")


def _check_unchanged(proto: onnx.NodeProto, file_opset: int, opset: int) -> None:
    """Refuse to copy a node as it stands, unless it means the same at the new opset."""
    if proto.domain not in STANDARD_DOMAINS or opset == file_opset:
        return
    op = proto.op_type
    old = _schema_of(op, file_opset)
    new = _schema_of(op, opset)
    if old.since_version == new.since_version:
        return
    same_inputs = len(old.inputs) == len(new.inputs)
    known_attributes = all(attribute.name in new.attributes for attribute in proto.attribute)
    changed_meaning = (op in RESPELLINGS or op in EXPANSIONS) and op not in _SAME_ONCE_THEY_FIT
    if changed_meaning or not same_inputs or not known_attributes:
        raise InexpressibleError(f"{op} differs from that of opset {file_opset}, and c7xsim does not convert it here")


def _subgraph_proto(file: OnnxFile, branch: NestedGraph, opset: int, resized: bool) -> onnx.GraphProto:
    """Copy the subgraph of an If, Loop or Scan, with external data inside, and no shapes if the model is resized."""
    graph = onnx.GraphProto()
    graph.CopyFrom(file.find(branch.place))
    _adapt(graph, branch.place, file, opset, resized)
    return graph


def _adapt(graph: onnx.GraphProto, place: ProtoPath, file: OnnxFile, opset: int, resized: bool) -> None:
    if resized:
        del graph.value_info[:]
        for info in (*graph.input, *graph.output):
            if info.type.HasField("tensor_type"):
                for side in info.type.tensor_type.shape.dim:
                    side.Clear()
    for index, tensor in enumerate(graph.initializer):
        weights = StoredWeights.of(tensor, file, (*place, "initializer", index))
        if weights.exist():
            tensor.CopyFrom(weights.proto())
    for index, node in enumerate(graph.node):
        _check_unchanged(node, file.opset, opset)
        for position, attribute in enumerate(node.attribute):
            if attribute.HasField("g"):
                _adapt(attribute.g, (*place, "node", index, "attribute", position, "g"), file, opset, resized)


def tensor_proto(name: str, tensor: Tensor) -> TensorProto:
    """Return the constant as a message. Missing values are marked as external data, so that nobody runs on zeros."""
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
    """Return the bytes that the tensor's values take in a file."""
    return ceil_div(tensor.elements * element_bits(tensor.dtype), 8)


def value_info(name: str, dtype: str, sides: Sequence[int | None]) -> onnx.ValueInfoProto:
    """Return a statement of a tensor's type and shape. A side of None is left open."""
    return helper.make_tensor_value_info(name, type_number(dtype), list(sides))
