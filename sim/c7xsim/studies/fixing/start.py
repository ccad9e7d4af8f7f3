"""Where the search starts: the user's network, with the changes that are asked for or needed whatever they cost."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.base.units import shape_text
from c7xsim.compiler.extraction import cut
from c7xsim.compiler.network import Network
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Model
from c7xsim.graph.pinning import pinned
from c7xsim.graph.tails import Tail, box_decoding, outputs_before, tail_of
from c7xsim.graph.topology import needed_nodes
from c7xsim.readers.heads import parse_heads
from c7xsim.request import Request
from c7xsim.results.fix import HEADS_FILE, Change
from c7xsim.results.simulation import Result
from c7xsim.studies.fixing import prototxt
from c7xsim.studies.fixing.arm_tail import WHY, source_names, with_shortest_tail, with_whole_tail
from c7xsim.studies.fixing.candidate import Candidate
from c7xsim.studies.fixing.detectors import Detector, UnknownHeadError, find_detector
from c7xsim.studies.fixing.scope import DECODING_ON_ARM, Scope
from c7xsim.targets import behaviour
from c7xsim.targets.options import Options

# What becomes of all that follows the head convolutions: it stays, TIDL's layer takes it, or the application does.
Ending = Literal["keep", "detect", "cut"]

SIZE = "size"  # the id of that change


@dataclass(frozen=True)
class Start:
    """The first candidate, and what the package needs besides the last."""

    candidate: Candidate
    whole: Model  # what the file will hold, before any rewrite; the compiler may be shown less of it
    original: Model | None  # the user's file, if it can be run on the same inputs
    heads_text: str = ""  # the prototxt
    detector: Detector | None = None  # with --detect
    decoding: Tail | None = None  # that is kept off the C7x
    with_shortest_tail: Candidate | None = None  # to fall back on, if the Arm makes the network slower than it came

    @property
    def keeps_its_ending(self) -> bool:
        return all(change.id == SIZE for change in self.candidate.changes)


def start_of(request: Request, scope: Scope, ending: Ending = "keep", simulated: Result | None = None) -> Start:
    """`simulated` is the request's result, if the caller has it. Raises InputError if it cannot be written as asked."""
    if request.options.model_surgery or request.options.exact:
        request = request.changed(Options(model_surgery=False, exact=False))  # the search picks among TI's rewrites
        simulated = None
    source = request.network.source
    try:
        graph = pipeline.resize(request)
    except NodeError as error:
        raise InputError(f"--size: {source.name} cannot take {shape_text(request.size or ())}, at {error}.") from None
    exported = request.network.exported
    is_resized = exported is None or any(exported.tensors[name].shape != request.shapes[name] for name in graph.inputs)
    changes = []
    if is_resized and source.model.format == "onnx":
        changes.append(Change(SIZE, (), f"Write the model for an input of {_size_text(request)}", True))
    whole = _whole(request)
    runs_as_it_is = (exported is None or not is_resized) and whole.inputs == source.model.inputs
    original = source.model if runs_as_it_is and source.model.file and source.model.has_weights else None
    start = Start(Candidate(request, tuple(changes), simulated=simulated), whole, original)

    if source.heads and ending != "cut":
        text = read_text(Path(source.heads.origin))
        if request.options.size and request.size:
            text = prototxt.at_size(text, request.size)
        return replace(start, heads_text=text)
    if ending == "detect":
        return _with_detection_layer(start, graph)
    if ending == "cut":
        return _cut_at_heads(start, graph)
    decoding = box_decoding(graph) if DECODING_ON_ARM in scope.allowed else None
    if decoding is None:
        return start
    if request.target.flow == "osrt":
        usual = with_whole_tail(start.candidate, decoding)
        shortest = with_shortest_tail(start.candidate, graph, decoding)
        return replace(start, candidate=usual, decoding=decoding, with_shortest_tail=shortest)
    return _with_decoding_in_application(start, graph, decoding)


def _whole(request: Request) -> Model:
    """An import config cuts a model by itself. The runtimes cannot, so for them the file is cut."""
    source = request.network.source
    if request.target.flow == "tidlrt" and not request.options.input_names:
        with suppress(NodeError, InputError):  # it may have been cut for what follows
            request.network.with_model(source.model).at(request.shapes)
            return source.model
    return cut(source.model, source.options, None)[0]


def _size_text(request: Request) -> str:
    return " and ".join(shape_text(shape) for shape in request.shapes.values())


def _reading(request: Request, model: Model, heads_text: str) -> Request:
    """The same request, as if its config named this model, uncut, and this prototxt or none."""
    options = replace(request.options, input_names=None, output_names=None)
    heads = parse_heads(heads_text, HEADS_FILE) if heads_text else None
    source = replace(request.network.source, model=model, options=options, heads=heads)
    return replace(request, network=Network.of(source), options=options)


def _ending_at(model: Model, outputs: tuple[str, ...]) -> Model:
    return replace(model, nodes=needed_nodes(model.nodes, outputs), outputs=outputs)


def _with_decoding_in_application(start: Start, graph: Graph, decoding: Tail) -> Start:
    """TIDL-RT leaves nothing to the Arm by itself, so the import ends at the heads. The model stays whole."""
    request = start.candidate.request
    request = request.with_model(_ending_at(request.network.model, outputs_before(graph, decoding)))
    description = f"Import the network up to its heads, and decode boxes in the application: {WHY}"
    changes = (*start.candidate.changes, Change(DECODING_ON_ARM, source_names(decoding.nodes), description, True))
    return replace(start, candidate=Candidate(request, changes), decoding=decoding)


def _cut_at_heads(start: Start, graph: Graph) -> Start:
    request = start.candidate.request
    tail = box_decoding(graph) or tail_of(graph, list(graph.outputs))
    detection = [node for node in tail.nodes if node.op == "Detection"]
    if detection:
        tail = Tail(tuple(detection), detection[0].inputs)
    if not tail.inputs:
        raise InputError(f"--cut: nothing follows the last convolutions of {request.network.source.name}.")
    whole = _ending_at(pinned(request.network.model, graph), outputs_before(graph, tail))
    request = _reading(replace(request, options=replace(request.options, meta_arch_type=None)), whole, "")
    description = "Cut the network at its heads, and decode in the application (whose time is not counted)"
    changes = (*start.candidate.changes, Change("cut", source_names(tail.nodes), description, True))
    return replace(start, candidate=Candidate(request, changes), whole=whole)


def _with_detection_layer(start: Start, graph: Graph) -> Start:
    request = start.candidate.request
    detector = _detector_of(request, graph)
    whole = _ending_at_heads(pinned(request.network.model, graph), detector)
    heads_text = prototxt.prototxt_of(detector)
    options = Options(meta_arch_type=prototxt.META_ARCH_TYPES[detector.family])
    request = _reading(request.changed(options), whole, heads_text)
    kept = {node.name for node in whole.nodes}
    nodes = tuple(node.name for node in graph.nodes if node.name not in kept)
    description = f"Hand the {detector.family} head of {detector.classes} classes to TIDL's detection layer"
    changes = (*start.candidate.changes, Change("detect", nodes, description, True))
    return replace(start, candidate=Candidate(request, changes), whole=whole, heads_text=heads_text, detector=detector)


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


def can_detect(request: Request) -> bool:
    """Whether --detect would hand this network's head over."""
    try:
        _detector_of(request, pipeline.resize(request))
    except (InputError, NodeError):
        return False
    return request.network.model.format == "onnx" and request.network.source.heads is None
