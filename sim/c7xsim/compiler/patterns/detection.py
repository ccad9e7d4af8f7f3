"""What a detection layer takes in."""

from c7xsim.compiler.patterns.matching import Match, fuse
from c7xsim.graph.ir import Graph, Node

_BEFORE_DETECTION = ("Reshape", "Flatten", "Transpose", "Concat", "Softmax", "Sigmoid", "Squeeze", "DequantizeLinear")


def through_reshapes(graph: Graph, detection: Node) -> Match | None:
    """A detection layer in the model itself reads the head convolutions, through whatever reshapes them."""
    if not detection.attrs.get("through_reshapes"):
        return None
    members: list[Node] = []
    heads: list[str] = []
    pending = graph.variable_inputs(detection)
    while pending:
        name = pending.pop()
        producer = graph.producers.get(name)
        if producer and producer.op in _BEFORE_DETECTION and graph.only_consumer(name) and producer not in members:
            members.append(producer)
            pending += graph.variable_inputs(producer)
        else:
            heads.insert(0, name)
    if not members:
        return None
    return fuse([*members, detection], "Detection", heads, detection, **detection.attrs)
