"""Cut a model where its config says: at named inputs and outputs, and at its detection heads."""

from dataclasses import replace

from c7xsim.base.errors import did_you_mean
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Input, Model, Node, Shape
from c7xsim.graph.topology import descendants, needed_nodes, tensor_named
from c7xsim.readers.heads import Heads
from c7xsim.targets.options import Options

_NAMES_SOURCE = "TIDL import config keys"


def cut(model: Model, options: Options, heads: Heads | None) -> tuple[Model, list[Finding]]:
    tensors = tensor_named(model)
    findings = [
        *missing_names(options.input_names, tensors, "inDataNamesList", fatal=True),
        *missing_names(options.output_names, tensors, "outDataNamesList", fatal=True),
    ]
    outputs = tuple(dict.fromkeys(tensors[name] for name in options.output_names or () if name in tensors))
    model = replace(model, outputs=outputs or model.outputs)
    if heads and heads.heads and all(head.tensor in tensors for head in heads.heads):
        model = _with_detection(model, heads, [tensors[head.tensor] for head in heads.heads], options.keep_top_k)
    given = [tensors[name] for name in dict.fromkeys(options.input_names or ()) if name in tensors]
    nodes = needed_nodes(model.nodes, model.outputs, given)
    read = {*model.outputs, *(name for node in nodes for name in node.inputs)}
    inputs = _inputs_at(model, given) if given else model.inputs
    return replace(model, nodes=nodes, inputs=tuple(x for x in inputs if x.name in read) or model.inputs), findings


def missing_names(names: tuple[str, ...] | None, known: dict[str, str], key: str, fatal: bool = False) -> list[Finding]:
    lacking = [name for name in names or () if name not in known]
    return [
        Finding(
            "name-not-in-model",
            "error" if fatal else "warning",
            "computed",
            f"{key} names {name}, which is no tensor or node of the model"
            + ("." if fatal else ", so it has no effect."),
            (did_you_mean(name, known).strip() if index < 5 else "") or "Look the name up in a viewer such as Netron.",
            _NAMES_SOURCE,
        )
        for index, name in enumerate(lacking)
    ]


def _inputs_at(model: Model, given: list[str]) -> tuple[Input, ...]:
    """The named inputs first, in their order. One that lies inside the graph takes the shape it has there."""
    own = {entry.name: entry for entry in model.inputs}
    if any(name not in own for name in given):
        shapes = {entry.name: tuple(side or 1 for side in entry.shape) for entry in model.inputs}
        tensors = infer(model, shapes, partial=True).tensors
        inner = (name for name in given if name not in own)
        own |= {name: Input(name, tensors[name].shape if name in tensors else (1, None, None, None)) for name in inner}
    return tuple(own[name] for name in dict.fromkeys([*given, *own]))


def _with_detection(model: Model, heads: Heads, head_tensors: list[str], keep_top_k: int | None) -> Model:
    """TIDL replaces all that follows the heads with one layer that decodes and suppresses boxes."""
    replaced = descendants(model.nodes, head_tensors)
    others = [name for name in model.outputs if name not in replaced]
    kept = needed_nodes(model.nodes, [*head_tensors, *others])
    taken = {name for node in kept for name in node.outputs} | {entry.name for entry in model.inputs}
    names = tuple(f"{name}_detected" if name in taken else name for name in heads.outputs[:3] or ("dets", "labels"))
    count = keep_top_k or heads.kept
    results: dict[int, list[tuple[Shape, str]]] = {
        1: [((count, 6), "float32")],
        2: [((count, 5), "float32"), ((count,), "int64")],
        3: [((count, 4), "float32"), ((count,), "int64"), ((count,), "float32")],
    }
    still_there = set(kept)
    absorbed = tuple(n.name for n in needed_nodes(model.nodes, model.outputs) if n not in still_there and n.sources)
    node = Node(
        "detection", "Detection", tuple(head_tensors), names, {"results": results[len(names)]}, absorbed=absorbed
    )
    # A tensor listed as an output that merely feeds the heads was a cut point, not a wanted result.
    feeding = {name for upstream in needed_nodes(kept, head_tensors) for name in upstream.inputs}
    return replace(model, nodes=(*kept, node), outputs=(*names, *(name for name in others if name not in feeding)))
