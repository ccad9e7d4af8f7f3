"""Pools and padding."""

from c7xsim.compiler.patterns.matching import Match, fuse
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import padding
from c7xsim.graph.shapes.windows import window_of


def whole_plane_pool(graph: Graph, pool: Node) -> Match | None:
    """An average pool whose window is its whole input."""
    window = window_of(Operation.of(graph, pool))
    if window.kernel != graph.in_shape(pool)[2:] or any(window.pads):
        return None
    return fuse([pool], "GlobalAveragePool", pool.inputs)


def padded_window(graph: Graph, pad: Node) -> Match | None:
    """A Pad of the planes, taken into the convolution or pool that reads it."""
    reader = graph.only_consumer(pad.outputs[0])
    if reader is None or reader.op not in ("Conv", "MaxPool", "AveragePool") or reader.inputs[0] != pad.outputs[0]:
        return None
    operation = Operation.of(graph, pad)
    added = padding(operation)
    if operation.attr("mode", "constant") != "constant" or len(added) != 4:
        return None
    frames, channels, (top, bottom), (left, right) = added
    if any(frames + channels) or min(top, bottom, left, right) < 0:
        return None
    own_pads = window_of(Operation.of(graph, reader)).pads
    pads = [own + more for own, more in zip(own_pads, (top, left, bottom, right), strict=True)]
    attrs = {**reader.attrs, "pads": pads, "auto_pad": ""}
    return fuse([pad, reader], reader.op, (pad.inputs[0], *reader.inputs[1:]), reader, **attrs)
