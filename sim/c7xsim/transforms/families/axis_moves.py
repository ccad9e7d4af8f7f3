"""TIDL runs many operators along one axis only. These rewrites move the wanted axis there, and back afterwards."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import DEFAULT_EPSILON, reduced_axes
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import CHANNELS, HEIGHT, OPSET_WITH_ONE_SOFTMAX_AXIS, WIDTH, AxisMove, softmax_axes
from c7xsim.transforms.families.slicing import cuts_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


def _site_along(
    patch: Patch, target: int, axes: Sequence[int], add_operator: Callable[..., Sequence[str]], least_opset: int = 0
) -> Site:
    """Move `axes` of the node's data inputs to `target`, pass them to `add_operator`, and move its outputs back."""
    move = AxisMove(patch, axes, target)
    inputs = patch.node.inputs if patch.node.op == "Concat" else [patch.source]
    outputs = add_operator(*map(move.forward, inputs))
    results = {}
    for name, output in zip(patch.node.outputs, outputs, strict=True):
        results[name] = move.back(output, patch.shape(name))
    return patch.site_of(results, least_opset)


def _is_on_channels(patch: Patch, axis: int) -> bool:
    return len(patch.in_shape) == 4 and axis == CHANNELS


@at_each("Concat")
def _concat_on_channels(patch: Patch) -> Site | None:
    axis = patch.operation.axis(1)
    if _is_on_channels(patch, axis):
        return None
    return _site_along(patch, CHANNELS, [axis], lambda *parts: [patch.add("Concat", *parts, axis=CHANNELS)])


@at_each("Slice", "Split")
def _cut_on_channels(patch: Patch) -> Site | None:
    axes = list(cuts_of(patch)) if patch.node.op == "Slice" else [patch.operation.axis(0)]
    if len(axes) != 1 or _is_on_channels(patch, axes[0]):
        return None
    if patch.node.op == "Split":
        lengths = [patch.shape(name)[axes[0]] for name in patch.node.outputs]
        return _site_along(patch, CHANNELS, axes, lambda whole: patch.split(whole, lengths, CHANNELS))
    cut = cuts_of(patch)[axes[0]]
    if cut.step != 1:
        return None
    return _site_along(patch, CHANNELS, axes, lambda whole: [patch.slice(whole, CHANNELS, cut.start, cut.stop)])


@at_each("ArgMax", "ArgMin")
def _argmax_on_channels(patch: Patch) -> Site | None:
    axis = patch.operation.axis(0)
    if _is_on_channels(patch, axis) and patch.node.op == "ArgMax" and patch.operation.attr("keepdims", 1):
        return None

    def add_argmax(scores: str) -> list[str]:
        if patch.node.op == "ArgMin":
            scores = patch.negate(scores)
        return [patch.add("ArgMax", scores, **{**patch.node.attrs, "axis": CHANNELS, "keepdims": 1})]

    return _site_along(patch, CHANNELS, [axis], add_argmax)


@at_each("TopK")
def _top_k_on_height(patch: Patch) -> Site | None:
    axis = patch.operation.axis(-1)
    if axis == len(patch.in_shape) - 2:
        return None
    (count,) = patch.operation.required_ints("k", 1)
    attrs = {**patch.node.attrs, "axis": HEIGHT, "k": [count]}
    return _site_along(patch, HEIGHT, [axis], lambda rows: patch.add_several("TopK", rows, 2, **attrs))


@at_each("Softmax")
def _softmax_on_height(patch: Patch) -> Site | None:
    axis = softmax_axes(patch.operation)[-1]
    if axis >= len(patch.in_shape) - 2:
        return None
    return _site_along(patch, HEIGHT, [axis], partial(_softmax, patch, HEIGHT), OPSET_WITH_ONE_SOFTMAX_AXIS)


@at_each("Softmax")
def _softmax_on_width(patch: Patch) -> Site | None:
    axes = softmax_axes(patch.operation)
    if axes[0] == len(patch.in_shape) - 1:
        return None
    return _site_along(patch, WIDTH, axes, partial(_softmax, patch, WIDTH))


def _softmax(patch: Patch, axis: int, scores: str) -> list[str]:
    return [patch.add("Softmax", scores, axis=axis)]


