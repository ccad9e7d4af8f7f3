"""Multiply-accumulates of a graph's nodes."""

from math import prod

from c7xsim.graph.ir import Graph, Node, body_of
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import Operation


def node_products(graph: Graph, node: Node) -> int:
    """All the multiply-accumulates that take time."""
    if body := body_of(node):
        return body.passes_in(graph) * graph_products(body.graph)
    products = operator_named(node.op).products
    if products is None:
        return 0
    return products.formula(Operation.of(graph, node), prod(graph.out_shape(node)))


def node_macs(graph: Graph, node: Node) -> int:
    """Those that published counts include: of convolutions and plain matrix products."""
    if body := body_of(node):
        return body.passes_in(graph) * graph_macs(body.graph)
    products = operator_named(node.op).products
    if products is None or not products.in_macs:
        return 0
    return node_products(graph, node)


def graph_products(graph: Graph) -> int:
    """All the network's multiply-accumulates that take time."""
    return sum(node_products(graph, node) for node in graph.nodes)


def graph_macs(graph: Graph) -> int:
    """The network's published count."""
    return sum(node_macs(graph, node) for node in graph.nodes)
