"""Read ONNX models from a file or from memory. Weights are loaded only when their values are asked for."""

from collections.abc import Iterable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_bytes
from c7xsim.graph.ir import Input, Model, Node
from c7xsim.graph.onnx_file import OnnxFile, standard_opset, stated_sides
from c7xsim.graph.topology import check_node_count, checked, written_by
from c7xsim.readers.onnx_graph import GraphReader, element_type

_DAMAGED = (DecodeError, ValueError, TypeError, LookupError, RuntimeError, onnx.checker.ValidationError)
_MOST_IMAGE_CHANNELS = 4


def read_onnx(path: Path) -> Model:
    """Read the model in an ONNX file."""
    data = read_bytes(path, limits.MODEL_FILE_BYTES)
    return _read(data, OnnxFile.at(path), str(path))


def read_onnx_bytes(data: bytes, origin: str) -> Model:
    """Read a model from an ONNX file's bytes, with any external data missing. `origin` names it in messages."""
    return _read(data, OnnxFile(data=data), origin)


def _read(data: bytes, file: OnnxFile, origin: str) -> Model:
    try:
        proto = onnx.ModelProto.FromString(data)
        if not proto.HasField("graph"):
            raise DecodeError
        return _model(proto, file, origin)
    except InputError:
        raise
    except _DAMAGED:
        raise InputError(
            f"{origin}: this is not a whole ONNX or TFLite model. It may be cut short, damaged, or in another format "
            "(for Caffe, name the deploy prototxt; convert a TensorFlow graph to TFLite)."
        ) from None


def _model(proto: onnx.ModelProto, file: OnnxFile, origin: str) -> Model:
    check_node_count(len(proto.graph.node), origin)
    if proto.functions:
        from onnx.inliner import inline_local_functions

        check_node_count(_inlined_count(proto), origin)
        proto = inline_local_functions(proto)
    opset = standard_opset(proto)
    main = GraphReader(file, opset).read(proto.graph, ())
    inputs = []
    for info in proto.graph.input:
        if info.name not in main.constants:
            inputs.append(_input(info, main.nodes, origin))
    model = Model(origin, "onnx", main.nodes, tuple(inputs), main.outputs, main.constants, main.stated)
    model = replace(model, opset=opset, ir_version=proto.ir_version, file=file)
    return checked(replace(model, lacks_inner_shapes=_lacks_inner_shapes(proto.graph, model)))


def _lacks_inner_shapes(graph: onnx.GraphProto, model: Model) -> bool:
    inner = written_by(model.nodes) - set(model.outputs)
    for info in graph.value_info:
        if info.name in inner and stated_sides(info) is not None:
            return False
    return bool(inner)


def _inlined_count(proto: onnx.ModelProto) -> int:
    """Count the nodes after local functions are expanded, since a few nested functions can make billions."""
    sizes = {(function.domain, function.name): 1 for function in proto.functions}
    for _ in range(limits.NESTING):
        for function in proto.functions:
            size = sum(sizes.get((node.domain, node.op_type), 1) for node in function.node)
            sizes[function.domain, function.name] = min(size, limits.NODES + 1)
    return sum(sizes.get((node.domain, node.op_type), 1) for node in proto.graph.node)


def _input(info: onnx.ValueInfoProto, nodes: Iterable[Node], origin: str) -> Input:
    sides = stated_sides(info)
    if sides is None:
        raise InputError(f"{origin}: the input {info.name} has no shape. Export the model with one.")
    readers = [node for node in nodes if node.inputs[:1] == (info.name,)]
    return Input(info.name, sides, element_type(info), _has_channels_last(sides, readers))


def _has_channels_last(sides: tuple[int | None, ...], readers: list[Node]) -> bool:
    """Guess an input's layout, which ONNX does not state, from the nodes that read it or else from its shape."""
    if len(sides) != 4:
        return False
    if any(node.attrs.get("perm") == [0, 3, 1, 2] for node in readers):
        return True
    if any(node.op == "Conv" for node in readers):
        return False
    return _could_be_colours(sides[3]) and not _could_be_colours(sides[1])


def _could_be_colours(side: int | None) -> bool:
    return side is not None and side <= _MOST_IMAGE_CHANNELS
