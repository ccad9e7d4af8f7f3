"""Run ONNX models, and compare what they compute."""

import zlib

import numpy as np
import onnx
import onnxruntime
from msgspec.structs import replace

from c7xsim.compiler.network import Network
from c7xsim.readers.onnx_model import read_onnx_bytes
from c7xsim.readers.source import Source
from c7xsim.targets.options import Options, parse_options
from c7xsim.writers.onnx_model import to_onnx


def run(model):
    """The outputs by name, for seeded inputs."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    random = np.random.default_rng(0)
    feeds = {}
    for entry in session.get_inputs():
        shape = [side if isinstance(side, int) else 1 for side in entry.shape]
        feeds[entry.name] = random.standard_normal(shape, np.float32)
    names = [entry.name for entry in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def assert_same_values(written, original):
    """`written` is valid ONNX, states true shapes, and computes what `original` does."""
    onnx.checker.check_model(written, full_check=True)
    got = run(written)
    wanted = run(original)
    assert list(got) == list(wanted)
    for name, values in wanted.items():
        assert got[name].dtype == values.dtype
        np.testing.assert_allclose(got[name], values, rtol=1e-4, atol=1e-5, strict=True)


def with_seeded_weights(path):
    """The file's model, with each missing weight drawn from a seed that depends on its name alone."""
    model = onnx.load(path, load_external_data=False)
    variances = {node.input[4] for node in model.graph.node if node.op_type == "BatchNormalization"}
    for tensor in model.graph.initializer:
        if tensor.data_location != tensor.EXTERNAL:
            continue
        values = np.random.default_rng(zlib.crc32(tensor.name.encode())).standard_normal(tensor.dims)
        values /= np.sqrt(np.prod(tensor.dims[1:]))
        if tensor.name in variances:
            values = np.exp(values)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
        tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(dtype), tensor.name))
    return model


def written(model, size=None, **changes):
    """The ModelProto as c7xsim writes it back: at this height and width, with other fields such as `opset`."""
    read = read_onnx_bytes(model.SerializeToString(), "net.onnx")
    network = Network.of(Source("test", read, Options()))
    graph = network.at(network.input_shapes(parse_options({"size": size})))
    return to_onnx(replace(read, **changes), graph)


def without_weights(model):
    """Large floating-point constants become external data that is not there, as in a weight-free file."""
    stripped = onnx.ModelProto.FromString(model.SerializeToString())
    for tensor in stripped.graph.initializer:
        if tensor.data_type == tensor.FLOAT and np.prod(tensor.dims) > 16:
            tensor.ClearField("raw_data")
            tensor.data_location = tensor.EXTERNAL
            tensor.external_data.add(key="location", value="gone.bin")
    return stripped
