"""What a user must know before deploying the package."""

from collections.abc import Iterator

from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import listed, shape_text
from c7xsim.fixing.fixed_model import FixedModel
from c7xsim.fixing.heads import prototxt
from c7xsim.fixing.heads.arm_tail import source_names
from c7xsim.fixing.heads.endings import can_detect
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.violations import violating_nodes
from c7xsim.fixing.start import Start
from c7xsim.graph.resizing.sides import nodes_with_old_sizes
from c7xsim.results.fix import DECODER_FILE, HEADS_FILE, IMPORT_FILE, MODEL_FILE, ChangeKind
from c7xsim.results.simulation import Result
from c7xsim.targets import behaviour

UNCHECKED = "TI's compiler has not checked these files. Compile them, and measure the accuracy on your own data."
_FORMATS = {"tflite": "TFLite", "caffe": "Caffe"}


def notes_on_values(fixed: FixedModel, before: Result, after: Result) -> Iterator[str]:
    """Yield what whoever compiles or deploys the model must know of it, the most important first."""
    start, best = fixed.start, fixed.candidate
    if not best.keeps_result:
        yield "Some changes alter the values. Make them in your own model and train it again; do not deploy this one."
    if start.whole.format == "onnx" and not start.whole.has_weights:
        yield f"The model does not hold its weights, so {MODEL_FILE} does not either. It cannot be compiled."
    yield from _on_old_sizes(start)
    yield from _on_outputs(start, best, before, after)
    yield from _on_self_joins(start, best)


def _on_self_joins(start: Start, best: SearchCandidate) -> Iterator[str]:
    own = start.candidate.self_joins
    added = [name for name in best.self_joins if name not in own]
    if added:
        yield (
            f"The rewrites join a tensor to itself, at {listed(added, 3)}. TI's own optimizer seems to write such a "
            "Concat too, but one user reports that TIDL could not sort a graph that has one "
            "(github.com/ahmedius2/seg_dataset_gen). If compiling fails there, leave its rewrite out with "
            f"`{Option('skip', 'ID')}`."
        )


def notes_on_search(fixed: FixedModel, budget: SearchBudget, after: Result) -> Iterator[str]:
    """Yield what the search did and could not do, and what else the user might try."""
    start, best = fixed.start, fixed.candidate
    if not best.changes and after.verdict == "runs":
        yield "The network needs nothing: no change that was tried makes it faster. Its config is written all the same."
    elif not best.changes:
        yield "No change that was tried helps. The config is written for the network as it is."
    yield from _on_the_arm(start, best)
    yield from _on_the_model(start, best, budget)


def why_slower(best: SearchCandidate, before: Result, after: Result, decoding_ms: float) -> str:
    """Explain why a call takes longer than it did, or return nothing if it does not."""
    if before.latency_ms is None or after.latency_ms is None:
        return ""
    if after.latency_ms.invoke + decoding_ms <= before.latency_ms.invoke:
        return ""
    widening = (
        "The layers at 16 bits, which keep the signal, add time." if best.has_change(ChangeKind.SIXTEEN_BITS) else ""
    )
    return f"{_cause_of_slowness(best, before, after)} {widening}".strip()


def _cause_of_slowness(best: SearchCandidate, before: Result, after: Result) -> str:
    if best.has_change(ChangeKind.CUT):
        return f"It is slower because the Arm does all the decoding. Without {Option('cut')}, the C7x shares that work."
    if best.has_change(ChangeKind.DECODING_ON_ARM):
        skip = Option("skip", ChangeKind.DECODING_ON_ARM.value)
        return (
            "It is slower because the Arm decodes the boxes. On the C7x, scores share a scale with coordinates, "
            f"which loses them or makes them coarse. {skip} leaves the decoding on the C7x."
        )
    if best.has_change(ChangeKind.RISK_ON_ARM):
        skip = Option("skip", ChangeKind.RISK_ON_ARM.value)
        return f"It is slower because it avoids a risk. {skip} takes the risk, and keeps the speed."
    if before.verdict == "runs_partly_on_arm" and after.verdict == "runs":
        return (
            "It is slower because fix puts the whole network on the C7x, and the Arm ran the refused nodes faster. "
            "With the open-source runtimes, the original is the faster to deploy."
        )
    if before.verdict != after.verdict:
        return "It is slower because fix prefers a better verdict to a shorter time."
    return ""


