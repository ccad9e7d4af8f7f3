"""These rewrites remove nodes whose work is not needed."""

from functools import lru_cache

import numpy as np

from c7xsim.graph.ir import Graph, Node, Tensor
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.transforms.axes import softmax_axes
from c7xsim.transforms.magnitudes import guarded_by
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Context, Rewrite, Site, TiRule, is_a, sources_of
from c7xsim.transforms.sampling import samplings_of

_NO_OP_IF_SAME_SHAPE = ("Reshape", "Flatten", "Squeeze", "Expand", "Tile", "Concat", "Split")
_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "Pow": 1}


@at_each(*_NO_OP_IF_SAME_SHAPE, *_NEUTRAL, "Slice", "Pad", "Transpose", "Resize", "MaxPool", "AveragePool")
def _no_ops(patch: Patch) -> Site | None:
    """Exporters leave nodes that hand on their input as it is. TIDL may refuse one, or spend a layer on it."""
    if patch.node.op in ("Add", "Mul") and patch.tensor(patch.source).constant:
        is_neutral = _is_all(patch.tensor(patch.source), _NEUTRAL[patch.node.op])
        return patch.site(patch.node.inputs[1]) if is_neutral else None
    if patch.out_shape != patch.in_shape or patch.tensor(patch.source).constant or not _is_no_op(patch):
        return None
    return patch.site(patch.source)


def _is_no_op(patch: Patch) -> bool:
    """Tell whether a node that keeps its input's shape also keeps its values."""
    operation = patch.operation
    op = patch.node.op
    if op in _NEUTRAL:
        return _is_all(operation.tensor(1), _NEUTRAL[op])
    if op == "Slice":
        return all(part.step > 0 for part in slices(operation).values())
    if op == "Pad":
        return all(added == (0, 0) for added in padding(operation))
    if op == "Transpose":
        return permutation(operation) == list(range(len(patch.in_shape)))
    if op == "Resize":
        return all(sampling.is_identity() for sampling in samplings_of(patch.graph, patch.node))
    if op.endswith("Pool"):
        return window_of(operation) == Window()
    return True


def _is_all(operand: Tensor, number: float) -> bool:
    return operand.has_values and _only_value(operand) == number


@lru_cache(maxsize=1024)  # a search asks again for each candidate
def _only_value(constant: Tensor) -> float | None:
    """Return the value that a constant has throughout, as does an attention mask that hides nothing."""
    values = constant.load()
    return float(values.flat[0]) if values.size and (values == values.flat[0]).all() else None


def _twin_nodes(context: Context) -> list[Site]:
    """Merge duplicate nodes in one site for the whole network, since merging two makes duplicates of their readers."""
    graph = context.graph
    firsts: dict[str, Node] = {}
    aliases: dict[str, str] = {}
    twins = []
    for node in graph.nodes:
        is_supported = operator_named(node.op).first_listed is not None  # no supported operator is random
        if not is_supported or not all(node.outputs) or not context.unsized.isdisjoint(node.outputs):
            continue
        first = firsts.setdefault(_signature(graph, node, aliases), node)
        if first is not node and set(graph.outputs).isdisjoint(node.outputs):
            aliases.update(zip(node.outputs, first.outputs, strict=True))
            twins.append(node)
    if not twins:
        return []
    return [Site("", sources_of(twins), frozenset(node.name for node in twins), aliases=aliases)]


def _signature(graph: Graph, node: Node, aliases: dict[str, str]) -> str:
    """Return a key that duplicate nodes share. Small constants count by value, since exporters store copies."""
    operands: list[object] = []
    for name, tensor in zip(node.inputs, graph.operands(node), strict=True):
        if tensor is None or tensor.value is None:
            operands.append(aliases.get(name, name))
        else:
            operands.append((tensor.dtype, tensor.value.tolist()))
    return repr((node.op, len(node.outputs), operands, sorted(node.attrs.items())))


@at_each("Where")
def _fixed_where(patch: Patch) -> Site | None:
    """An export at a fixed size can leave a mask that is the same everywhere."""
    condition = patch.operation.tensor()
    if not condition.has_values:
        return None
    mask = condition.load()
    if mask.any() and not mask.all():
        return None
    chosen = patch.node.inputs[1 if mask.all() else 2]
    return None if patch.tensor(chosen).constant else patch.site(chosen)


@at_each("Where")
def _nan_guard(patch: Patch) -> Site | None:
    """PyTorch's attention turns NaN into 0 after its Softmax, which gives NaN only if a whole row is minus infinity."""
    probabilities = guarded_by(patch.graph, patch.node)
    if probabilities is None:
        return None
    softmax = patch.graph.producers[probabilities]
    if softmax.op != "Softmax" or not _has_a_finite_score_in_each_row(patch, softmax):
        return None
    patch.absorb_producer(patch.source, "IsNaN")
    return patch.site(probabilities)


def _has_a_finite_score_in_each_row(patch: Patch, softmax: Node) -> bool:
    """Tell whether the scores are finite, but for a constant mask of minus infinity that hides no whole row."""
    graph, is_finite = patch.graph, patch.context.magnitudes.is_finite
    if is_finite(softmax.inputs[0]):
        return True
    masking = graph.producers.get(softmax.inputs[0])
    if masking is None or masking.op not in ("Add", "Where"):
        return False
    operands = []
    for name in masking.inputs:
        tensor = graph.tensors[name]
        if not tensor.has_values and (tensor.dtype == "bool" or not patch.context.magnitudes.is_ordinary(name)):
            return False
        operands.append(tensor.load() if tensor.has_values else np.zeros(()))
    mask = np.add(*operands) if masking.op == "Add" else np.where(*operands)
    rows = np.broadcast_to(mask, graph.in_shape(softmax))
    return bool(np.isfinite(rows.max(axis=tuple(softmax_axes(Operation.of(graph, softmax))))).all())


