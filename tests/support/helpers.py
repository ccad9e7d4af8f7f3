"""What several test files need."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from c7xsim.compiler.network import Network
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.graph.builder import Builder
from c7xsim.readers.device_config import describe_device
from c7xsim.readers.source import Source
from c7xsim.request import Request
from c7xsim.targets.options import Options, parse_options

ROOT = Path(__file__).resolve().parents[2]
NETWORKS, EXAMPLES, SHARED = ROOT / "measurements/networks", ROOT / "examples", ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not (SHARED / "inputs").is_dir(), reason="other people's files are not beside the project"
)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def request_of(model, **options):
    network = Network.of(Source("test", model, Options()))
    return Request(network, parse_options(options), describe_device(options.get("device", "tda4vm")))


def run_built(build, shape=(1, 16, 32, 32), **options):
    """Simulate the network that `build(net, input)` writes."""
    net = Builder("test")
    outputs = build(net, net.input(*shape))
    return simulate_with_remedies(
        request_of(net.model(*([outputs] if isinstance(outputs, str) else outputs)), **options)
    )


def types(result):
    return [layer.type for layer in result.layers if layer.type != "convert"]


def finding(result, name):
    (found,) = (each for each in result.findings if each.id == name)
    return found


def ids(result):
    return {each.id for each in result.findings}


def onnx_model(nodes, inputs, outputs, constants=None, opset=13, stated=None):
    """`inputs` and `stated` map names to shapes; a tuple among the constants is a weight of that shape."""

    def info(name, shape=None):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    arrays = {
        name: np.zeros(x, np.float32) if isinstance(x, tuple) else np.asarray(x)
        for name, x in (constants or {}).items()
    }
    graph = helper.make_graph(
        nodes,
        "test",
        [info(name, shape) for name, shape in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [
            numpy_helper.from_array(x.astype(np.float32) if x.dtype.kind == "f" else x, name)
            for name, x in arrays.items()
        ],
        value_info=[info(name, shape) for name, shape in (stated or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def saved(folder, model, name="net.onnx"):
    (folder / name).write_bytes(model.SerializeToString())
    return folder / name


def node(op, inputs, outputs, **attrs):
    return helper.make_node(
        op, [name.strip("_") for name in inputs.split()], outputs.split(), name=outputs.split()[0], **attrs
    )


def command(*arguments, **keywords):
    return subprocess.run(
        [sys.executable, "-m", "c7xsim", *map(str, arguments)], capture_output=True, text=True, **keywords
    )