@at_each("ReduceMax", "ReduceMin")
def _extreme_on_height(patch: Patch) -> Site | None:
    """TIDL reduces along the height only, so each run of neighbouring axes is moved there in turn."""
    shape = list(patch.in_shape)
    axes = reduced_axes(patch.operation)
    if not axes or (axes == [len(shape) - 2] and len(shape) <= 4 and patch.operation.attr("keepdims", 1)):
        return None
    firsts = [axis for axis in axes if axis - 1 not in axes]
    lasts = [axis for axis in axes if axis + 1 not in axes]
    result = patch.source
    for first, last in zip(firsts, lasts, strict=True):
        run = range(first, last + 1)
        move = AxisMove(patch, run, HEIGHT)
        reduced = patch.add(patch.node.op, move.forward(result), axes=[HEIGHT], keepdims=1)
        shape = [1 if axis in run else length for axis, length in enumerate(shape)]
        result = move.back(reduced, patch.out_shape if last == lasts[-1] else shape)
    return patch.site(result)


@at_each("LayerNormalization", "InstanceNormalization", "Div")
def _norm_on_width(patch: Patch) -> Site | None:
    """TIDL's layer norm runs along the width. An instance norm is one too, with each plane as a row."""
    if patch.node.op == "Div":
        return _norm_formula_on_width(patch)
    operation = patch.operation
    rank = len(patch.in_shape)
    is_layer_norm = patch.node.op == "LayerNormalization"
    axes = range(operation.axis(-1) if is_layer_norm else 2, rank)
    if (is_layer_norm and len(axes) == 1) or not patch.has_constant_parameters:
        return None
    epsilon = operation.attr("epsilon", DEFAULT_EPSILON)
    result = _normalised(patch, patch.source, axes, epsilon)
    for index, op in ((1, "Mul"), (2, "Add")):
        if not operation.has(index):
            continue
        parameter = operation.tensor(index)
        if not is_layer_norm:
            parameter = derived(parameter.shape + (1,) * len(axes), "float32", np.asarray, parameter)
        result = patch.add(op, result, parameter)
    return patch.site(result)


def _norm_formula_on_width(patch: Patch) -> Site | None:
    """Match (x - mean) / Sqrt(variance + epsilon) along other axes than the last, as ConvNeXt writes it."""
    graph = patch.graph
    nodes = _producer_chain(graph, patch.node.inputs[1], ["Sqrt", "Add", "ReduceMean", "Pow", "Sub"])
    if not nodes:
        return None
    _, shift, variance, square, centred = nodes
    means = _producer_chain(graph, centred.inputs[1], ["ReduceMean"])
    if not means or centred.outputs[0] != patch.source or means[0].inputs[0] != centred.inputs[0]:
        return None
    axes = reduced_axes(Operation.of(graph, variance))
    span = range(axes[0], axes[-1] + 1)
    kept = tuple(1 if axis in span else side for axis, side in enumerate(patch.in_shape))
    is_along_span = graph.out_shape(variance) == graph.out_shape(means[0]) == kept
    if not is_along_span or span[0] == len(kept) - 1 or Operation.of(graph, square).numbers("exponent", 1) != [2]:
        return None
    (epsilon,) = Operation.of(graph, shift).numbers("epsilon", 1) or [0]
    patch.absorb(*means, *nodes)
    return patch.site(_normalised(patch, centred.inputs[0], span, epsilon))


def _producer_chain(graph: Graph, name: str, ops: list[str]) -> list[Node]:
    """Return the nodes before a tensor, through their first inputs, if they are these operators, or else no nodes."""
    nodes = []
    for op in ops:
        node = graph.producers.get(name)
        if node is None or node.op != op:
            return []
        nodes.append(node)
        name = node.inputs[0]
    return nodes


def _normalised(patch: Patch, source: str, axes: range, epsilon: float) -> str:
    """Normalise over these axes, with the formula along the width that TIDL fuses into one layer."""
    move = AxisMove(patch, axes, WIDTH)
    rows = move.forward(source)
    centred = patch.add("Sub", rows, patch.add("ReduceMean", rows, axes=[WIDTH]))
    variance = patch.add("ReduceMean", patch.add("Pow", centred, 2), axes=[WIDTH])
    normalised = patch.add("Div", centred, patch.add("Sqrt", patch.add("Add", variance, epsilon)))
    return move.back(normalised, patch.shape(source))


def _joins_outside_a_frame(graph: Graph, node: Node) -> bool:
    return Operation.of(graph, node).axis(1) < len(graph.out_shape(node)) - 3


