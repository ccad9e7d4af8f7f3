"""A candidate as a whole ONNX model: its rewritten part, and the rest of the file that the compiler is not shown."""

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.fixing.heads.postprocessing import append_detection
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.start import Start
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Model
from c7xsim.graph.pinning import pinned
from c7xsim.graph.topology import checked, needed_nodes
from c7xsim.writers.onnx_model import to_onnx


def whole_model(start: Start, candidate: Candidate) -> Model:
    """At the size asked for, and with the outputs of `start.whole`."""
    request = candidate.request
    trunk = pinned(request.network.model, request.network.at(request.shapes))
    if trunk.outputs == start.whole.outputs and all(node.op != "Detection" for node in trunk.nodes):
        return trunk

    try:
        whole = pinned(start.whole, request.network.with_model(start.whole).at(request.shapes))
    except NodeError as error:
        raise InputError(
            f"{trunk.origin}: what follows its heads cannot be written at this size, at {error}."
        ) from None
    nodes = [node for node in trunk.nodes if node.op != "Detection"]
    made = [name for node in nodes for name in node.outputs]
    nodes += needed_nodes(whole.nodes, whole.outputs, given=made)
    constants = {**whole.constants, **trunk.constants}
    stated = {**whole.stated, **trunk.stated}
    return checked(replace(trunk, nodes=tuple(nodes), outputs=whole.outputs, constants=constants, stated=stated))


def model_bytes(start: Start, candidate: Candidate) -> bytes:
    """What model.onnx holds."""
    proto = to_onnx(whole_model(start, candidate))
    if start.detector:
        append_detection(proto, start.detector)
    return bytes(proto.SerializeToString())
