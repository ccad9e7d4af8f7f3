"""The compiler, as a list of passes."""

from dataclasses import dataclass, replace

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
from c7xsim.findings.compiling import NO_KERNEL
from c7xsim.findings.finding import Finding
from c7xsim.graph.ir import Graph, Model, Node
from c7xsim.graph.operators import operator_named
from c7xsim.graph.topology import tensor_named
from c7xsim.targets import kernels


@dataclass(frozen=True, eq=False)
class Compiled:
    graph: Graph  # with patterns fused, as the rules saw it
    partition: Partition
    program: Program
    input_types: dict[str, str]
    findings: tuple[Finding, ...]


def compile_graph(model: Model, graph: Graph, target: Target) -> Compiled:
    """`graph` is `model` at the wanted size."""
    options = target.options
    wide_outputs, wide_weights = (_producers(model, names) for names in (options.features_16bit, options.weights_16bit))
    types = input_types(model, {name: graph.tensors[name].shape for name in graph.inputs}, target)

    graph = drop_passthrough(graph, target.rules)
    graph = _with_input_normalisation(graph) if options.normalise_input else graph
    graph = fuse_patterns(graph)
    support = judge(graph, target, wide_outputs | wide_weights)
    parts = partition(graph, support.refused, target)

    per_core = with_frames(graph, target.batch // target.replicas, target.model_batch)
    layers, unmodelled = _lower_all(per_core, support, parts, target)
    shapes = {name: layer.shape for layer in layers for name in layer.outputs}
    shapes |= {name: tensor.shape for name, tensor in per_core.tensors.items() if not tensor.constant}
    layers = fuse_layers(layers, per_core, shapes, fold_forward=options.fold_input_batchnorm is not False)
    layers, bits = assign_precision(layers, min(target.bits, 16), wide_outputs, wide_weights)
    values = {name: Value(shapes[name], width, name) for name, width in bits.items()}
    program = add_boundaries(layers, per_core, values, types, parts.subgraph_stages, target)
    return Compiled(graph, parts, program, types, (*support.findings, *parts.findings, *unmodelled))


def _producers(model: Model, names: tuple[str, ...] | None) -> frozenset[str]:
    """The file's nodes that produce the named tensors."""
    if not names:
        return frozenset()
    known = tensor_named(model)
    wanted = {known[name] for name in names if name in known}
    return frozenset(source for node in model.nodes if wanted.intersection(node.outputs) for source in node.sources)


def _with_input_normalisation(graph: Graph) -> Graph:
    """inDataNorm puts a batch norm on each input."""
    scaled = {name: f"{name}:normalised" for name in graph.inputs}
    norms = (Node(after, "BatchNormalization", (before,), (after,)) for before, after in scaled.items())
    nodes = (replace(node, inputs=tuple(scaled.get(name, name) for name in node.inputs)) for node in graph.nodes)
    tensors = {**graph.tensors, **{after: graph.tensors[before] for before, after in scaled.items()}}
    return Graph((*norms, *nodes), tensors, graph.inputs, graph.outputs)


def _lower_all(graph: Graph, support: Support, parts: Partition, target: Target) -> tuple[list[Layer], list[Finding]]:
    layers, findings = [], []
    for node in graph.nodes:
        stage = parts.stage_of[node]
        if parts.is_offloaded(node) and operator_named(node.op).kernel is not kernels.ARM:
            layers += lower(graph, node, stage, target.rules, support.slow.get(node, []))
            continue
        layers.append(arm_layer(graph, node, stage, node in support.refused))
        if parts.is_offloaded(node):
            findings.append(NO_KERNEL.raised(node.sources, operator=node.op))
    return layers, findings