def _is_on_height(graph: Graph, node: Node) -> bool:
    return Operation.of(graph, node).axis(-1) == len(graph.in_shape(node)) - 2


def _is_on_outer_axis(graph: Graph, node: Node) -> bool:
    return not _is_on_height(graph, node)


REWRITES = (
    Rewrite(
        id="extreme-on-height",
        description="Run each ReduceMax or ReduceMin along the height",
        matches="A ReduceMax or ReduceMin along other axes than the height, without keepdims, or above four axes.",
        ensures="The same reduction along the height of four axes, with keepdims, between Reshapes.",
        cures=("reduce-axis", "tensor-rank"),
        sites=_extreme_on_height,
        ti_rules=(TiRule("convert_reducemax_for_height_axis", on_by_default=True, applies_to=is_a("ReduceMax")),),
        tried_after="short-sum-as-adds",
    ),
    Rewrite(
        id="cut-on-channels",
        description="Run each Slice or Split along the channels",
        matches="A Slice or Split along one axis other than the channels, or of a tensor whose rank is not 4.",
        ensures="A Slice or Split along the channels of four axes, between Reshapes, and Transposes unless the axis "
        "is the outermost.",
        cures=("slice-axis", "slice-bounds", "tensor-rank"),
        sites=_cut_on_channels,
        tried_after="gather-as-slice",
    ),
    Rewrite(
        id="concat-on-channels",
        description="Run each Concat along the channels",
        matches="A Concat along any axis but the channels, or of tensors whose rank is not 4.",
        ensures="A Concat along the channels of four axes, between Reshapes, and Transposes unless the axis is the "
        "outermost.",
        cures=("concat-axis", "tensor-rank"),
        sites=_concat_on_channels,
        ti_rules=(
            TiRule("convert_concat_unsupported_axis_to_channel", on_by_default=True, applies_to=_joins_outside_a_frame),
        ),
        tried_after="cut-on-channels",
    ),
    Rewrite(
        id="softmax-on-height",
        description="Run each Softmax along the height, between Reshapes",
        matches="A Softmax along the channels or an outer axis.",
        ensures="A Softmax along the height of four axes, between Reshapes. No data moves.",
        cures=("softmax-axis",),
        sites=_softmax_on_height,
    ),
    Rewrite(
        id="softmax-on-width",
        description="Run each Softmax along the width",
        matches="A Softmax along any axis but the last, or over several axes as below opset 13.",
        ensures="A Softmax along the last axis, between Transposes, or between Reshapes if its axes were the last.",
        cures=("softmax-axis",),
        sites=_softmax_on_width,
        ti_rules=(
            TiRule("convert_softmax_unsupported_axis_to_width", on_by_default=True, applies_to=_is_on_outer_axis),
            TiRule("convert_softmax_axis_height_to_width", on_by_default=False, applies_to=_is_on_height),
        ),
    ),
    Rewrite(
        id="argmax-on-channels",
        description="Run each ArgMax or ArgMin as an ArgMax along the channels, with keepdims",
        matches="An ArgMax along any axis but the channels, an ArgMax without keepdims, or an ArgMin.",
        ensures="An ArgMax along the channels of four axes with keepdims 1, then a Reshape.",
        cures=("argmax-axis", "argmax-keepdims", "operator-too-new", "tensor-rank"),
        sites=_argmax_on_channels,
        ti_rules=(TiRule("convert_unsupported_argmax_to_supported", on_by_default=True, applies_to=is_a("ArgMax")),),
    ),
    Rewrite(
        id="top-k-on-height",
        description="Run each TopK along the height, between Reshapes",
        matches="A TopK with a constant K, along any axis but the height.",
        ensures="A TopK along the height of four axes, between Reshapes. No data moves.",
        cures=("topk-axis",),
        sites=_top_k_on_height,
    ),
    Rewrite(
        id="norm-on-width",
        description="Run each layer or instance normalisation along the width",
        matches="An InstanceNormalization, or a layer normalisation (node or formula) along other axes than the last.",
        ensures="The formula of layer norm along the last axis, between Reshapes or Transposes, then its scale and "
        "shift.",
        cures=("layernorm-axis", "operator-too-new"),
        sites=_norm_on_width,
        ti_rules=(
            TiRule("convert_instancenorm_to_layernorm", on_by_default=False, applies_to=is_a("InstanceNormalization")),
        ),
    ),
)
