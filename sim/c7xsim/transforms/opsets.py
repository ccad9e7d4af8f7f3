"""Whether a network could be moved to another opset."""

from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Model
from c7xsim.writers.opsets import OpsetError, at_opset
from c7xsim.writers.spelling import InexpressibleError


def can_be_written(model: Model, graph: Graph, opset: int) -> bool:
    """Tries to write each node, and loads no weights."""
    from c7xsim.writers.onnx_nodes import NodeWriter  # it imports onnx, which a TFLite run does without

    try:
        moved = at_opset(model, graph, opset)
        shapes = {entry.name: graph.tensors[entry.name].shape for entry in moved.inputs}
        writer = NodeWriter(infer(moved, shapes).tensors, opset, moved.file, resized=False)
        for node in moved.nodes:
            writer.proto(node)
    except (OpsetError, InexpressibleError):
        return False
    return True
