"""The compiler, as a list of passes."""

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.compiler.boundaries import add_boundaries, input_types
from c7xsim.compiler.fusion import fuse_layers
from c7xsim.compiler.lowering import arm_layer, lower
from c7xsim.compiler.network import with_frames
from c7xsim.compiler.partition import Partition, partition
from c7xsim.compiler.passthrough import drop_passthrough
from c7xsim.compiler.patterns import fuse_patterns
from c7xsim.compiler.precision import assign_precision
from c7xsim.compiler.program import Layer, Program, Value
from c7xsim.compiler.support import Support, judge
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.findings.subgraphs import NO_KERNEL
from c7xsim.graph.ir import Graph, Model, Node, Shape
from c7xsim.graph.operators import operator_named
from c7xsim.graph.topology import tensor_named
from c7xsim.targets import kernels


class Compiled(Struct, frozen=True, eq=False):
    model: Model  # after TI's surgery, which the layers' tensors are named from
    graph: Graph  # with patterns fused, as the rules saw it
    partition: Partition
    program: Program
    input_types: dict[str, str]
    findings: tuple[Finding, ...]


def compile_graph(model: Model, graph: Graph, target: Target) -> Compiled:
    """Run every pass on `graph`, which is `model` at the wanted size."""
    options = target.options
    surgery_notes: tuple[Finding, ...] = ()
    if options.model_surgery:
        model, graph, surgery_notes = _after_surgery(model, graph, target)
    wide_outputs = _nodes_writing(model, options.features_16bit)
    wide_weights = _nodes_writing(model, options.weights_16bit)
    types = input_types(model, graph, target)

    graph = drop_passthrough(graph, target.rules)
    if options.normalise_input:
        graph = _with_input_normalisation(graph)
    graph = fuse_patterns(graph)
    support = judge(model, graph, target, wide_outputs | wide_weights)
    parts = partition(graph, support.refused, target)

    per_core = with_frames(graph, target.batch // target.replicas, target.model_batch)
    layers, unmodelled = _lower_all(per_core, support, parts, target)
    shapes = _shapes(per_core, layers)
    layers = fuse_layers(layers, per_core, shapes, fold_forward=options.fold_input_batchnorm is not False)
    layers, bits = assign_precision(layers, min(target.bits, 16), wide_outputs, wide_weights)
    values = {name: Value(shapes[name], width, name) for name, width in bits.items()}
    program = add_boundaries(layers, per_core, values, types, parts.subgraph_stages, target)
    findings = (*surgery_notes, *support.findings, *parts.findings, *unmodelled)
    return Compiled(model, graph, parts, program, types, findings)


def _after_surgery(model: Model, graph: Graph, target: Target) -> tuple[Model, Graph, tuple[Finding, ...]]:
    """Apply the rewrites that TI's runner makes before its compiler sees the model."""
    from c7xsim.transforms.rewrite import Context  # most runs need no rewrite, and there are many to import
    from c7xsim.transforms.surgery import after_surgery

    asked = target.options.model_surgery
    rule_names = asked if isinstance(asked, tuple) else None
    surgery = after_surgery(Context(model, graph, target.sdk, target.panel_channels), rule_names)
    return surgery.model, surgery.graph, surgery.findings


def _nodes_writing(model: Model, names: tuple[str, ...] | None) -> frozenset[str]:
    """Return the file's nodes that produce the named tensors."""
    if not names:
        return frozenset()
    known = tensor_named(model)
    wanted = {known[name] for name in names if name in known}
    sources: set[str] = set()
    for node in model.nodes:
        if wanted.intersection(node.outputs):
            sources.update(node.sources)
    return frozenset(sources)


def _with_input_normalisation(graph: Graph) -> Graph:
    """Put a batch norm on each input, as the config key inDataNorm does."""
    normalised = {name: f"{name}:normalised" for name in graph.inputs}
    tensors = dict(graph.tensors)
    nodes = []
    for before, after in normalised.items():
        nodes.append(Node(after, "BatchNormalization", (before,), (after,)))
        tensors[after] = tensors[before]
    for node in graph.nodes:
        nodes.append(replace(node, inputs=tuple(normalised.get(name, name) for name in node.inputs)))
    return Graph(tuple(nodes), tensors, graph.inputs, graph.outputs)


def _shapes(graph: Graph, layers: list[Layer]) -> dict[str, Shape]:
    """Return the shapes of the graph's variable tensors, and of those that lowering added."""
    shapes = {name: tensor.shape for name, tensor in graph.tensors.items() if not tensor.constant}
    for layer in layers:
        for name in layer.outputs:
            shapes.setdefault(name, layer.shape)
    return shapes


def _lower_all(graph: Graph, support: Support, parts: Partition, target: Target) -> tuple[list[Layer], list[Finding]]:
    layers = []
    findings = []
    for node in graph.nodes:
        stage = parts.stage_of[node]
        if parts.is_offloaded(node) and operator_named(node.op).kernel is not kernels.ARM:
            layers += lower(graph, node, stage, target.rules, support.slow.get(node, []))
            continue
        layers.append(arm_layer(graph, node, stage, node in support.refused))
        if parts.is_offloaded(node):
            findings.append(NO_KERNEL.raised(node.sources, operator=node.op))
    return layers, findings
