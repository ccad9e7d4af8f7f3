"""Read the nodes, constants and stated shapes of one ONNX graph or subgraph."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import onnx
from msgspec import Struct
from msgspec.structs import replace
from onnx import AttributeProto, TensorProto, numpy_helper

from c7xsim.graph.ir import (
    Array,
    NestedGraph,
    Node,
    ProtoPath,
    Shape,
    Tensor,
    captured_by,
    constant_of,
    one_where_open,
    read_by,
)
from c7xsim.graph.onnx_file import STANDARD_DOMAINS, OnnxFile, StoredWeights, stated_sides
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes.arithmetic import SOFTMAXES
from c7xsim.graph.topology import written_by
from c7xsim.graph.weights import LARGEST_FLOAT_PARAMETER, LARGEST_FOLDED, derived

_TYPE_NAMES: dict[int, str] = {number: name.lower() for name, number in TensorProto.DataType.items()}

_TYPE_NAMES |= {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64", TensorProto.UNDEFINED: "float32"}
_TYPED_FILLS = ("Bernoulli", "EyeLike", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
_TYPE_ATTRIBUTES = {"Cast": "to", "QuantizeLinear": "output_dtype", **dict.fromkeys(_TYPED_FILLS, "dtype")}
_RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators, which have shape rules like the standard ones


class GraphReader(Struct, frozen=True):
    """Reads the graphs of one file."""

    file: OnnxFile
    opset: int

    def read(self, graph: onnx.GraphProto, place: ProtoPath) -> NestedGraph:
        """Read the graph or subgraph at this place in the file. Constant nodes become constants."""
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
        plain_nodes = tuple(_without_sequences(nodes, constants))
        captured = _captured(plain_nodes, outputs, given={*inputs, *constants})
        return NestedGraph(plain_nodes, constants, inputs, outputs, _stated(graph), captured, place)

    def _attribute(self, attribute: AttributeProto, place: ProtoPath) -> Any:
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
                return self.read(attribute.g, (*place, "g"))
        return None

    def _tensor(self, proto: TensorProto, place: ProtoPath) -> Tensor:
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

    def _sparse_tensor(self, proto: onnx.SparseTensorProto, place: ProtoPath) -> Tensor:
        values = self._tensor(proto.values, (*place, "values"))
        indices = self._tensor(proto.indices, (*place, "indices"))
        return derived(proto.dims, values.dtype, _dense, values, indices, shape=tuple(proto.dims))


def _values_if_whole(proto: TensorProto) -> "Array | None":
    """Return the tensor's values, or None if they are damaged, which matters only if they are loaded later."""
    try:
        return numpy_helper.to_array(proto)
    except (ValueError, TypeError, onnx.checker.ValidationError):
        return None


def _dense(values: Array, indices: Array, shape: Shape) -> Array:
    """Expand a sparse tensor. Each index is a position in the flattened tensor, or a row of coordinates."""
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
    """Copy the node without its subgraphs, which may hold weights and can be found again in the file."""
    bare = onnx.NodeProto(op_type=proto.op_type, domain=proto.domain, input=proto.input, output=proto.output)
    bare.attribute.extend(attribute for attribute in proto.attribute if attribute.type != AttributeProto.GRAPH)
    return bare