@at_each("Softmax")
def _softmax_without_shift(patch: Patch) -> Site | None:
    """Softmax gives the same whatever is added to a whole row, so subtracting the row's maximum first is wasted."""
    difference = patch.graph.producers.get(patch.source)
    if difference is None or difference.op != "Sub":
        return None
    for scores, shift in (difference.inputs, difference.inputs[::-1]):
        nodes = _maximum_nodes(patch.graph, shift)
        if not nodes or patch.shape(scores) != patch.in_shape:
            continue
        maxima = patch.graph.out_shape(nodes[0])
        if len(maxima) != len(patch.in_shape) or any(maxima[axis] > 1 for axis in softmax_axes(patch.operation)):
            continue
        if nodes[0].inputs[0] != scores:  # another tensor's maximum may have rounded the scores away
            patch.require_ordinary(shift)
        patch.absorb(*nodes, difference)
        if scores != difference.inputs[0]:
            scores = patch.negate(scores)
        return patch.site(patch.repeat(patch.node, scores))
    return None


def _maximum_nodes(graph: Graph, name: str) -> list[Node]:
    """Return the ReduceMax, and any Expand of it, that produce this tensor."""
    node = graph.producers.get(name)
    if node and node.op == "Expand":
        before = _maximum_nodes(graph, node.inputs[0])
        return [*before, node] if before else []
    return [node] if node and node.op == "ReduceMax" else []


@at_each("ArgMax")
def _argmax_without_softmax(patch: Patch) -> Site | None:
    """Softmax keeps the order of a row's values, so it does not change which is the largest."""
    softmax = patch.absorb_producer(patch.source, "Softmax", "LogSoftmax")
    axis = patch.operation.axis(0)
    axes = softmax_axes(Operation.of(patch.graph, softmax))
    # Over more axes, as below opset 13, a whole row can underflow to zeros, which all tie.
    if axis not in axes or any(patch.in_shape[other] > 1 for other in axes if other != axis):
        return None
    patch.require_finite(softmax.inputs[0])
    return patch.site(patch.repeat(patch.node, softmax.inputs[0]))


REWRITES = (
    Rewrite(
        id="no-ops",
        description="Remove nodes that do nothing",
        matches="A Resize by 1, a Slice of everything, a Pad of nothing, a product with 1, and the like.",
        ensures="The node is removed, and its readers read its input.",
        cures=("operator-too-new", "pool-shape", "reshape-pattern", "resize-sampling", "pad-mode", "slice-bounds"),
        may_be_faster=True,
        sites=_no_ops,
        ti_rules=(
            TiRule("eliminate_noop_slice", on_by_default=True, applies_to=is_a("Slice")),
            TiRule("remove_unity_resize", on_by_default=False, applies_to=is_a("Resize")),
        ),
    ),
    Rewrite(
        id="twin-nodes",
        description="Merge duplicate nodes into one",
        matches="Nodes with the same operator, attributes and inputs.",
        ensures="The first of the duplicate nodes serves the readers of them all.",
        may_be_faster=True,
        sites=_twin_nodes,
        ti_rules=(TiRule("remove_duplicates", on_by_default=False),),
    ),
    Rewrite(
        id="fixed-where",
        description="Remove each Where that always chooses the same input",
        matches="A Where whose condition is a constant that is true throughout, or false throughout.",
        ensures="The Where is removed, and its readers read the chosen input.",
        cures=("operator-too-new",),
        may_be_faster=True,
        sites=_fixed_where,
        ti_rules=(TiRule("remove_where_layer", on_by_default=True),),
        tried_after="power-as-product",
    ),
    Rewrite(
        id="nan-guard",
        description="Remove each guard against NaN after a Softmax that cannot give NaN",
        matches="Where(IsNaN(softmax), 0, softmax), as in PyTorch's attention, unless a mask could set a whole row to "
        "minus infinity.",
        ensures="The IsNaN and the Where are removed, and their readers read the Softmax.",
        cures=("operator-unsupported", "operator-too-new"),
        may_be_faster=True,
        sites=_nan_guard,
    ),
    Rewrite(
        id="softmax-without-shift",
        description="Drop the subtraction of the maximum before each Softmax",
        matches="A Softmax of x - max(x), or of max(x) - x as in channel attention.",
        ensures="A Softmax of x, or of -x, with no ReduceMax, Expand or Sub.",
        cures=("field-attention-compile-hang", "operator-too-new", "reduce-axis", "sub-operand", "eltwise-broadcast"),
        may_be_faster=True,
        sites=_softmax_without_shift,
        tried_after="dfl-without-transpose",
    ),
    Rewrite(
        id="argmax-without-softmax",
        description="Drop the Softmax before each ArgMax",
        matches="An ArgMax of a Softmax or LogSoftmax along the same axis, and no other.",
        ensures="The ArgMax reads the scores themselves.",
        cures=("softmax-axis", "softmax-slow", "field-softmax-create", "lookup-refused", "operator-unsupported"),
        may_be_faster=True,
        sites=_argmax_without_softmax,
        tried_after="softmax-on-width",
    ),
)
