"""Run ONNX models under ONNX Runtime, exactly as they are written."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import onnx
from onnx import helper

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Array

_FATAL_ONLY = 4


def open_session(proto: onnx.ModelProto, names: Sequence[str], threads: int = 0) -> Any:
    """Load the model unoptimised, with these tensors among its outputs. With 0 threads, ONNX Runtime chooses."""
    import onnxruntime

    onnxruntime.set_default_logger_severity(_FATAL_ONLY)  # its kernels warn through this one
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # with it, the second run asks the system for all its memory again
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # other work needs the cores between runs
    # Protobuf merges messages that are joined, which adds the outputs without a copy of the weights.
    outputs = {info.name for info in proto.graph.output}
    added = onnx.GraphProto(output=[onnx.ValueInfoProto(name=name) for name in names if name not in outputs])
    content = proto.SerializeToString() + onnx.ModelProto(graph=added).SerializeToString()
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


class Session:
    """A loaded model that gives the named tensors. What ONNX Runtime refuses is an error in the file `origin`."""

    def __init__(self, proto: onnx.ModelProto, names: Sequence[str], origin: str) -> None:
        self._names = list(names)
        self._origin = origin
        try:
            self._session = open_session(proto, names)
        except ImportError:
            raise InputError(
                "Emulating quantisation needs ONNX Runtime. In c7xsim's folder, run: pip install '.[proof]'"
            ) from None
        except Exception as error:  # its errors share no narrower base
            raise InputError(f"{origin}: ONNX Runtime cannot load it: {error}") from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def run(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """Run the model on those of the values that it takes."""
        feeds = {name: values[name] for name in self._inputs}
        try:
            return dict(zip(self._names, self._session.run(self._names, feeds), strict=True))
        except Exception as error:
            raise InputError(f"{self._origin}: ONNX Runtime cannot run it on these frames: {error}") from None


def with_nodes(base: onnx.ModelProto, nodes: Iterable[onnx.NodeProto]) -> onnx.ModelProto:
    """Return a model like `base` with these nodes, and only the constants that they read."""
    graph = helper.make_graph(list(nodes), base.graph.name, base.graph.input, base.graph.output)
    read = _names_read(graph)
    graph.initializer.extend(tensor for tensor in base.graph.initializer if tensor.name in read)
    proto = onnx.ModelProto(ir_version=base.ir_version, producer_name="c7xsim", graph=graph)
    proto.opset_import.extend(base.opset_import)
    proto.functions.extend(base.functions)
    proto.metadata_props.extend(base.metadata_props)
    return proto


def inputs_for(values: Mapping[str, Array]) -> list[onnx.ValueInfoProto]:
    """Declare an input for each of these float arrays."""
    return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, array.shape) for name, array in values.items()]


def _names_read(graph: onnx.GraphProto) -> set[str]:
    read = {info.name for info in graph.output}
    for node in graph.node:
        read.update(node.input)
        for attribute in node.attribute:
            if attribute.HasField("g"):
                read |= _names_read(attribute.g)
    return read
