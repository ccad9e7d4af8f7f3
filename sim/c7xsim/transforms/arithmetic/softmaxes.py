"""The axes that a Softmax normalises over."""

from c7xsim.graph.shapes import Operation

OPSET_WITH_ONE_AXIS = 13


def softmax_axes(operation: Operation) -> range:
    """One axis; or, in a file below opset 13, every axis from that one on."""
    first = operation.axis(-1)
    return range(first, len(operation.shape()) if operation.attr("spans_to_last") else first + 1)
