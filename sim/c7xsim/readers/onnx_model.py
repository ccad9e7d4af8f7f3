"""ONNX files. Weights stay where they are until a tensor is asked for its values."""

from collections.abc import Iterable
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, TensorProto, numpy_helper

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_bytes
from c7xsim.graph.fold import LARGEST_FOLDED
from c7xsim.graph.ir import Branch, Input, Model, Node, Tensor, constant_of
from c7xsim.graph.onnx_file import OnnxFile, Place, StoredWeights
from c7xsim.graph.shapes import RULES
from c7xsim.graph.topology import check_node_count, checked
from c7xsim.readers.onnx_sequences import without_sequences

_TYPE_NAMES: dict[int, str] = {number: name.lower() for name, number in TensorProto.DataType.items()}
_TYPE_NAMES |= {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64", TensorProto.UNDEFINED: "float32"}
_STANDARD_DOMAINS = ("", "ai.onnx", "com.microsoft")
_LARGEST_FLOAT_PARAMETER = 16  # scales and bounds; anything longer is a weight


def read_onnx(path: Path) -> Model:
    proto = onnx.ModelProto()
    try:
        proto.ParseFromString(read_bytes(path, limits.MODEL_FILE_BYTES))
        if not proto.HasField("graph"):
            raise DecodeError
        return _model(proto, path)
    except InputError:
        raise
    except (DecodeError, ValueError, TypeError, LookupError, RuntimeError, onnx.checker.ValidationError):
        raise InputError(
            f"{path}: this is not a whole ONNX or TFLite model. It may be cut short, damaged, or in another format "
            "(for Caffe, name the deploy prototxt; convert a TensorFlow graph to TFLite)."
        ) from None


def _model(proto: onnx.ModelProto, path: Path) -> Model:
    check_node_count(len(proto.graph.node), path)
    if proto.functions:
        from onnx.inliner import inline_local_functions

        check_node_count(_inlined_count(proto), path)
        proto = inline_local_functions(proto)
    opset = next((entry.version for entry in proto.opset_import if entry.domain in ("", "ai.onnx")), 0)
    graph = proto.graph
    file = OnnxFile.at(path)
    nodes, constants, outputs = _branch(graph, opset, file, ())
    stated = {}
    for info in (*graph.value_info, *graph.output):
        sides = _sides(info)
        sides = sides and (sides[0] or 1, *sides[1:])  # an open batch counts as 1
        if sides is not None and None not in sides:
            stated[info.name] = Tensor(tuple(side or 1 for side in sides), _type_of(info))
    inputs = tuple(_input(info, nodes, path) for info in graph.input if info.name not in constants)
    inner = {name for node in nodes for name in node.outputs} - {"", *outputs}
    shaped = {info.name for info in graph.value_info if _sides(info) is not None}
    model = Model(str(path), "onnx", nodes, inputs, outputs, constants, stated, opset, proto.ir_version, file=file)
    return checked(replace(model, lacks_inner_shapes=bool(inner) and inner.isdisjoint(shaped)))


def _inlined_count(proto: onnx.ModelProto) -> int:
    """Nodes once local functions are expanded, which a few lines can make astronomically many."""
    sizes = {(function.domain, function.name): 1 for function in proto.functions}
    for _ in range(limits.NESTING):
        for function in proto.functions:
            size = sum(sizes.get((node.domain, node.op_type), 1) for node in function.node)
            sizes[function.domain, function.name] = min(size, limits.NODES + 1)
    return sum(sizes.get((node.domain, node.op_type), 1) for node in proto.graph.node)


def _branch(graph: onnx.GraphProto, opset: int, file: OnnxFile, place: Place) -> Branch:
    constants = {}
    for index, tensor in enumerate(graph.initializer):
        constants[tensor.name] = _tensor(tensor, file, (*place, "initializer", index))
    for sparse in graph.sparse_initializer:
        constants[sparse.values.name] = Tensor(tuple(sparse.dims), constant=True)
    nodes = []
    for index, proto in enumerate(graph.node):
        attrs = {}
        for position, attribute in enumerate(proto.attribute):
            attrs[attribute.name] = _attribute(attribute, opset, file, (*place, "node", index, "attribute", position))
        if proto.op_type == "Constant":
            (value,) = attrs.values()
            constants[proto.output[0]] = value if isinstance(value, Tensor) else _listed_constant(value)
            continue
        name = _text(proto.name) or _text(next(iter(proto.output), proto.op_type))
        op = proto.op_type if proto.domain in _STANDARD_DOMAINS else f"{proto.domain}.{proto.op_type}"
        if op not in RULES and proto.domain in ("", "ai.onnx") and op != "If":
            attrs["proto"] = proto.SerializeToString()
        reads = (*proto.input, *_captured(value for value in attrs.values() if isinstance(value, Branch)))
        node = Node(name, _text(op), reads, tuple(proto.output), attrs, (name,), domain=proto.domain)
        nodes.append(_modernised(node, opset))
    return Branch(tuple(without_sequences(nodes, constants)), constants, tuple(info.name for info in graph.output))


def _text(value: str | bytes) -> str:
    """Protobuf hands back bytes for a string that is not UTF-8."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _captured(branches: Iterable[Branch]) -> list[str]:
    """Tensors that a node's subgraphs read from outside, and that it therefore depends on."""
    names: dict[str, None] = {}
    for branch in branches:
        own = {"", *branch.constants, *(name for node in branch.nodes for name in node.outputs)}
        read = (*(name for node in branch.nodes for name in node.inputs), *branch.outputs)
        names.update(dict.fromkeys(name for name in read if name not in own))
    return list(names)


def _modernised(node: Node, opset: int) -> Node:
    """Spell what changed between opsets in the newest way."""
    attrs = dict(node.attrs)
    if node.op == "Upsample" or (node.op == "Resize" and opset < 11):
        attrs |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return replace(node, op="Resize", inputs=(*node.inputs[:1], "", *node.inputs[1:]), attrs=attrs, file_op=node.op)
    if node.op in ("Softmax", "LogSoftmax", "Hardmax"):
        attrs.setdefault("axis", 1 if opset < 13 else -1)
    elif node.op == "Cast":
        attrs["to"] = _TYPE_NAMES.get(attrs.get("to", 0), "float32")
    else:
        return node
    return replace(node, attrs=attrs)


def _attribute(attribute: AttributeProto, opset: int, file: OnnxFile, place: Place) -> Any:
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
        case AttributeProto.TENSOR:
            return _tensor(attribute.t, file, (*place, "t"))
        case AttributeProto.SPARSE_TENSOR:
            return Tensor(tuple(attribute.sparse_tensor.dims), constant=True)
        case AttributeProto.GRAPH:
            branch = _branch(attribute.g, opset, file, (*place, "g"))
            parameters = dict.fromkeys((info.name for info in attribute.g.input), Tensor(()))
            return branch._replace(constants={**parameters, **branch.constants})
    return None


def _listed_constant(value: Any) -> Tensor:
    array = np.array(value)
    return constant_of(array.astype(np.float32) if array.dtype.kind == "f" else array)


def _tensor(proto: TensorProto, file: OnnxFile, place: Place) -> Tensor:
    shape, dtype = tuple(proto.dims), _TYPE_NAMES.get(proto.data_type, "float32")
    if min(shape, default=0) < 0:
        raise ValueError
    most = LARGEST_FOLDED if dtype in ("int64", "int32", "bool") else _LARGEST_FLOAT_PARAMETER
    value = None
    if prod(shape) <= most and proto.data_location != TensorProto.EXTERNAL and dtype != "string":
        try:
            value = numpy_helper.to_array(proto)
        except (ValueError, TypeError):
            value = None  # the weights were stripped
    return Tensor(shape, dtype, True, value, StoredWeights(file, place))


def _sides(info: onnx.ValueInfoProto) -> tuple[int | None, ...] | None:
    if not info.type.tensor_type.HasField("shape"):
        return None
    return tuple(side.dim_value if side.dim_value > 0 else None for side in info.type.tensor_type.shape.dim)


def _type_of(info: onnx.ValueInfoProto) -> str:
    return _TYPE_NAMES.get(info.type.tensor_type.elem_type, "float32")


def _input(info: onnx.ValueInfoProto, nodes: Iterable[Node], path: Path) -> Input:
    sides = _sides(info)
    if sides is None:
        raise InputError(f"{path}: the input {info.name} has no shape. Export the model with one.")
    channels_last = False
    if len(sides) == 4:
        first, last = ((side or 5) <= 4 for side in (sides[1], sides[3]))
        transposed = any(node.inputs[:1] == (info.name,) and node.attrs.get("perm") == [0, 3, 1, 2] for node in nodes)
        convolved = any(node.inputs[:1] == (info.name,) and node.op == "Conv" for node in nodes)
        channels_last = transposed or (last and not first and not convolved)
    return Input(info.name, sides, _type_of(info), channels_last)
