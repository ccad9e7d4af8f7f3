"""Run ONNX models under ONNX Runtime, exactly as they are written."""

from collections.abc import Iterable, Mapping, Sequence

import onnx
from onnx import helper

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Array

_FATAL_ONLY = 4


class Session:
    """A loaded model that gives the named tensors, whether they are its outputs or not."""

    def __init__(self, proto: onnx.ModelProto, names: Sequence[str], origin: str) -> None:
        try:
            import onnxruntime
        except ImportError:
            raise InputError(
                "Emulating quantisation needs ONNX Runtime. In c7xsim's folder, run: pip install '.[proof]'"
            ) from None

        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # NumPy works between the runs
        self._names = list(names)
        self._origin = origin
        # Protobuf merges messages that are joined, which adds the outputs without a copy of the weights.
        outputs = {info.name for info in proto.graph.output}
        added = onnx.GraphProto(output=[onnx.ValueInfoProto(name=name) for name in names if name not in outputs])
        content = proto.SerializeToString() + onnx.ModelProto(graph=added).SerializeToString()
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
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
