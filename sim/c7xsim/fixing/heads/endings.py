"""Other ways for a detector to end: at its heads, or in TIDL's detection layer."""

import dataclasses

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.compiler.network import Network
from c7xsim.fixing.heads.arm_tail import WHY, source_names
from c7xsim.fixing.heads.detectors import Detector, UnknownHeadError, find_detector
from c7xsim.fixing.heads.prototxt import META_ARCH_TYPES, prototxt_of
from c7xsim.fixing.search.budget import DECODING_ON_ARM
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Model
from c7xsim.graph.pinning import pinned
from c7xsim.graph.tails import Tail, box_decoding, outputs_before, tail_of
from c7xsim.graph.topology import needed_nodes
from c7xsim.readers.heads import parse_heads
from c7xsim.request import Request
from c7xsim.results.fix import HEADS_FILE, Change
from c7xsim.targets import behaviour
from c7xsim.targets.options import Options


class Ended(Struct, frozen=True):
    """A request whose network ends another way."""

    request: Request
    change: Change
    model: Model | None = None  # to write, if not the user's whole one
    heads_text: str = ""
    detector: Detector | None = None


def imported_up_to_heads(request: Request, graph: Graph, decoding: Tail) -> Ended:
    """TIDL-RT leaves nothing to the Arm by itself, so the import ends at the heads. The model stays whole."""
    trunk = _ending_at(request.network.model, outputs_before(graph, decoding))
    description = f"Import the network up to its heads, and decode boxes in the application: {WHY}"
    return Ended(request.with_model(trunk), Change(DECODING_ON_ARM, source_names(decoding.nodes), description, True))


def cut_at_heads(request: Request, graph: Graph) -> Ended:
    """The heads are those of the detection layer, if there is one, and else the last convolutions."""
    detection = [node for node in graph.nodes if node.op == "Detection"]
    if detection:
        tail = Tail(tuple(detection), tuple(graph.variable_inputs(detection[0])))
    else:
        tail = box_decoding(graph) or tail_of(graph, list(graph.outputs))
    if not tail.inputs:
        raise InputError(f"--cut: nothing follows the last convolutions of {request.network.source.name}.")
    model = _ending_at(pinned(request.network.model, graph), outputs_before(graph, tail))
    request = replace(request, options=dataclasses.replace(request.options, meta_arch_type=None))
    description = "Cut the network at its heads, and decode in the application (whose time is not counted)"
    return Ended(_reading(request, model, ""), Change("cut", source_names(tail.nodes), description, True), model)


def with_detection_layer(request: Request, graph: Graph) -> Ended:
    """Raises InputError, with the cause, for a head that the layer cannot take."""
    detector = _detector_of(request, graph)
    model = _ending_at_heads(pinned(request.network.model, graph), detector)
    heads_text = prototxt_of(detector)
    request = request.changed(Options(meta_arch_type=META_ARCH_TYPES[detector.family]))
    kept = {node.name for node in model.nodes}
    nodes = tuple(node.name for node in graph.nodes if node.name not in kept)
    description = f"Hand the {detector.family} head of {detector.classes} classes to TIDL's detection layer"
    change = Change("detect", nodes, description, True)
    return Ended(_reading(request, model, heads_text), change, model, heads_text, detector)


def can_detect(request: Request) -> bool:
    """Whether --detect would hand this network's head over."""
    try:
        _detector_of(request, pipeline.resize(request))
    except (InputError, NodeError):
        return False
    return request.network.model.format == "onnx" and request.network.source.heads is None


def _detector_of(request: Request, graph: Graph) -> Detector:
    name = request.network.source.name
    try:
        if request.size is None:
            raise UnknownHeadError("it has no image input")
        detector = find_detector(graph, request.size)
    except UnknownHeadError as error:
        raise InputError(
            f"--detect hands over the box heads of YOLOv5, YOLOX, YOLOv8 and YOLO11, but not that of {name}: {error}. "
            "Leave out --detect to keep its outputs as they are."
        ) from None
    if detector.family == "YOLOv8" and not behaviour.HAS_YOLOV8_HEADS.on(request.target.rules):
        raise InputError(
            f"--detect: {name} has a YOLOv8 head, and the detection layer of release {request.target.sdk} does not "
            "take those. Use --sdk 9.2 or later, or leave out --detect to decode on the Arm."
        )
    return detector


def _ending_at_heads(model: Model, detector: Detector) -> Model:
    """The layer applies the Sigmoid itself, so a YOLOX head joins its convolutions without one."""
    outputs: list[str] = []
    joins = {}
    for level in detector.levels:
        outputs += [level.joined] if level.joined else level.tensors
        joins[level.joined] = level.tensors
    nodes = []
    for node in model.nodes:
        nodes.append(replace(node, inputs=joins[node.outputs[0]]) if node.outputs[0] in joins else node)
    return _ending_at(replace(model, nodes=tuple(nodes)), tuple(outputs))


def _reading(request: Request, model: Model, heads_text: str) -> Request:
    """The same request, as if its config named this model, uncut, and this prototxt or none."""
    options = dataclasses.replace(request.options, input_names=None, output_names=None)
    heads = parse_heads(heads_text, HEADS_FILE) if heads_text else None
    source = replace(request.network.source, model=model, options=options, heads=heads)
    return replace(request, network=Network.of(source), options=options)


def _ending_at(model: Model, outputs: tuple[str, ...]) -> Model:
    return replace(model, nodes=needed_nodes(model.nodes, outputs), outputs=outputs)
