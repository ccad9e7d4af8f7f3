"""Where the search starts: the user's network, with the changes that are asked for or needed whatever they cost."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.base.units import shape_text
from c7xsim.compiler.extraction import cut
from c7xsim.fixing.heads import prototxt
from c7xsim.fixing.heads.arm_tail import source_names, with_shortest_tail, with_whole_tail
from c7xsim.fixing.heads.detectors import Detector
from c7xsim.fixing.heads.endings import Ended, cut_at_heads, imported_up_to_heads, with_detection_layer
from c7xsim.fixing.search.budget import DECODING_ON_ARM, Scope
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Model
from c7xsim.graph.tails import Tail, box_decoding, coordinates_of
from c7xsim.request import Request
from c7xsim.results.fix import Change
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

# What becomes of all that follows the head convolutions: it stays, TIDL's layer takes it, or the application does.
Ending = Literal["keep", "detect", "cut"]

SIZE = "size"  # the id of that change


class Start(Struct, frozen=True):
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
        """Whether all that follows the heads is left as it came."""
        return all(change.id == SIZE for change in self.candidate.changes)


def start_of(request: Request, scope: Scope, ending: Ending = "keep", simulated: Result | None = None) -> Start:
    """`simulated` is the request's result, if the caller has it. Raises InputError if it cannot be written as asked."""
    if request.options.model_surgery or request.options.exact:
        # The search picks among TI's rewrites itself, and leaves simulating every block to the end.
        request = request.changed(Options(model_surgery=False, exact=False))
        simulated = None
    source = request.network.source
    try:
        graph = pipeline.resize(request)
    except NodeError as error:
        raise InputError(f"--size: {source.name} cannot take {shape_text(request.size or ())}, at {error}.") from None
    start = _at_its_size(request, simulated)

    if ending == "cut":
        return _ended(start, cut_at_heads(request, graph))
    if source.heads:
        text = read_text(Path(source.heads.origin))
        if request.options.size and request.size:
            text = prototxt.at_size(text, request.size)
        return replace(start, heads_text=text)
    if ending == "detect":
        return _ended(start, with_detection_layer(request, graph))
    decoding = box_decoding(graph) if DECODING_ON_ARM in scope.allowed else None
    if decoding is None:
        return start
    return _with_decoding_off_the_c7x(replace(start, decoding=decoding), scope, graph, decoding)


def _at_its_size(request: Request, simulated: Result | None) -> Start:
    model, exported = request.network.source.model, request.network.exported
    is_open = exported is None
    is_baked_otherwise = exported is not None and any(
        exported.tensors[name].shape != shape for name, shape in request.shapes.items()
    )
    changes = []
    if (is_open or is_baked_otherwise) and model.format == "onnx":
        sizes = " and ".join(shape_text(shape) for shape in request.shapes.values())
        changes.append(Change(SIZE, (), f"Write the model for an input of {sizes}", True))
    whole = _whole(request)
    can_run = model.file and model.has_weights and whole.inputs == model.inputs and not is_baked_otherwise
    return Start(Candidate(request, tuple(changes), simulated=simulated), whole, model if can_run else None)


def _whole(request: Request) -> Model:
    """An import config cuts a model by itself. The runtimes cannot, so for them the file is cut."""
    source = request.network.source
    if request.target.flow == "tidlrt" and not request.options.input_names:
        with suppress(NodeError, InputError):  # it may have been cut for what follows
            request.network.with_model(source.model).at(request.shapes)
            return source.model
    return cut(source.model, source.options, None)[0]


def _with_decoding_off_the_c7x(start: Start, scope: Scope, graph: Graph, decoding: Tail) -> Start:
    candidate = start.candidate
    request = candidate.request
    if request.target.flow == "tidlrt":
        return _ended(start, imported_up_to_heads(request, graph, decoding))
    if set(request.options.deny or ()).issuperset(source_names(coordinates_of(graph, decoding))):
        return start  # the user's own deny list has seen to it
    usual = with_whole_tail(candidate, decoding)
    return replace(start, candidate=usual, with_shortest_tail=with_shortest_tail(candidate, scope))


def _ended(start: Start, ended: Ended) -> Start:
    return replace(
        start,
        candidate=Candidate(ended.request, (*start.candidate.changes, ended.change)),
        whole=ended.model or start.whole,
        heads_text=ended.heads_text,
        detector=ended.detector,
    )
