"""A node as an ONNX message, with each parameter an attribute or an input as the opset demands."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import onnx
from msgspec import Struct, field
from msgspec.structs import replace
from onnx import AttributeProto, helper
from onnx.defs import OpSchema

from c7xsim.graph.ir import Array, Branch, Node, Tensor, captured_by, constant_of
from c7xsim.graph.onnx_file import OnnxFile, type_number
from c7xsim.writers.onnx_tensors import tensor_proto
from c7xsim.writers.respelling import REDUCTIONS
from c7xsim.writers.schemas import check_types, check_unchanged, is_default, schema_of
from c7xsim.writers.spelling import InexpressibleError
from c7xsim.writers.subgraphs import subgraph_proto


class Parameter(Struct, frozen=True):
    """A value that a node may hold as the attribute `name`, or read as its input `position`."""

    name: str
    position: int
    dtype: str | None = "int64"  # None for a scalar of the first input's type


_AXES = Parameter("axes", 1)
_PARAMETERS = {
    **dict.fromkeys(("Squeeze", "Unsqueeze", *REDUCTIONS), (_AXES,)),
    **dict.fromkeys(("Reshape", "Expand"), (Parameter("shape", 1),)),
    "Tile": (Parameter("repeats", 1),),
    "Split": (Parameter("split", 1),),
    "TopK": (Parameter("k", 1),),
    "Slice": (Parameter("starts", 1), Parameter("ends", 2), Parameter("axes", 3), Parameter("steps", 4)),
    "Pad": (Parameter("pads", 1), Parameter("value", 2, None), Parameter("axes", 3)),
    "Clip": (Parameter("min", 1, None), Parameter("max", 2, None)),
    "Resize": (Parameter("roi", 1, "float32"), Parameter("scales", 2, "float32"), Parameter("sizes", 3)),
}
_OLD_RESIZE_PARAMETERS = (Parameter("scales", 1, "float32"),)


class NodeWriter(Struct):
    """Writes the nodes of one model, and gathers the constants that their parameters become."""

    tensors: Mapping[str, Tensor]
    opset: int
    file: OnnxFile | None
    resized: bool
    constants: dict[str, Tensor] = field(default_factory=dict)

    def proto(self, node: Node) -> onnx.NodeProto:
        """Raises InexpressibleError if the opset cannot hold the node."""
        if "proto" in node.attrs:
            return self._copied(node)
        parameters = _PARAMETERS.get(node.op, ())
        if node.op == "Resize" and self.opset < 11:
            node = _old_resize(node, self.opset)
            parameters = _OLD_RESIZE_PARAMETERS
        schema = schema_of(node.op, self.opset)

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
            check_types(schema, [self.tensors.get(name) for name in inputs])

        proto = helper.make_node(node.op, inputs, node.outputs, node.name)
        for name, value in attrs.items():
            if name in schema.attributes:
                proto.attribute.append(_attribute(schema, name, value))
            elif self.file and not is_default(node.op, self.file.opset, name, value):
                raise InexpressibleError(f"it sets {name} to {value}, which that opset cannot")
        return proto

    def _copied(self, node: Node) -> onnx.NodeProto:
        """An operator that c7xsim does not rewrite keeps its attributes and subgraphs as the file has them."""
        assert self.file is not None
        proto: onnx.NodeProto = onnx.NodeProto.FromString(node.attrs["proto"])
        check_unchanged(proto, self.file.opset, self.opset)
        proto.name = node.name
        proto.input[:] = node.inputs[: len(node.inputs) - len(captured_by(node.attrs))]
        proto.output[:] = node.outputs
        for name, value in node.attrs.items():
            if isinstance(value, Branch):
                subgraph = subgraph_proto(self.file, value, self.opset, self.resized)
                proto.attribute.append(helper.make_attribute(name, subgraph))
        return proto

    def _make_attribute(self, parameter: Parameter, inputs: list[str], attrs: dict[str, Any]) -> None:
        name = inputs[parameter.position]
        inputs[parameter.position] = ""
        if not name or parameter.name in attrs:
            return
        if not self.tensors[name].has_values:
            raise InexpressibleError(f"its `{parameter.name}` is not a known constant, as that opset requires")
        if self.tensors[name].elements:
            attrs[parameter.name] = self.tensors[name].load().reshape(-1).tolist()

    def _constant(self, node: Node, parameter: Parameter, value: Any) -> str:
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
