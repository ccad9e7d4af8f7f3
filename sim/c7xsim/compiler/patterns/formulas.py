"""Activations and norms that exporters spell out."""

from collections.abc import Sequence

from c7xsim.compiler.patterns.matching import Match, following, fuse
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import reduced_axes


def silu(graph: Graph, sigmoid: Node) -> Match | None:
    """x * sigmoid(x)."""
    chain = following(graph, sigmoid, "Mul")
    if not chain or sigmoid.inputs[0] not in chain[1].inputs:
        return None
    return fuse(chain, "SiLU", sigmoid.inputs)


def gelu(graph: Graph, erf: Node) -> Match | None:
    """x / 2 * (1 + erf(x / sqrt 2)), with the halving wherever the exporter put it."""
    scale = graph.producers.get(erf.inputs[0])
    chain = following(graph, erf, "Add", "Mul")
    if not chain or scale is None or scale.op not in ("Div", "Mul") or len(graph.variable_inputs(scale)) != 1:
        return None
    (source,) = graph.variable_inputs(scale)
    _, plus_one, product = chain
    factors = [name for name in graph.variable_inputs(product) if name not in (plus_one.outputs[0], source)]
    halving = graph.producers.get(factors[0]) if factors else None
    if halving is None:
        chain = following(graph, erf, "Add", "Mul", "Mul")
        members = [scale, *chain]
    elif halving.op == "Mul":
        members = [scale, halving, *chain]
    else:
        return None
    if not chain or _read_from_outside(graph, members) != {source}:
        return None
    return fuse(members, "GeluPattern", [source], erf)


def _read_from_outside(graph: Graph, members: Sequence[Node]) -> set[str]:
    read: set[str] = set()
    for member in members:
        read.update(graph.variable_inputs(member))
    return read - {member.outputs[0] for member in members}


def layer_norm_or_global_pool(graph: Graph, mean: Node) -> Match | None:
    """The start of a layer norm, or a global pool."""
    axes = reduced_axes(Operation.of(graph, mean))
    members = _layer_norm_from(graph, mean)
    if members:
        return fuse(members, "LayerNormPattern", mean.inputs[:1], axis=min(axes, default=0))
    if len(graph.in_shape(mean)) == 4 and axes == [2, 3]:
        return fuse([mean], "GlobalAveragePool", mean.inputs[:1])
    return None


def _layer_norm_from(graph: Graph, mean: Node) -> list[Node]:
    centre = graph.only_consumer(mean.outputs[0])
    if centre is None or centre.op != "Sub" or centre.inputs[0] != mean.inputs[0]:
        return []
    for square in graph.consumers.get(centre.outputs[0], ()):
        chain = following(graph, square, "ReduceMean", "Add", "Sqrt", "Div")
        if square.op in ("Pow", "Mul") and chain and chain[-1].inputs[0] == centre.outputs[0]:
            return [mean, centre, *chain]
    return []
