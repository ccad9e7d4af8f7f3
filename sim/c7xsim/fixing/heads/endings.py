"""Other ways for a detector to end: at its heads, or in TIDL's detection layer."""

import dataclasses

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError, Option
from c7xsim.compiler.network import Network
from c7xsim.fixing.heads.arm_tail import WHY_OFF_THE_C7X, source_names
from c7xsim.fixing.heads.decoder import Decoder, decoder_of
from c7xsim.fixing.heads.detectors import Detector, UnknownHeadError, find_detector
from c7xsim.fixing.heads.prototxt import META_ARCH_TYPES, prototxt_of
from c7xsim.fixing.heads.yolo26 import in_yolox_form
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Model
from c7xsim.graph.operators import operator_named
from c7xsim.graph.pinning import pinned
from c7xsim.graph.tails import Tail, box_decoding, outputs_before, tail_of
from c7xsim.graph.topology import needed_nodes
from c7xsim.readers.heads import parse_heads
from c7xsim.request import Request
from c7xsim.results.fix import HEADS_FILE, Change, ChangeKind
from c7xsim.targets import behaviour
from c7xsim.targets.options import Options
from c7xsim.targets.releases import parse_sdk

_FIRST_RELEASES = {
    "YOLOv8": behaviour.HAS_YOLOV8_HEADS.first_with(True),
    "YOLO26": parse_sdk(operator_named("Log").first_listed, "Log"),
}


class Ended(Struct, frozen=True):
    """A request whose network was cut at its heads, or given a detection layer."""

    request: Request
    change: Change
    model: Model | None = None  # the model to write, if it is not the user's whole one
    heads_text: str = ""
    detector: Detector | None = None
    decoder: Decoder | None = None  # what the application must run after it


def imported_up_to_heads(request: Request, graph: Graph, decoding: Tail) -> Ended:
    """End the import at the heads, since TIDL-RT leaves nothing to the Arm. The written model stays whole."""
    trunk = _ending_at(request.network.model, outputs_before(graph, decoding))
    description = f"Import the network up to its heads, and decode boxes in the application: {WHY_OFF_THE_C7X}"
    change = ChangeKind.DECODING_ON_ARM.change(description, source_names(decoding.nodes))
    return Ended(request.with_model(trunk), change, decoder=decoder_of(request, request.network.model, trunk.outputs))


def cut_at_heads(request: Request, graph: Graph) -> Ended:
    """End the model at the detection layer's inputs, if it has that layer, or else at its last convolutions."""
    detection = [node for node in graph.nodes if node.op == "Detection"]
    if detection:
        tail = Tail(tuple(detection), tuple(graph.variable_inputs(detection[0])))
    else:
        tail = box_decoding(graph) or tail_of(graph, list(graph.outputs))
    if not tail.inputs:
        raise InputError(Option("cut"), f": nothing follows the last convolutions of {request.network.source.name}.")
    model = _ending_at(pinned(request.network.model, graph), outputs_before(graph, tail))
    decoder = decoder_of(request, request.network.source.model if detection else request.network.model, model.outputs)
    request = replace(request, options=dataclasses.replace(request.options, meta_arch_type=None))
    change = ChangeKind.CUT.change(
        "Cut the network at its heads, and decode in the application", source_names(tail.nodes)
    )
    return Ended(_with_source(request, model, ""), change, model, decoder=decoder)


def with_detection_layer(request: Request, graph: Graph) -> Ended:
    """End the model in TIDL's detection layer. Raise InputError, with the cause, if that cannot take the head."""
    detector = _detector_of(request, graph)
    model = pinned(request.network.model, graph)
    if detector.family == "YOLO26":
        model, detector = in_yolox_form(model, detector)
    model = _ending_at_heads(model, detector)
    heads_text = prototxt_of(detector)
    request = request.changed(Options(meta_arch_type=META_ARCH_TYPES[detector.family]))
    kept = {node.name for node in model.nodes}
    nodes = tuple(node.name for node in graph.nodes if node.name not in kept)
    description = f"Hand the {detector.family} head of {detector.classes} classes to TIDL's detection layer"
    change = ChangeKind.DETECT.change(description, nodes)
    return Ended(_with_source(request, model, heads_text), change, model, heads_text, detector)


def can_detect(request: Request) -> bool:
    """Tell whether TIDL's detection layer can take this network's head."""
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
            Option("detect"),
            f" hands over the box heads of YOLOX and of YOLOv5 to YOLO26, but not that of {name}: {error}. "
            "Leave the option out to keep the outputs as they are.",
        ) from None
    first = _FIRST_RELEASES.get(detector.family)
    if first and request.target.rules < first:
        raise InputError(
            Option("detect"),
            f": {name} has a {detector.family} head, and release {request.target.sdk} does not take those. "
            "Leave the option out to decode on the Arm, or use ",
            Option("sdk", first),
            " or later.",
        )
    return detector


def _ending_at_heads(model: Model, detector: Detector) -> Model:
    """End the model at its heads. YOLOX loses its Sigmoids, since the detection layer applies them itself."""
    outputs: list[str] = []
    joins = {}
    for level in detector.levels:
        outputs += [level.joined] if level.joined else level.tensors
        joins[level.joined] = level.tensors
    nodes = []
    for node in model.nodes:
        nodes.append(replace(node, inputs=joins[node.outputs[0]]) if node.outputs[0] in joins else node)
    return _ending_at(replace(model, nodes=tuple(nodes)), tuple(outputs))


def _with_source(request: Request, model: Model, heads_text: str) -> Request:
    """Return the request as if its config named this model, uncut, and this prototxt or none."""
    options = dataclasses.replace(request.options, input_names=None, output_names=None)
    heads = parse_heads(heads_text, HEADS_FILE) if heads_text else None
    source = replace(request.network.source, model=model, options=options, heads=heads)
    return replace(request, network=Network.of(source), options=options)


def _ending_at(model: Model, outputs: tuple[str, ...]) -> Model:
    return replace(model, nodes=needed_nodes(model.nodes, outputs), outputs=outputs)
