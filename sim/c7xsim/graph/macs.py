"""Count the multiply-accumulates (MACs) of a graph's nodes."""

from math import prod

from c7xsim.graph.ir import Graph, Node, body_of
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import Operation


def node_timed_macs(graph: Graph, node: Node) -> int:
    """Count all the node's MACs that take time, including those that published counts leave out."""
    if body := body_of(node):
        return body.passes_in(graph) * graph_timed_macs(body.graph)
    macs = operator_named(node.op).mac_formula
    if macs is None:
        return 0
    return macs.formula(Operation.of(graph, node), prod(graph.out_shape(node)))


def node_macs(graph: Graph, node: Node) -> int:
    """Count the node's MACs as published counts do, which include only convolutions and plain matrix products."""
    if body := body_of(node):
        return body.passes_in(graph) * graph_macs(body.graph)
    macs = operator_named(node.op).mac_formula
    if macs is None or not macs.in_macs:
        return 0
    return node_timed_macs(graph, node)


def graph_timed_macs(graph: Graph) -> int:
    """Count all the network's MACs that take time, including those that published counts leave out."""
    return sum(node_timed_macs(graph, node) for node in graph.nodes)


def graph_macs(graph: Graph) -> int:
    """Count the network's MACs as published counts do."""
    return sum(node_macs(graph, node) for node in graph.nodes)
