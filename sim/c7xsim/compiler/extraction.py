"""Cut a model where its config says: at named inputs and outputs, and at its detection heads."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import asdict, replace

from c7xsim.base.errors import did_you_mean
from c7xsim.findings.configs import NAME_NOT_IN_MODEL
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Input, Model, Node, Shape
from c7xsim.graph.topology import descendants, needed_nodes, tensor_named
from c7xsim.readers.heads import Heads
from c7xsim.targets.options import Options

_MOST_HINTS = 5  # each searches all of the model's names
_DEFAULT_OUTPUTS = ("dets", "labels")
_MOST_OUTPUTS = 3


def cut(model: Model, options: Options, heads: Heads | None) -> tuple[Model, list[Finding]]:
    """Return the part of the model that TIDL compiles, and findings on the names that it lacks."""
    tensors = tensor_named(model)
    findings = missing_names(options.input_names, tensors, "inDataNamesList", fatal=True)
    findings += missing_names(options.output_names, tensors, "outDataNamesList", fatal=True)

    model = replace(model, outputs=_tensors_of(options.output_names, tensors) or model.outputs)
    if heads and heads.heads and all(head.tensor in tensors for head in heads.heads):
        head_tensors = tuple(tensors[head.tensor] for head in heads.heads)
        model = _with_detection(model, heads, head_tensors, options)
    model = _with_scoring(model, options)
    return _from_inputs(model, _tensors_of(options.input_names, tensors)), findings


def missing_names(
    names: tuple[str, ...] | None, known: Collection[str], key: str, fatal: bool = False
) -> list[Finding]:
    """Return a finding for each of a config's names that is not known. `key` says which list they are from."""
    kind = NAME_NOT_IN_MODEL.as_error(fatal)
    outcome = "" if fatal else ", so it has no effect"
    findings: list[Finding] = []
    for name in names or ():
        if name in known:
            continue
        hint = did_you_mean(name, known).strip() if len(findings) < _MOST_HINTS else ""
        fix = hint or "Look the name up in a viewer such as Netron."
        findings.append(kind.raised(key=key, name=name, outcome=outcome, fix=fix))
    return findings


def _tensors_of(names: tuple[str, ...] | None, tensors: dict[str, str]) -> tuple[str, ...]:
    found = [tensors[name] for name in names or () if name in tensors]
    return tuple(dict.fromkeys(found))


def _from_inputs(model: Model, given: tuple[str, ...]) -> Model:
    """Return only the nodes and inputs that the outputs need, when the given tensors come from outside."""
    nodes = needed_nodes(model.nodes, model.outputs, given)
    read = set(model.outputs)
    for node in nodes:
        read.update(node.inputs)
    inputs = tuple(entry for entry in _inputs_at(model, given) if entry.name in read)
    return replace(model, nodes=nodes, inputs=inputs or model.inputs)


def _inputs_at(model: Model, given: tuple[str, ...]) -> list[Input]:
    """Return the given inputs first, in their order. One that lies inside the graph takes the shape it has there."""
    inputs = {entry.name: entry for entry in model.inputs}
    inner = [name for name in given if name not in inputs]
    if inner:
        tensors = infer(model, least_shapes(model), partial=True).tensors
        for name in inner:
            inputs[name] = Input(name, tensors[name].shape if name in tensors else (1, None, None, None))
    return [inputs[name] for name in dict.fromkeys([*given, *inputs])]


def least_shapes(model: Model) -> dict[str, Shape]:
    """Return the inputs' shapes, with 1 for each side that is open."""
    shapes = {}
    for entry in model.inputs:
        shapes[entry.name] = tuple(side or 1 for side in entry.shape)
    return shapes


def _with_detection(model: Model, heads: Heads, head_tensors: tuple[str, ...], options: Options) -> Model:
    """Replace all that follows the heads with one layer that decodes and suppresses boxes, as TIDL does."""
    replaced = descendants(model.nodes, head_tensors)
    other_outputs = [name for name in model.outputs if name not in replaced]
    kept = needed_nodes(model.nodes, [*head_tensors, *other_outputs])
    still_there = set(kept)
    absorbed = [node for node in needed_nodes(model.nodes, model.outputs) if node.sources and node not in still_there]

    outputs = _detection_outputs(heads, model.inputs, kept)
    attrs = _stated(asdict(heads.scoring))
    attrs |= {"block": heads.block, "code_type": heads.code_type}
    attrs["results"] = _results(len(outputs), options.keep_top_k or heads.scoring.keep_top_k, heads.pose_values)
    detection = Node(
        "detection", "Detection", head_tensors, outputs, attrs, absorbed=tuple(node.name for node in absorbed)
    )

    # A tensor listed as an output that merely feeds the heads was a cut point, not a wanted result.
    feeding: set[str] = set()
    for node in needed_nodes(kept, head_tensors):
        feeding.update(node.inputs)
    wanted = [name for name in other_outputs if name not in feeding]
    return replace(model, nodes=(*kept, detection), outputs=(*outputs, *wanted))


def _detection_outputs(heads: Heads, inputs: tuple[Input, ...], kept: tuple[Node, ...]) -> tuple[str, ...]:
    taken = {entry.name for entry in inputs}
    for node in kept:
        taken.update(node.outputs)
    names = heads.outputs[:_MOST_OUTPUTS] or _DEFAULT_OUTPUTS
    return tuple(f"{name}_detected" if name in taken else name for name in names)


def _results(outputs: int, boxes: int, pose_values: int) -> list[tuple[Shape, str]]:
    """Return the shape and type of each output of a detection layer.

    A box has four corners, a score and a label; with more outputs, first the label and then the score stand apart.
    """
    labels = ((boxes,), "int64")
    scores = ((boxes,), "float32")
    apart = [labels, scores][: outputs - 1]
    together = ((boxes, 6 - len(apart) + pose_values), "float32")
    return [together, *apart]


def _with_scoring(model: Model, options: Options) -> Model:
    """Apply the runtime options' detection thresholds, which win over the detection file and the model."""
    overrides = _stated(
        {"confidence_threshold": options.confidence_threshold, "top_k": options.top_k, "keep_top_k": options.keep_top_k}
    )
    nodes = []
    for node in model.nodes:
        is_changed = overrides and node.op == "Detection"
        nodes.append(replace(node, attrs={**node.attrs, **overrides}) if is_changed else node)
    return replace(model, nodes=tuple(nodes))


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
