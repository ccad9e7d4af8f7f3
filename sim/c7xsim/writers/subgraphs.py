"""The subgraphs of If, Loop and Scan, which are written as the file has them."""

import onnx

from c7xsim.graph.ir import Branch, Place
from c7xsim.graph.onnx_file import OnnxFile, StoredWeights
from c7xsim.writers.schemas import check_unchanged


def subgraph_proto(file: OnnxFile, branch: Branch, opset: int, resized: bool) -> onnx.GraphProto:
    """A copy that needs no external data, and that states no shapes if the model's size has changed."""
    graph = onnx.GraphProto()
    graph.CopyFrom(file.find(branch.place))
    _adapt(graph, branch.place, file, opset, resized)
    return graph


def _adapt(graph: onnx.GraphProto, place: Place, file: OnnxFile, opset: int, resized: bool) -> None:
    if resized:
        del graph.value_info[:]
        for info in (*graph.input, *graph.output):
            if info.type.HasField("tensor_type"):
                for side in info.type.tensor_type.shape.dim:
                    side.Clear()
    for index, tensor in enumerate(graph.initializer):
        weights = StoredWeights.of(tensor, file, (*place, "initializer", index))
        if weights.exist():
            tensor.CopyFrom(weights.proto())
    for index, node in enumerate(graph.node):
        check_unchanged(node, file.opset, opset)
        for position, attribute in enumerate(node.attribute):
            if attribute.HasField("g"):
                _adapt(attribute.g, (*place, "node", index, "attribute", position, "g"), file, opset, resized)
