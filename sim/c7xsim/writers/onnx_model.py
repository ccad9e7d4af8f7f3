"""Write a whole model as an ONNX message, at one size, with its nodes in order and every shape stated."""

from collections.abc import Sequence

import onnx
from onnx import helper

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import bytes_text
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Model, Tensor, one_where_open
from c7xsim.graph.onnx_file import STANDARD_DOMAINS, OnnxFile, stated_sides
from c7xsim.graph.pinning import sized_at_run_time
from c7xsim.writers.onnx_nodes import NodeWriter, size_bytes, tensor_proto, value_info
from c7xsim.writers.opsets import OLDEST_TARGET, OpsetError, at_opset, naming

_OLDEST_IR_VERSION = 4  # before it, every weight had to be listed as an input too
_METADATA = ("producer_name", "producer_version", "domain", "model_version", "doc_string")


def to_onnx(model: Model, graph: Graph | None = None) -> onnx.ModelProto:
    """Return the model as ONNX, at the size of `graph` (by default its own), and at its `opset` and `ir_version`.

    Weights are loaded here; those that are missing are marked as external data. Raises OpsetError if the opset cannot
    hold some node.
    """
    if model.format != "onnx":
        raise InputError(f"{model.origin}: only a model that was read from ONNX can be written as ONNX.")
    model = at_opset(model, graph or _at_own_size(model), model.opset or OLDEST_TARGET)
    proto = _header(model)
    _write_graph(proto.graph, model, _at_own_size(model))
    _update_image_size(proto, model)
    return proto


def restore_unread_inputs(proto: onnx.ModelProto, file: OnnxFile) -> None:
    """Give a written model all of its file's inputs in their order, since an application feeds even unread ones."""
    written = {info.name: info for info in proto.graph.input}
    weights = {tensor.name for tensor in file.proto.graph.initializer}  # old files list these as inputs too
    inputs = [written.get(info.name, info) for info in file.proto.graph.input if info.name not in weights]
    if not written.keys() <= {info.name for info in inputs}:  # it was cut at inner tensors
        return
    del proto.graph.input[:]
    proto.graph.input.extend(inputs)


def _at_own_size(model: Model) -> Graph:
    shapes = {}
    for entry in model.inputs:
        if None in entry.shape[1:]:
            raise InputError(
                f"{model.origin}: the input {entry.name} has no fixed size. Give one with ", Option("size", "HxW"), "."
            )
        shapes[entry.name] = one_where_open(entry.shape)
    return infer(model, shapes)


def _header(model: Model) -> onnx.ModelProto:
    """Return a model message with everything but the graph's contents."""
    standard = helper.make_opsetid("", model.opset)
    ir_version = model.ir_version or helper.find_min_ir_version_for([standard])
    proto = onnx.ModelProto(ir_version=max(ir_version, _OLDEST_IR_VERSION), opset_import=[standard])
    if model.file is None:
        proto.producer_name = "c7xsim"
        proto.graph.name = model.origin
        return proto

    original = model.file.proto
    for name in _METADATA:
        if original.HasField(name):
            setattr(proto, name, getattr(original, name))
    proto.metadata_props.extend(original.metadata_props)
    proto.opset_import.extend(entry for entry in original.opset_import if entry.domain not in STANDARD_DOMAINS)
    proto.graph.name = original.graph.name or "model"
    proto.graph.doc_string = original.graph.doc_string
    if original.functions and model.opset != model.file.opset:  # those that the reader could not expand
        name = original.functions[0].name
        raise OpsetError(f"{model.origin}: its function {name} cannot be written at opset {model.opset}.")
    proto.functions.extend(original.functions)
    return proto


def _write_graph(proto: onnx.GraphProto, model: Model, graph: Graph) -> None:
    writer = NodeWriter(graph.tensors, model.opset, model.file, _is_resized(model))
    for node in model.nodes:
        with naming(model, node, model.opset):
            proto.node.append(writer.proto(node))

    read = set(model.outputs)
    for node, written in zip(model.nodes, proto.node, strict=True):
        read.update(node.inputs if "proto" in node.attrs else written.input)
    constants = {name: tensor for name, tensor in {**model.constants, **writer.constants}.items() if name in read}
    _check_size(model, constants)
    for name, tensor in constants.items():
        proto.initializer.append(tensor_proto(name, tensor))

    unsized = sized_at_run_time(model, graph)
    for name in graph.inputs:
        proto.input.append(value_info(name, graph.tensors[name].dtype, graph.tensors[name].shape))
    for name in model.outputs:
        tensor = graph.tensors[name]
        sides = _open_sides(model, name, len(tensor.shape)) if name in unsized else tensor.shape
        proto.output.append(value_info(name, tensor.dtype, sides))
    for node in model.nodes:
        for name in node.outputs:
            if name and name not in unsized and name not in model.outputs:
                proto.value_info.append(value_info(name, graph.tensors[name].dtype, graph.tensors[name].shape))


def _open_sides(model: Model, output: str, rank: int) -> Sequence[int | None]:
    """Return the sides to state for an output whose shape depends on the data: the file's, if they still hold."""
    if model.file and not _is_resized(model):
        for info in model.file.proto.graph.output:
            sides = stated_sides(info)
            if info.name == output and sides is not None:
                return sides
    return [None] * rank


def _check_size(model: Model, constants: dict[str, Tensor]) -> None:
    total_bytes = sum(size_bytes(tensor) for tensor in constants.values() if tensor.has_values)
    if total_bytes > limits.MODEL_FILE_BYTES:
        most = bytes_text(limits.MODEL_FILE_BYTES)
        raise InputError(
            f"{model.origin}: its weights take {bytes_text(total_bytes)}, but one ONNX file holds at most {most}."
        )


def _is_resized(model: Model) -> bool:
    """Tell whether any input's shape differs from what the file states."""
    if model.file is None:
        return False
    stated = {info.name: stated_sides(info) for info in model.file.proto.graph.input}
    return any(entry.shape != stated.get(entry.name) for entry in model.inputs)


def _update_image_size(proto: onnx.ModelProto, model: Model) -> None:
    """Update `imgsz` in the metadata, since Ultralytics' loader takes the input size from there."""
    for entry in proto.metadata_props:
        if entry.key == "imgsz" and model.inputs[0].is_image and _is_resized(model):
            entry.value = str(list(model.inputs[0].plane))
