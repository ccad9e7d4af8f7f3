"""List the layers of a result as its page shows them, whichever stage the simulation reached."""

from collections.abc import Iterable, Sequence

from msgspec import Struct, field

from c7xsim.base.units import shape_text
from c7xsim.findings.finding import Finding
from c7xsim.graph.ir import Model
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import LayerResult, Result

UNIT_WORDS = {
    "mma": "MMA",
    "c7x": "C7x",
    "dma": "DMA",
    "arm": "Arm",
    "refused": "refused",
    "uncompiled": "not compiled",
}
FLAG_WORDS = {"fails": "error", "at_risk": "at risk", "warning": "warning", "spilled": "spilled"}


class ShownLayer(Struct):
    """This is a compiled layer or, if the network did not compile, a node of the file."""

    index: int
    name: str
    type: str
    unit: str  # a key of UNIT_WORDS
    nodes: tuple[str, ...]
    inputs: tuple[str, ...]  # tensors, as the graph names them
    outputs: tuple[str, ...]
    output_shape: str = ""
    sources: list[int] = field(default_factory=list)  # the layers whose outputs it reads
    findings: list[int] = field(default_factory=list)  # indices into the result's
    flags: set[str] = field(default_factory=set)  # keys of FLAG_WORDS
    timing: LayerResult | None = None

    @property
    def flag_words(self) -> list[str]:
        """Return the words for the layer's flags, the most serious first."""
        return [word for flag, word in FLAG_WORDS.items() if flag in self.flags]


def shown_layers(result: Result) -> list[ShownLayer]:
    """List the layers in execution order, each tied to its inputs and to the findings that name it."""
    if result.detail is None:
        return []
    if result.detail.plan:
        layers = _compiled_layers(result.detail.plan)
    else:
        layers = _file_nodes(result.detail.request.network.model)
    for layer, timing in zip(layers, result.layers or (), strict=False):
        layer.timing = timing
        layer.unit = timing.unit  # a refused layer that was timed ran on the Arm
        layer.output_shape = shape_text(timing.output_shape)  # with every core's frames
    _link_sources(layers)
    _link_findings(layers, result.findings)
    return layers


def layers_by_name(layers: Iterable[ShownLayer]) -> dict[str, list[int]]:
    """Index the layers by each name that a finding may give: a layer's, a tensor's or a source node's.

    A node that was split is in several layers.
    """
    by_node: dict[str, list[int]] = {}
    by_tensor: dict[str, list[int]] = {}
    for layer in layers:
        for name in {layer.name, *layer.nodes}:
            by_node.setdefault(name, []).append(layer.index)
        for name in layer.outputs:
            by_tensor.setdefault(name, [layer.index])
    return by_tensor | by_node


def _compiled_layers(plan: Plan) -> list[ShownLayer]:
    values = plan.program.values
    layers = []
    for index, step in enumerate(plan.steps):
        layer = step.layer
        shown = ShownLayer(
            index=index,
            name=layer.name,
            type=layer.type,
            unit="refused" if layer.refused else layer.unit,
            nodes=layer.nodes,
            inputs=tuple(values[name].origin for name in layer.inputs),
            outputs=tuple(values[name].origin for name in layer.outputs),
            output_shape=shape_text(values[layer.outputs[0]].shape),
        )
        if plan.buffer_of(layer.outputs[0]).memory == "ddr":
            shown.flags.add("spilled")
        layers.append(shown)
    return layers


def _file_nodes(model: Model) -> list[ShownLayer]:
    layers: list[ShownLayer] = []
    for node in model.nodes:
        if node.op == "Constant":
            continue
        shown = ShownLayer(
            index=len(layers),
            name=node.name,
            type=node.file_op or node.op,
            unit="uncompiled",
            nodes=node.sources + node.absorbed,
            inputs=node.inputs,
            outputs=tuple(name for name in node.outputs if name),
        )
        layers.append(shown)
    return layers


def _link_sources(layers: Sequence[ShownLayer]) -> None:
    last_writer: dict[str, int] = {}
    for layer in layers:
        layer.sources = sorted({last_writer[name] for name in layer.inputs if name in last_writer})
        for name in layer.outputs:
            last_writer[name] = layer.index


def _link_findings(layers: Sequence[ShownLayer], findings: Sequence[Finding]) -> None:
    by_name = layers_by_name(layers)
    for number, finding in enumerate(findings):
        named: set[int] = set()
        for name in finding.nodes:
            named.update(by_name.get(name, ()))
        for index in named:
            layers[index].findings.append(number)
            if finding.severity == "error":
                layers[index].flags.add("fails")
            elif finding.severity == "warning":
                layers[index].flags.add("at_risk" if finding.risk else "warning")
