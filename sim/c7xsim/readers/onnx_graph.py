"""The nodes, constants and stated shapes of one ONNX graph or subgraph."""

from math import prod
from typing import Any

import numpy as np
import onnx
from msgspec import Struct
from msgspec.structs import replace
from onnx import AttributeProto, TensorProto, numpy_helper

from c7xsim.graph.fold import LARGEST_FLOAT_PARAMETER, LARGEST_FOLDED
from c7xsim.graph.ir import Array, Branch, Node, Place, Shape, Tensor, captured_by, constant_of, one_where_open, read_by
from c7xsim.graph.onnx_file import STANDARD_DOMAINS, OnnxFile, StoredWeights, stated_sides
from c7xsim.graph.operators import operator_named
from c7xsim.graph.topology import written_by
from c7xsim.graph.weights import derived
from c7xsim.readers.onnx_sequences import without_sequences

_TYPE_NAMES: dict[int, str] = {number: name.lower() for name, number in TensorProto.DataType.items()}
_TYPE_NAMES |= {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64", TensorProto.UNDEFINED: "float32"}
_TYPED_FILLS = ("Bernoulli", "EyeLike", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
_TYPE_ATTRIBUTES = {"Cast": "to", "QuantizeLinear": "output_dtype", **dict.fromkeys(_TYPED_FILLS, "dtype")}
_RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators, which have shape rules like the standard ones


class GraphReader(Struct, frozen=True):
    """Reads the graphs of one file."""

    file: OnnxFile
    opset: int

    def branch(self, graph: onnx.GraphProto, place: Place) -> Branch:
        """The graph at this place in the file. Constant nodes become constants."""
        constants = {}
        for index, tensor in enumerate(graph.initializer):
            constants[tensor.name] = self._tensor(tensor, (*place, "initializer", index))
        for index, sparse in enumerate(graph.sparse_initializer):
            constants[sparse.values.name] = self._sparse_tensor(sparse, (*place, "sparse_initializer", index))

        nodes = []
        for index, proto in enumerate(graph.node):
            attrs = {}
            for position, attribute in enumerate(proto.attribute):
                attrs[attribute.name] = self._attribute(attribute, (*place, "node", index, "attribute", position))
            if proto.op_type == "Constant":
                (value,) = attrs.values()
                constants[proto.output[0]] = _as_constant(value)
            else:
                nodes.append(_modernised(_node(proto, attrs), self.opset))

        inputs = tuple(info.name for info in graph.input)
        outputs = tuple(info.name for info in graph.output)
        plain_nodes = tuple(without_sequences(nodes, constants))
        captured = _captured(plain_nodes, outputs, given={*inputs, *constants})
        return Branch(plain_nodes, constants, inputs, outputs, _stated(graph), captured, place)

    def _attribute(self, attribute: AttributeProto, place: Place) -> Any:
        match attribute.type:
            case AttributeProto.INTS:
                return list(attribute.ints)
            case AttributeProto.INT:
                return attribute.i
            case AttributeProto.FLOAT:
                return attribute.f
            case AttributeProto.FLOATS:
                return list(attribute.floats)
            case AttributeProto.STRING:
                return _text(attribute.s)
            case AttributeProto.STRINGS:
                return [_text(item) for item in attribute.strings]
            case AttributeProto.TENSOR:
                return self._tensor(attribute.t, (*place, "t"))
            case AttributeProto.SPARSE_TENSOR:
                return self._sparse_tensor(attribute.sparse_tensor, (*place, "sparse_tensor"))
            case AttributeProto.GRAPH:
                return self.branch(attribute.g, (*place, "g"))
        return None

    def _tensor(self, proto: TensorProto, place: Place) -> Tensor:
        shape = tuple(proto.dims)
        if min(shape, default=0) < 0:
            raise ValueError
        dtype = _TYPE_NAMES.get(proto.data_type, "float32")
        most = LARGEST_FOLDED if dtype in ("int64", "int32", "bool") else LARGEST_FLOAT_PARAMETER
        weights = StoredWeights.of(proto, self.file, place)
        value = None
        if prod(shape) <= most and (weights.is_inside or 0 in shape) and dtype != "string":
            value = _values_if_whole(proto)
        return Tensor(shape, dtype, True, value, weights)

    def _sparse_tensor(self, proto: onnx.SparseTensorProto, place: Place) -> Tensor:
        values = self._tensor(proto.values, (*place, "values"))
        indices = self._tensor(proto.indices, (*place, "indices"))
        return derived(proto.dims, values.dtype, _dense, values, indices, shape=tuple(proto.dims))


def _values_if_whole(proto: TensorProto) -> "Array | None":
    """A simulation needs no weights, so damaged ones are refused only when they are loaded."""
    try:
        return numpy_helper.to_array(proto)
    except (ValueError, TypeError, onnx.checker.ValidationError):
        return None


def _dense(values: Array, indices: Array, shape: Shape) -> Array:
    """An index is a position in the flattened tensor, or a row of coordinates."""
    dense = np.zeros(shape, values.dtype)
    if indices.ndim == 1:
        dense.flat[indices] = values
    else:
        dense[tuple(indices.T)] = values
    return dense


def _node(proto: onnx.NodeProto, attrs: dict[str, Any]) -> Node:
    name = _text(proto.name) or _text(next(iter(proto.output), proto.op_type))
    domain = "" if proto.domain in STANDARD_DOMAINS else _text(proto.domain)
    op = _text(proto.op_type)
    if domain not in ("", _RUNTIME_DOMAIN):
        op = f"{domain}.{op}"
    if domain or operator_named(op).shape_rule is None:
        attrs["proto"] = _without_subgraphs(proto).SerializeToString()
    return Node(name, op, (*proto.input, *captured_by(attrs)), tuple(proto.output), attrs, (name,), domain=domain)


def _without_subgraphs(proto: onnx.NodeProto) -> onnx.NodeProto:
    """Subgraphs may hold weights, and are found again by their place."""
    bare = onnx.NodeProto(op_type=proto.op_type, domain=proto.domain, input=proto.input, output=proto.output)
    bare.attribute.extend(attribute for attribute in proto.attribute if attribute.type != AttributeProto.GRAPH)
    return bare


def _text(value: str | bytes) -> str:
    """Protobuf hands back bytes for a string that is not UTF-8."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _captured(nodes: tuple[Node, ...], outputs: tuple[str, ...], given: set[str]) -> tuple[str, ...]:
    own = {"", *given, *written_by(nodes)}
    return tuple(name for name in dict.fromkeys([*read_by(nodes), *outputs]) if name not in own)


def _modernised(node: Node, opset: int) -> Node:
    """Spell what changed between opsets in the newest way, so that a node means the same at any opset."""
    attrs = dict(node.attrs)
    if node.op == "Upsample" or (node.op == "Resize" and opset < 11):
        attrs.pop("proto", None)
        attrs |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return replace(node, op="Resize", inputs=(*node.inputs[:1], "", *node.inputs[1:]), attrs=attrs, file_op=node.op)
    if node.op in ("Softmax", "LogSoftmax", "Hardmax") and opset < 13:
        attrs = {"axis": 1, **attrs, "spans_to_last": True}  # it works on every axis from `axis` on, as one
    elif node.op in ("Softmax", "LogSoftmax", "Hardmax"):
        attrs.setdefault("axis", -1)
    elif node.op == "RoiAlign" and opset < 16:
        attrs["coordinate_transformation_mode"] = "output_half_pixel"
    elif node.op in _TYPE_ATTRIBUTES and attrs.get(_TYPE_ATTRIBUTES[node.op]):
        attrs["to"] = _TYPE_NAMES.get(attrs[_TYPE_ATTRIBUTES[node.op]], "float32")
    else:
        return node
    return replace(node, attrs=attrs)


def _as_constant(value: Any) -> Tensor:
    """A Constant node holds a tensor, a number or a list."""
    if isinstance(value, Tensor):
        return value
    array = np.array(value)
    if array.dtype.kind == "f":
        array = array.astype(np.float32)
    return constant_of(array)


def _stated(graph: onnx.GraphProto) -> dict[str, Tensor]:
    stated = {}
    for info in (*graph.value_info, *graph.output):
        sides = stated_sides(info)
        if sides is not None and None not in sides[1:]:
            stated[info.name] = Tensor(one_where_open(sides), element_type(info))
    return stated


def element_type(info: onnx.ValueInfoProto) -> str:
    """The stated type, by NumPy's name for it."""
    return _TYPE_NAMES.get(info.type.tensor_type.elem_type, "float32")
