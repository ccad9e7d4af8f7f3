"""What a user must know before deploying the package."""

from collections.abc import Iterator

from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import listed, shape_text
from c7xsim.findings.subgraphs import DENIED
from c7xsim.fixing.heads import prototxt
from c7xsim.fixing.heads.arm_tail import source_names
from c7xsim.fixing.heads.endings import can_detect
from c7xsim.fixing.search.budget import Budget
from c7xsim.fixing.search.candidate import Candidate, violating_nodes
from c7xsim.fixing.start import Start
from c7xsim.graph.resizing.sides import nodes_with_old_sizes
from c7xsim.results.fix import CONFIG_FILE, HEADS_FILE, IMPORT_FILE, MODEL_FILE, ChangeKind
from c7xsim.results.simulation import Result
from c7xsim.targets import behaviour
from c7xsim.targets.loading import chip_names

UNCHECKED = "TI's compiler has not checked these files. Compile them, and measure the accuracy on your own data."
_FORMATS = {"tflite": "TFLite", "caffe": "Caffe"}


def notes_on(start: Start, best: Candidate, budget: Budget, before: Result, after: Result) -> Iterator[str]:
    """Yield the notes, the most important first."""
    if not best.changes and after.verdict == "runs":
        yield "The network needs nothing: no change that was tried makes it faster. Its config is written all the same."
    elif not best.changes:
        yield "No change that was tried helps. The config is written for the network as it is."
    if not all(change.keeps_result for change in best.changes):
        yield "Some changes alter the values. Make them in your own model and train it again; do not deploy this one."
    yield from _on_old_sizes(start)
    yield from _on_outputs(start, best, before, after)
    yield from _on_the_arm(start, best)
    yield from _on_the_model(start, best, budget)


def why_slower(best: Candidate, before: Result, after: Result) -> str:
    """Explain why a call takes longer than it did, or return nothing if it does not."""
    if before.latency_ms is None or after.latency_ms is None or after.latency_ms.invoke <= before.latency_ms.invoke:
        return ""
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


def _on_outputs(start: Start, best: Candidate, before: Result, after: Result) -> Iterator[str]:
    old = _outputs_of(before)
    new = _outputs_of(after)
    if start.detector:
        yield (
            f"The outputs change, from {listed(old)} to {listed(new)}. Each row is one box after suppression: x1, y1, "
            f"x2, y2 in input pixels, score and class; unused rows have class -1. The thresholds in {HEADS_FILE} "
            f"(confidence {prototxt.CONFIDENCE_THRESHOLD}, overlap {prototxt.NMS_THRESHOLD}) are yours to set."
        )
    elif best.has_change(ChangeKind.CUT) or (start.decoding and after.flow == "tidlrt"):
        yield f"The outputs change, from {listed(old)} to {listed(new, 12)}. The application must decode them."


def _outputs_of(result: Result) -> list[str]:
    return [f"{buffer.name} ({shape_text(buffer.shape)})" for buffer in result.outputs]


def _on_the_arm(start: Start, best: Candidate) -> Iterator[str]:
    if best.lineage()[0] is start.with_shortest_tail:
        yield "To save time, the C7x computes each box's offsets from its cell, and the Arm turns them into pixels."
    if start.decoding and can_detect(start.candidate.request):
        yield f"{Option('detect')} would hand box decoding and suppression to TIDL's detection layer, on the C7x."
    target = best.request.target
    if target.flow == "osrt" and best.nodes_with(DENIED) and not behaviour.DENIES_BY_NAME.on(target.rules):
        yield f"Release {target.sdk} denies operators only by type. Use {Option('cut')}, or a later release."


def _on_the_model(start: Start, best: Candidate, budget: Budget) -> Iterator[str]:
    model, target = start.whole, best.request.target
    if model.format != "onnx":
        yield (
            f"c7xsim reads only the shapes of a {_FORMATS[model.format]} model, not its weights, so it cannot write "
            f"one. {CONFIG_FILE} and {IMPORT_FILE} hold the options alone, and name your own file. To have the "
            "network rewritten too, convert it to ONNX."
        )
    elif not model.has_weights:
        skipped = _skipped_for_weights(best, budget)
        untried = f" Rewrites that need them were skipped: {listed(skipped, 8)}." if skipped else ""
        yield f"The model does not hold its weights, so {MODEL_FILE} does not either.{untried}"
    if target.device.chip not in chip_names():
        yield f"The device file names none of TI's chips, so fill in target_device in {CONFIG_FILE}."
    if model.format == "tflite" and best.request.options.size:
        yield "The figures are for the size asked for. Export the model at that size, since c7xsim cannot write it so."
    if model.format == "onnx" and any(entry.shape[:1] == (None,) for entry in model.inputs):
        yield f"The model's batch is open, and TIDL needs a fixed one: {MODEL_FILE} takes one frame a call."
    if target.batch != target.model_batch and target.flow == "osrt":
        yield f"The runtime takes the batch from the model: export it with a batch of {target.batch} and run fix again."


def _skipped_for_weights(best: Candidate, budget: Budget) -> list[str]:
    violating = violating_nodes(best.result)
    everywhere = replace(budget, needs_weights=False)
    skipped = []
    for rewrite in budget.rewrites:
        sites = [site for site in everywhere.sites(best, rewrite) if site.lacks_weights]
        if any(rewrite.may_be_faster or not violating.isdisjoint(site.nodes) for site in sites):
            skipped.append(rewrite.id)
    return skipped
