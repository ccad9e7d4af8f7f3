"""The network in floating point, as the emulation runs it and measures against it."""

from functools import cached_property

import numpy as np
import onnx
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.graph.control_flow import DATA_DEPENDENT
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Array, Graph, Model, Node, Tensor, constant_of, read_by
from c7xsim.graph.pinning import pinned
from c7xsim.graph.topology import descendants, needed_nodes, with_own_decoding, written_by
from c7xsim.quantisation.channels import laid_along
from c7xsim.quantisation.grids import Grid
from c7xsim.request import Request
from c7xsim.writers.onnx_model import to_onnx

_OPSET_WITH_ROUND = 11
_SELECTIONS = (*DATA_DEPENDENT, "TopK", "ArgMax", "ArgMin", "Detection")
_INTEGERS = ("int8", "uint8", "int16", "uint16")
_CONVERTERS = {
    "tflite": "Convert it with `python -m tf2onnx.convert --tflite MODEL.tflite --output MODEL.onnx`",
    "caffe": "Convert it and its .caffemodel with a tool such as caffe2onnx",
}


class FloatNetwork(Struct, frozen=True, eq=False, dict=True):
    """A runnable model at one size. A QDQ model's pairs of nodes only clamp here, and do not round."""

    model: Model
    graph: Graph
    judged: tuple[str, ...]  # the outputs, or what they are selected from
    own_grids: dict[str, Grid]  # by the tensor that a QDQ pair writes
    own_weights: frozenset[str]  # constants that the file had quantised already

    @cached_property
    def proto(self) -> onnx.ModelProto:
        return to_onnx(replace(self.model, opset=max(self.model.opset, _OPSET_WITH_ROUND)), self.graph)

    def is_float(self, name: str) -> bool:
        """Tell whether this is one of the network's tensors, which varies and holds floats."""
        tensor = self.graph.tensors.get(name)
        return tensor is not None and not tensor.constant and tensor.dtype == "float32"


def check_runnable(model: Model) -> None:
    """Raise InputError unless the model is ONNX and holds its weights as 32-bit floats or as integers."""
    if model.format != "onnx":
        raise InputError(
            f"{model.origin}: c7xsim reads weights only from ONNX files. {_CONVERTERS[model.format]}, "
            "or export it to ONNX from the framework that trained it."
        )
    if not model.has_weights:
        raise InputError(
            f"{model.origin}: it does not hold its weights, and what rounding costs depends on them. "
            "Give the trained ONNX file, with any external data file beside it."
        )
    if model.float16_weights:
        raise InputError(f"{model.origin}: its weights are float16. Export it in float32.")


def float_network(request: Request) -> FloatNetwork:
    """Return the request's model in runnable form."""
    sized = request.network.at(request.shapes)
    trunk = pinned(request.network.model, sized)
    model = _without_detection_layer(request, trunk)
    model, own_weights = _with_weights_dequantised(model)
    model, own_grids = _with_pairs_as_clamps(model, sized)
    graph = infer(model, request.shapes)
    return FloatNetwork(model, graph, _judged(trunk, graph), own_grids, own_weights)


def _without_detection_layer(request: Request, trunk: Model) -> Model:
    """Put the model's own nodes back in place of TIDL's detection layer, which ONNX lacks."""
    if all(node.op != "Detection" for node in trunk.nodes):
        return trunk
    whole = request.network.with_model(request.network.source.model)
    return with_own_decoding(trunk, pinned(whole.model, whole.at(request.shapes)))


def _judged(trunk: Model, graph: Graph) -> tuple[str, ...]:
    """Return the tensors to compare. The least error reorders what is sorted or selected, so its scores stand in."""
    selections = [node for node in trunk.nodes if node.op in _SELECTIONS]
    selected = descendants(trunk.nodes, written_by(selections))
    after = [node for node in trunk.nodes if not selected.isdisjoint(node.outputs)]
    pending = [name for name in (*trunk.outputs, *read_by(after)) if name not in selected]
    judged = []
    while pending:
        name = pending.pop(0)
        if name not in graph.producers or name in judged:
            continue
        if graph.tensors[name].dtype == "float32":
            judged.append(name)
        else:  # a mask or a quantised output
            pending += graph.producers[name].inputs
    if not judged:
        raise InputError(f"{trunk.origin}: it computes nothing in floating point, so there is nothing to compare with.")
    return tuple(judged)


def _with_weights_dequantised(model: Model) -> tuple[Model, frozenset[str]]:
    constants = dict(model.constants)
    nodes = []
    for node in model.nodes:
        is_quantiser = node.op in ("QuantizeLinear", "DequantizeLinear") and not node.attrs.get("block_size")
        if is_quantiser and all(name in constants for name in node.inputs if name):
            constants[node.outputs[0]] = constant_of(_converted(node, constants))
        else:
            nodes.append(node)
    own_weights = descendants(nodes, constants.keys() - model.constants.keys())
    return replace(model, nodes=tuple(nodes), constants=constants), frozenset(own_weights)


def _converted(node: Node, constants: dict[str, Tensor]) -> Array:
    values, scale, *zero_points = (constants[name].load() for name in node.inputs if name)
    zero_point = zero_points[0] if zero_points else np.zeros((), np.uint8)
    offset = zero_point.astype(np.float32)
    if scale.size > 1:
        axis = node.attrs.get("axis", 1)
        scale = laid_along(scale, axis, values.ndim)
        offset = laid_along(offset, axis, values.ndim)
    else:
        scale, offset = scale.reshape(()), offset.reshape(())
    if node.op == "DequantizeLinear":
        return np.asarray((values.astype(np.float32) - offset) * scale)
    limits = np.iinfo(zero_point.dtype)
    return np.asarray(np.clip(np.rint(values / scale) + offset, limits.min, limits.max), zero_point.dtype)


def _with_pairs_as_clamps(model: Model, graph: Graph) -> tuple[Model, dict[str, Grid]]:
    """Turn each QDQ pair into a Clip, and return the pairs' grids. A pair's range may stand for a folded ReLU."""
    grids = {}
    nodes = []
    for node in model.nodes:
        quantiser = graph.producers.get(node.inputs[0]) if node.op == "DequantizeLinear" else None
        grid = _grid_of(graph, quantiser) if quantiser else None
        if quantiser and grid:
            grids[node.outputs[0]] = grid
            bounds = {"min": grid.low * grid.step, "max": grid.high * grid.step}
            node = Node(node.name, "Clip", quantiser.inputs[:1], node.outputs, bounds, node.sources)
        nodes.append(node)
    return replace(model, nodes=needed_nodes(nodes, model.outputs)), grids


def _grid_of(graph: Graph, node: Node) -> Grid | None:
    """Return the grid of a QuantizeLinear that has one constant scale."""
    dtype = graph.tensors[node.outputs[0]].dtype
    if node.op != "QuantizeLinear" or dtype not in _INTEGERS:
        return None
    parameters = [graph.tensors[name] for name in node.inputs[1:] if name]
    if not all(tensor.has_values and tensor.elements == 1 for tensor in parameters):
        return None
    scale, zero_point, *_ = (*(tensor.load().item() for tensor in parameters), 0)
    limits = np.iinfo(dtype)
    return Grid(scale, limits.min - zero_point, limits.max - zero_point)