def _text(value: str | bytes) -> str:
    """Return a string field as text. Protobuf hands back bytes for one that is not UTF-8."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _captured(nodes: tuple[Node, ...], outputs: tuple[str, ...], given: set[str]) -> tuple[str, ...]:
    own = {"", *given, *written_by(nodes)}
    return tuple(name for name in dict.fromkeys([*read_by(nodes), *outputs]) if name not in own)


def _modernised(node: Node, opset: int) -> Node:
    """Put a node whose meaning changed between opsets in the newest form, so that it means the same at any opset."""
    attrs = dict(node.attrs)
    if node.op == "Upsample" or (node.op == "Resize" and opset < 11):
        attrs.pop("proto", None)
        attrs |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return replace(node, op="Resize", inputs=(*node.inputs[:1], "", *node.inputs[1:]), attrs=attrs, file_op=node.op)
    if node.op in SOFTMAXES and opset < 13:
        attrs = {"axis": 1, **attrs, "spans_to_last": True}  # it works on every axis from `axis` on, as one
    elif node.op in SOFTMAXES:
        attrs.setdefault("axis", -1)
    elif node.op == "RoiAlign" and opset < 16:
        attrs["coordinate_transformation_mode"] = "output_half_pixel"
    elif node.op in _TYPE_ATTRIBUTES and attrs.get(_TYPE_ATTRIBUTES[node.op]):
        attrs["to"] = _TYPE_NAMES.get(attrs[_TYPE_ATTRIBUTES[node.op]], "float32")
    else:
        return node
    return replace(node, attrs=attrs)


def _as_constant(value: Any) -> Tensor:
    """Make a tensor from a Constant node's value, which is a tensor, a number or a list."""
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
    """Return NumPy's name for the element type that the file states."""
    return _TYPE_NAMES.get(info.type.tensor_type.elem_type, "float32")


def _without_sequences(nodes: Sequence[Node], constants: Mapping[str, Tensor]) -> Iterator[Node]:
    """Rewrite the sequences that exporters use for `split`, `unbind` and `stack` with tensors alone.

    The nodes that make the sequences stay, and are dropped later if nothing reads them any more.
    """
    producers = {node.outputs[0]: node for node in nodes if node.op in ("SplitToSequence", "SequenceConstruct")}
    for node in nodes:
        producer = producers.get(node.inputs[0]) if node.inputs else None
        if producer and producer.op == "SplitToSequence" and node.op == "SequenceAt":
            yield from _piece(producer, node, constants)
        elif producer and producer.op == "SequenceConstruct" and node.op == "ConcatFromSequence":
            yield from _joined(producer, node)
        else:
            yield node


def _piece(split: Node, taker: Node, constants: Mapping[str, Tensor]) -> list[Node]:
    """Turn a SequenceAt of a SplitToSequence into a Slice. Without lengths, each piece has length 1."""
    has_lengths = len(split.inputs) > 1
    index = _known(taker.inputs[1], constants)
    lengths = _known(split.inputs[1], constants) if has_lengths else 1
    if index is None or lengths is None:
        return [taker]
    if isinstance(index, list):
        (index,) = index
    if index < 0:
        return [taker]
    if isinstance(lengths, list):
        start = sum(lengths[:index])
        end = start + lengths[index]
    else:
        start = index * lengths
        end = start + lengths

    axes = [split.attrs.get("axis", 0)]
    piece = replace(taker, op="Slice", inputs=split.inputs[:1], attrs={"starts": [start], "ends": [end], "axes": axes})
    if has_lengths or split.attrs.get("keepdims", 1):
        return [piece]
    row = f"{taker.name}:piece"
    return [replace(piece, outputs=(row,)), replace(taker, name=row, op="Squeeze", inputs=(row,), attrs={"axes": axes})]


def _known(name: str, constants: Mapping[str, Tensor]) -> int | list[int] | None:
    value = constants[name].value if name in constants else None
    if value is None:
        return None
    numbers: int | list[int] = value.tolist()
    return numbers


def _joined(sequence: Node, joiner: Node) -> list[Node]:
    axis = joiner.attrs["axis"]
    concat = replace(joiner, op="Concat", inputs=sequence.inputs, attrs={"axis": axis})
    if not joiner.attrs.get("new_axis"):
        return [concat]
    widened = []
    for index, source in enumerate(sequence.inputs):
        name = f"{joiner.name}:{index}"
        widened.append(Node(name, "Unsqueeze", (source,), (name,), {"axes": [axis]}, joiner.sources))
    return [*widened, replace(concat, inputs=tuple(node.name for node in widened))]
