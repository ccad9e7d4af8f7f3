"""Build small ONNX networks with seeded weights, rewrite them, and check the result."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

from c7xsim import pipeline
from c7xsim.graph.infer import infer
from c7xsim.readers.onnx_model import read_onnx_bytes
from c7xsim.targets.releases import parse_release
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.catalogue import rewrite_named
from c7xsim.transforms.rewrite import Context
from c7xsim.writers.onnx_model import to_onnx
from helpers import request_of
from values import assert_same_values

PANEL_CHANNELS = 8


class Net:
    """`net.Relu(x)` adds a node and gives its output. A list is an int64 constant, and a number a float32 one."""

    def __init__(self, opset=11):
        self.opset = opset
        self.nodes = []
        self.inputs = []
        self.constants = []
        self.random = np.random.default_rng(0)

    def input(self, *shape):
        name = f"input{len(self.inputs)}"
        self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def weights(self, *shape):
        scale = np.sqrt(np.prod(shape[1:]))
        return (self.random.standard_normal(shape) / scale).astype(np.float32)

    def conv(self, x, inputs, outputs, kernel=(1, 1), group=1, **attrs):
        weights = self.weights(outputs, inputs // group, *kernel)
        return self.Conv(x, weights, self.weights(outputs), group=group, **attrs)

    def silu(self, x):
        return self.Mul(x, self.Sigmoid(x))

    def shuffle(self, x, groups, channels, *plane):
        grouped = self.Reshape(x, [1, groups, channels // groups, *plane])
        return self.Reshape(self.Transpose(grouped, perm=[0, 2, 1, 3, 4]), [1, channels, *plane])

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attrs):
            name = f"{op.lower()}{len(self.nodes)}"
            results = [f"{name}_out{index}" for index in range(outputs)]
            self.nodes.append(helper.make_node(op, [self._named(x) for x in inputs], results, name, **attrs))
            return results if outputs > 1 else results[0]

        return add

    def _named(self, operand):
        if isinstance(operand, str):
            return operand
        if not isinstance(operand, np.ndarray):
            operand = np.array(operand, np.int64 if isinstance(operand, list) else np.float32)
        self.constants.append(numpy_helper.from_array(operand, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, *outputs):
        infos = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, infos, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=7)
        return onnx.shape_inference.infer_shapes(model)


def floats(*values):
    return np.array(values, np.float32)


def network(build, *shape, opset=11):
    """The ONNX model of `build(net, input)`, which gives its output or a list of them."""
    net = Net(opset)
    outputs = build(net, net.input(*shape))
    return net.model(*([outputs] if isinstance(outputs, str) else outputs))


def read(proto):
    return read_onnx_bytes(proto.SerializeToString(), "test")


def context_of(model, sdk="11.2"):
    graph = infer(model, {entry.name: entry.shape for entry in model.inputs})
    return Context(model, graph, parse_release(sdk), PANEL_CHANNELS)


def sites_in(proto, rewrite_id):
    return rewrite_named(rewrite_id).sites(context_of(read(proto)))


def rewritten(proto, *rewrite_ids, sdk="11.2"):
    """The model after each rewrite in turn, at all its sites. Each must match."""
    model = read(proto)
    for rewrite_id in rewrite_ids:
        context = context_of(model, sdk)
        sites = rewrite_named(rewrite_id).sites(context)
        assert sites, f"{rewrite_id} matches nothing"
        model = apply_sites(context, sites).model
    return model


def assert_keeps_values(proto, *rewrite_ids):
    model = rewritten(proto, *rewrite_ids)
    assert_same_values(to_onnx(model), proto)
    return model


def operators(model):
    return [node.op for node in model.nodes]


def simulated(model, **options):
    return pipeline.simulate(request_of(model, **options))


@dataclass
class Case:
    """A network that a rewrite matches, with the finding that it cures on some releases."""

    rewrite: str
    build: object
    shape: tuple = (1, 4, 8, 8)
    cures: str = ""
    on: str = ""  # releases, separated by spaces
    device: str = "tda4vm"
    opset: int = 11
    then: list = field(default_factory=list)  # the rewrites that finish the cure

    @property
    def proto(self):
        return network(self.build, *self.shape, opset=self.opset)

    def __str__(self):
        return f"{self.rewrite}:{self.cures}"
