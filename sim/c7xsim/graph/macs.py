"""Multiply-accumulates of a graph's nodes."""

from math import prod

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import einsum_sides
from c7xsim.graph.shapes.windows import CONVOLUTIONS, weights_shape


def node_macs(graph: Graph, node: Node) -> int:
    """Convolutions and matrix products count; nothing else does."""
    operation, outputs = Operation.of(graph, node), prod(graph.out_shape(node))
    if node.op in CONVOLUTIONS:
        return outputs * prod(weights_shape(operation)[1:])
    match node.op:
        case "ConvTranspose":
            return operation.tensor().elements * prod(operation.shape(1)[1:])
        case "Gemm" | "QGemm":
            return outputs * operation.shape()[0 if operation.attr("transA") else -1]
        case "MatMul" | "MatMulInteger" | "QLinearMatMul":
            return outputs * operation.shape()[-1]
        case "Dense":
            return outputs * operation.shape(1)[1]
    return 0


def other_products(graph: Graph, node: Node) -> int:
    """Multiplications inside operators that the published MAC count leaves out, but that take time."""
    operation = Operation.of(graph, node)
    match node.op:
        case "Einsum":
            return prod(einsum_sides(operation)[0].values())
        case "LSTM" | "GRU" | "RNN":
            return prod(operation.shape()[:2]) * (operation.tensor(1).elements + operation.tensor(2).elements)
        case "Attention":
            return 2 * operation.tensor().elements * operation.shape(1)[-2]
    return 0


def graph_macs(graph: Graph) -> int:
    return sum(node_macs(graph, node) for node in graph.nodes)
