"""Prove one site of a rewrite by itself, on inputs that the whole network might never be made to give it."""

from msgspec.structs import replace

from c7xsim.fixing.proving.comparison import RunError, Runner, ValueComparison, compare_on
from c7xsim.fixing.proving.errors import FLOAT32, ROUNDED
from c7xsim.fixing.proving.inputs import NormalStream, ProofInputs, ordinary_feeds, site_trials
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Input, Model, Node, read_by
from c7xsim.graph.topology import descendants, needed_nodes, written_by
from c7xsim.transforms.applying import with_sites
from c7xsim.transforms.magnitudes import WEIGHTED_OPS
from c7xsim.transforms.rewrite import Context, Site
from c7xsim.writers.onnx_model import to_onnx


def compare_site(context: Context, site: Site, normals: NormalStream) -> ValueComparison | None:
    """Compare a site's nodes before and after the change. Return None if the old nodes cannot be run."""
    before = _part_at(context, site)
    if not before.outputs or not before.has_weights or site.lacks_weights:
        return None
    graph = infer(before, {entry.name: context.graph.tensors[entry.name].shape for entry in before.inputs})
    ordinary = ordinary_feeds(graph, normals)
    if any(node.op in WEIGHTED_OPS for node in before.nodes):  # its weights treat all values alike
        trials = [ProofInputs(ordinary)]
    else:
        magnitudes = context.magnitudes
        masked = {name: magnitudes.of(name) for name in graph.inputs if not magnitudes.is_ordinary(name)}
        trials = site_trials(ordinary, masked)
    tolerances = {name: FLOAT32 if "float" in graph.tensors[name].dtype else ROUNDED for name in before.outputs}
    after = with_sites(before, [site]).model
    try:
        reference = Runner(to_onnx(before, graph), before.outputs, threads=1)
        return compare_on(trials, reference, to_onnx(after), tolerances, before.outputs)
    except RunError:
        return None


def _part_at(context: Context, site: Site) -> Model:
    """Return the nodes that the site stands for, as a model of their own."""
    model, graph = context.pinned_model, context.graph
    nodes = _nodes_at(context, site)
    made = written_by(nodes) | written_by(site.added)
    read = [*read_by([*nodes, *site.added]), *site.aliases.values()]
    outside = [name for name in dict.fromkeys(read) if name not in made and name not in site.constants]
    variables = [name for name in outside if not graph.tensors[name].constant]
    results = written_by(site.added).union(site.aliases)
    outputs = tuple(name for node in nodes for name in node.outputs if name in results)
    constants = [name for name in outside if name not in variables]
    return replace(
        model,
        nodes=needed_nodes(model.nodes, [*outputs, *constants, *written_by(nodes)], given=variables),
        inputs=tuple(Input(name, graph.tensors[name].shape, graph.tensors[name].dtype) for name in variables),
        outputs=outputs,
    )


def _nodes_at(context: Context, site: Site) -> list[Node]:
    """Return the nodes that the site touches, and any that the new nodes bypass, such as a Reshape before them."""
    graph = context.graph
    touched = set(site.nodes)
    own = [node for node in graph.nodes if node.name in site.replaced or not touched.isdisjoint(node.sources)]
    old_inputs = read_by(own)
    new_inputs = {*read_by(site.added), *site.aliases.values()}.difference(old_inputs, written_by(own))
    bypassed = descendants(graph.nodes, new_inputs) - new_inputs
    between = [node for node in needed_nodes(graph.nodes, old_inputs) if not bypassed.isdisjoint(node.outputs)]
    return list(dict.fromkeys([*between, *own]))
