"""Where the search starts: the user's network, with the changes that are asked for or needed whatever they cost."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import read_text
from c7xsim.base.units import shape_text
from c7xsim.compiler.extraction import cut
from c7xsim.fixing.heads import prototxt
from c7xsim.fixing.heads.arm_tail import source_names, with_scores_apart, with_shortest_tail, with_whole_tail
from c7xsim.fixing.heads.decoder import Decoder
from c7xsim.fixing.heads.detectors import Detector
from c7xsim.fixing.heads.endings import Ended, cut_at_heads, imported_up_to_heads, with_detection_layer
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.driver import search
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Model
from c7xsim.graph.tails import Tail, box_decoding, coordinates_of
from c7xsim.request import Request
from c7xsim.results.fix import ChangeKind
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

# What becomes of all that follows the head convolutions: it stays, TIDL's layer takes it, or the application does.
Ending = Literal["keep", "detect", "cut"]


class Start(Struct, frozen=True):
    """The search's first candidate, with what the proof and the package must know of the user's model."""

    candidate: SearchCandidate
    whole: Model  # what the file will hold, before any rewrite; the compiler may be shown less of it
    original: Model | None  # the user's file, if it can be run on the same inputs
    heads_text: str = ""  # the prototxt
    detector: Detector | None = None  # the head that TIDL's detection layer takes
    decoding: Tail | None = None  # the box decoding, if it is kept off the C7x
    with_shortest_tail: Callable[[], SearchCandidate] | None = None  # makes a start that leaves less to the Arm
    decoder: Decoder | None = None  # what the application must run after the compiled network


def start_of(
    request: Request, budget: SearchBudget, ending: Ending = "keep", known_result: Result | None = None
) -> Start:
    """Make the changes that precede the search. Raise InputError if the network cannot be written as asked."""
    if request.options.model_surgery or request.options.exact:
        # The search picks among TI's rewrites itself, and leaves simulating every block to the end.
        request = request.changed(Options(model_surgery=False, exact=False))
        known_result = None
    source = request.network.source
    try:
        graph = pipeline.resize(request)
    except NodeError as error:
        size = shape_text(request.size or ())
        raise InputError(Option("size"), f": {source.name} cannot take {size}, at {error}.") from None
    start = _at_its_size(request, known_result)

    if ending == "cut":
        return _ended(start, cut_at_heads(request, graph))
    if source.heads:
        text = read_text(Path(source.heads.origin))
        if request.options.size and request.size:
            text = prototxt.at_size(text, request.size)
        return replace(start, heads_text=text)
    if ending == "detect":
        return _ended(start, with_detection_layer(request, graph))
    decoding = box_decoding(graph) if ChangeKind.DECODING_ON_ARM in budget.option_changes else None
    if decoding is None:
        return start
    return _with_decoding_off_the_c7x(replace(start, decoding=decoding), budget, graph, decoding)


def search_from(
    start: Start, before: Result, budget: SearchBudget, on_stage: Callable[[], None] = lambda: None
) -> SearchCandidate:
    """Return the best candidate from any of the start's alternatives. `before` is the network as it came."""
    best = search(start.candidate, budget, on_stage)
    # The tail on the Arm is shortened only if the network would otherwise be slower than it came.
    if start.with_shortest_tail and before.latency_ms and best.time_ms >= before.latency_ms.invoke:
        other = search(start.with_shortest_tail(), budget)
        if other.beats(best) and (other.result.subgraphs or 0) <= (best.result.subgraphs or 0):
            return other
    # TI's own rewrites may do better, as when they need weights that this file lacks.
    keeps_its_ending = all(change.kind is ChangeKind.SIZE for change in start.candidate.changes)
    if before.detail and before.detail.request.options.model_surgery and keeps_its_ending:
        with_surgery = SearchCandidate(before.detail.request, start.candidate.changes, known_result=before)
        if with_surgery.beats(best, least_gain=0):
            return with_surgery
    return best


def _at_its_size(request: Request, known_result: Result | None) -> Start:
    model, exported = request.network.source.model, request.network.exported
    is_open = exported is None
    is_baked_otherwise = exported is not None and any(
        exported.tensors[name].shape != shape for name, shape in request.shapes.items()
    )
    changes = []
    if (is_open or is_baked_otherwise) and model.format == "onnx":
        sizes = " and ".join(shape_text(shape) for shape in request.shapes.values())
        changes.append(ChangeKind.SIZE.change(f"Write the model for an input of {sizes}"))
    whole = _model_to_write(request)
    starts_inside = not set(whole.inputs).issubset(model.inputs)
    can_run = model.file and model.has_weights and not starts_inside and not is_baked_otherwise
    return Start(SearchCandidate(request, tuple(changes), known_result=known_result), whole, model if can_run else None)


def _model_to_write(request: Request) -> Model:
    """Return the model before any rewrite. An import config can cut it, but for the runtimes the file is cut."""
    source = request.network.source
    if request.target.flow == "tidlrt" and not request.options.input_names:
        with suppress(NodeError, InputError):  # it may have been cut for what follows
            request.network.with_model(source.model).at(request.shapes)
            return source.model
    return cut(source.model, source.options, None)[0]


def _with_decoding_off_the_c7x(start: Start, budget: SearchBudget, graph: Graph, decoding: Tail) -> Start:
    candidate = start.candidate
    request = candidate.request
    if request.target.flow == "tidlrt":
        return _ended(start, imported_up_to_heads(request, graph, decoding))
    if set(request.options.deny or ()).issuperset(source_names(coordinates_of(graph, decoding))):
        return start  # the user's own deny list has seen to it
    candidate = with_scores_apart(candidate, budget, decoding)
    usual = with_whole_tail(candidate, box_decoding(candidate.context.graph) or decoding)
    return replace(start, candidate=usual, with_shortest_tail=partial(with_shortest_tail, candidate, budget))


def _ended(start: Start, ended: Ended) -> Start:
    return replace(
        start,
        candidate=SearchCandidate(ended.request, (*start.candidate.changes, ended.change)),
        whole=ended.model or start.whole,
        heads_text=ended.heads_text,
        detector=ended.detector,
        decoder=ended.decoder,
    )