def on_import_config(imported: Result, start: Start) -> Iterator[str]:
    """Yield notes on `imported`, the result of the import config, when the search was for the other flow."""
    if imported.verdict == "fails":
        yield f"{IMPORT_FILE} is for TIDL-RT, which leaves no layer to the Arm, and it fails there: {imported.reason}"
    elif start.decoding:
        yield f"{IMPORT_FILE} ends at the head convolutions: with TIDL-RT, the application decodes the boxes."


def _on_old_sizes(start: Start) -> Iterator[str]:
    request = start.candidate.request
    exported = request.network.exported
    if exported is None or not start.candidate.has_change(ChangeKind.SIZE):
        return
    nodes = source_names(nodes_with_old_sizes(exported, request.network.at(request.shapes)))
    if nodes:
        yield (
            f"Check {listed(nodes, 8)}: a number there equals a size of the original export, and was left as it is. "
            f"If it stands for that size, the values of {MODEL_FILE} are wrong, and you must export at the new size."
        )


def _on_outputs(start: Start, best: SearchCandidate, before: Result, after: Result) -> Iterator[str]:
    old = _outputs_of(before)
    new = _outputs_of(after)
    if start.detector:
        overlap = prototxt.nms_threshold(start.detector)
        box = "box, none being suppressed" if start.detector.picked_boxes else "box after suppression"
        yield (
            f"The outputs change, from {listed(old)} to {listed(new)}. Each row is one {box}: x1, y1, "
            f"x2, y2 in input pixels, score and class; unused rows have class -1. The thresholds (confidence "
            f"{prototxt.CONFIDENCE_THRESHOLD}, overlap {overlap:g}) are yours to set: for the runtimes in "
            f"the options, which overrule {HEADS_FILE}, and for the import tool in that file."
        )
    elif best.has_change(ChangeKind.CUT) or (start.decoding and after.flow == "tidlrt"):
        how = "The application must decode them, and that time is not counted."
        if start.decoder:
            how = f"The application runs {DECODER_FILE} on them, as floats, to get the old ones."
        yield f"The outputs change, from {listed(old)} to {listed(new, 12)}. {how}"


def _outputs_of(result: Result) -> list[str]:
    return [f"{buffer.name} ({shape_text(buffer.shape)})" for buffer in result.outputs]


def _on_the_arm(start: Start, best: SearchCandidate) -> Iterator[str]:
    if start.with_shortest_tail and start.candidate not in best.lineage():
        yield "To save time, the C7x computes each box's offsets from its cell, and the Arm takes over at pixels."
    if start.decoding and can_detect(start.candidate.request):
        yield f"{Option('detect')} would hand box decoding and suppression to TIDL's detection layer, on the C7x."
    target = best.request.target
    if target.flow == "osrt" and best.denied_nodes and not behaviour.DENIES_BY_NAME.on(target.rules):
        yield f"Release {target.sdk} denies operators only by type. Use {Option('cut')}, or a later release."


def _on_the_model(start: Start, best: SearchCandidate, budget: SearchBudget) -> Iterator[str]:
    model, target = start.whole, best.request.target
    if model.format != "onnx":
        yield (
            f"c7xsim reads only the shapes of a {_FORMATS[model.format]} model, not its weights, so it changes the "
            "options alone, and copies your file. To have the network rewritten too, convert it to ONNX."
        )
    elif not model.has_weights:
        skipped = _skipped_for_weights(best, budget)
        if skipped:
            yield f"Rewrites that need the weights were skipped: {listed(skipped, 8)}."
    if model.format == "tflite" and best.request.options.size:
        yield "The figures are for the size asked for. Export the model at that size, since c7xsim cannot write it so."
    if model.format == "onnx" and any(entry.shape[:1] == (None,) for entry in model.inputs):
        yield f"The model's batch is open, and TIDL needs a fixed one: {MODEL_FILE} takes one frame a call."
    if target.batch != target.model_batch and target.flow == "osrt":
        yield f"The runtime takes the batch from the model: export it with a batch of {target.batch} and run fix again."


def _skipped_for_weights(best: SearchCandidate, budget: SearchBudget) -> list[str]:
    violating = violating_nodes(best.result)
    everywhere = replace(budget, needs_weights=False)
    skipped = []
    for rewrite in budget.rewrites:
        sites = [site for site in everywhere.sites(best, rewrite) if site.lacks_weights]
        if any(rewrite.may_be_faster or not violating.isdisjoint(site.nodes) for site in sites):
            skipped.append(rewrite.id)
    return skipped
