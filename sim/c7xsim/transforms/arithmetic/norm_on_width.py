"""TIDL's layer norm runs along the width. An instance norm is one too, with each plane as a row."""

from functools import partial

import numpy as np

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import along_width
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_DEFAULT_EPSILON = 1e-5


@at_each("LayerNormalization", "InstanceNormalization", "Div")
def _sites(patch: Patch) -> Site | None:
    if patch.node.op == "Div":
        return _of_formula(patch)
    operation = patch.operation
    rank = len(patch.in_shape)
    is_layer_norm = patch.node.op == "LayerNormalization"
    axes = range(operation.axis(-1) if is_layer_norm else 2, rank)
    if (is_layer_norm and len(axes) == 1) or patch.graph.variable_inputs(patch.node) != [patch.source]:
        return None
    epsilon = operation.attr("epsilon", _DEFAULT_EPSILON)
    result = along_width(patch, patch.source, axes, partial(_normalised, patch, epsilon=epsilon))
    for index, op in ((1, "Mul"), (2, "Add")):
        if not operation.has(index):
            continue
        parameter = operation.tensor(index)
        if not is_layer_norm:
            parameter = derived(parameter.shape + (1,) * len(axes), "float32", np.asarray, parameter)
        result = patch.add(op, result, parameter)
    return patch.site(result)


def _of_formula(patch: Patch) -> Site | None:
    """(x - mean) / Sqrt(mean of squares + epsilon), as ConvNeXt has it along the channels."""
    graph = patch.graph
    nodes = _producers(graph, patch.node.inputs[1], ["Sqrt", "Add", "ReduceMean", "Pow", "Sub"])
    if not nodes:
        return None
    _, shift, variance, square, centred = nodes
    means = _producers(graph, centred.inputs[1], ["ReduceMean"])
    if not means or centred.outputs[0] != patch.source or means[0].inputs[0] != centred.inputs[0]:
        return None
    axes = reduced_axes(Operation.of(graph, variance))
    span = range(axes[0], axes[-1] + 1)
    kept = tuple(1 if axis in span else side for axis, side in enumerate(patch.in_shape))
    is_along_span = graph.out_shape(variance) == graph.out_shape(means[0]) == kept
    if not is_along_span or span[0] == len(kept) - 1 or Operation.of(graph, square).numbers("exponent", 1) != [2]:
        return None
    (epsilon,) = Operation.of(graph, shift).numbers("epsilon", 1) or [0]
    patch.cover(*means, *nodes)
    return patch.site(along_width(patch, centred.inputs[0], span, partial(_normalised, patch, epsilon=epsilon)))


def _producers(graph: Graph, name: str, ops: list[str]) -> list[Node]:
    """The nodes before a tensor, each through its first input, if they are these operators; else nothing."""
    nodes = []
    for op in ops:
        node = graph.producers.get(name)
        if node is None or node.op != op:
            return []
        nodes.append(node)
        name = node.inputs[0]
    return nodes


def _normalised(patch: Patch, rows: str, epsilon: float) -> str:
    """The formula that TIDL makes one layer of."""
    centred = patch.add("Sub", rows, patch.add("ReduceMean", rows, axes=[-1]))
    variance = patch.add("ReduceMean", patch.add("Pow", centred, 2), axes=[-1])
    return patch.add("Div", centred, patch.add("Sqrt", patch.add("Add", variance, epsilon)))


REWRITE = Rewrite(
    id="norm-on-width",
    description="Run each layer or instance normalisation along the width",
    matches="A layer normalisation, as a node or a formula, along other axes than the last; an InstanceNormalization.",
    ensures="The formula of layer norm along the last axis, between Reshapes or Transposes, then its scale and shift.",
    keeps_result=True,
    cures=("layernorm-axis", "operator-too-new"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_instancenorm_to_layernorm", on_by_default=False, takes=is_a("InstanceNormalization")),),
)
