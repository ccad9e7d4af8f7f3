"""Write the large test networks of speed.py.

usage: networks.py chain PATH NODES CHANNELS | networks.py branches PATH COUNT
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

SIDE = 16


def image(name: str, channels: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, channels, SIDE, SIDE))


def convolution(source: str, result: str, channels: int) -> tuple[onnx.NodeProto, onnx.TensorProto]:
    weights = numpy_helper.from_array(np.ones((channels, channels, 3, 3), np.float32), f"{result}.weights")
    return helper.make_node("Conv", [source, weights.name], [result], pads=[1] * 4), weights


def chain(count: int, channels: int) -> onnx.GraphProto:
    """Convolutions and ReLUs in a line."""
    nodes = []
    weights = []
    for index in range(0, count, 2):
        node, tensor = convolution(f"t{index}", f"t{index + 1}", channels)
        nodes += [node, helper.make_node("Relu", [f"t{index + 1}"], [f"t{index + 2}"])]
        weights.append(tensor)
    return helper.make_graph(nodes, "chain", [image("t0", channels)], [image(f"t{count}", channels)], weights)


def branches(count: int, channels: int = 8) -> onnx.GraphProto:
    """Convolutions side by side, whose outputs are all live until one Concat joins them."""
    names = [f"branch{index}" for index in range(count)]
    nodes, weights = zip(*(convolution("input", name, channels) for name in names), strict=True)
    concat = helper.make_node("Concat", names, ["output"], axis=1)
    output = image("output", count * channels)
    return helper.make_graph([*nodes, concat], "branches", [image("input", channels)], [output], weights)


if __name__ == "__main__":
    kind, path, *numbers = sys.argv[1:]
    graph = {"chain": chain, "branches": branches}[kind](*map(int, numbers))
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
