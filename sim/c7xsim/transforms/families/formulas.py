"""These rewrites replace an operator with a formula of simpler operators, or a formula with its operator."""

from collections.abc import Callable, Mapping
from math import inf, isclose

import numpy as np

from c7xsim.graph.ir import Graph
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import DEFAULT_EPSILON, clip_bounds, reduced_axes
from c7xsim.graph.shapes.layout import padding
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import Activation, formula_ending_at
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Finder, Rewrite, Site, TiRule, is_a
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.opsets import OLDEST_TARGET
from c7xsim.writers.spelling import InexpressibleError, Spelling

_FIRST_OPSET = {"HardSwish": 14, "Mish": 18}
_LARGEST_PAD_VALUE = 256  # beyond a pixel's range it is a mask, and adding it would round the data away
_LEAST_NORMAL = float(np.finfo(np.float32).tiny)
_PAIRWISE_OPS = {"Sum": "Add", "Mean": "Add", "Add": "Add", "Mul": "Mul", "Max": "Max", "Min": "Min"}


def _expanding(**formulas: Callable[[Patch], str | None]) -> Finder:
    """Return a finder that replaces each of these operators with its formula, unless that returns None."""

    @at_each(*formulas)
    def find(patch: Patch) -> Site | None:
        result = formulas[patch.node.op](patch)
        return patch.site(result) if result else None

    return find


def _neg(patch: Patch) -> str:
    return patch.negate(patch.source)


def _sub(patch: Patch) -> str:
    subtrahend = patch.operation.tensor(1)
    if subtrahend.constant:
        return patch.add("Add", patch.source, derived(subtrahend.shape, "float32", np.negative, subtrahend))
    return patch.add("Add", patch.negate(patch.node.inputs[1]), patch.source)


def _div(patch: Patch) -> str | None:
    divisor = patch.operation.tensor(1)
    if not divisor.constant:
        return None
    if divisor.has_values:
        sizes = abs(divisor.load())
        if sizes.min() < _LEAST_NORMAL or sizes.max() > 1 / _LEAST_NORMAL:
            return None
        if (np.frexp(sizes)[0] != 0.5).any():  # only a power of 2 has an exact reciprocal
            patch.require_smooth_readers()
    return patch.add("Mul", patch.source, derived(divisor.shape, "float32", np.reciprocal, divisor))


def _in_pairs(patch: Patch) -> str | None:
    """Chain nodes of two inputs, which is as many as an element-wise layer takes."""
    node = patch.node
    op = _PAIRWISE_OPS[node.op]
    if op == node.op and len(node.inputs) == 2:
        return None
    if node.op == "Mean":
        patch.require_smooth_readers()
    result = patch.source
    for operand in node.inputs[1:]:
        result = patch.add(op, result, operand)
    return patch.add("Mul", result, 1 / len(node.inputs)) if node.op == "Mean" else result


def _hard_sigmoid(patch: Patch) -> str:
    """Scale, shift and clip the input. A convolution before it can absorb all three steps."""
    scaled = patch.add("Mul", patch.source, patch.operation.attr("alpha", 0.2))
    shifted = patch.add("Add", scaled, patch.operation.attr("beta", 0.5))
    return patch.add("Clip", shifted, min=0.0, max=1.0)


def _abs(patch: Patch) -> str:
    below_zero = patch.add("Relu", patch.negate(patch.source))
    return patch.add("Add", patch.add("Relu", patch.source), below_zero)


def _prelu(patch: Patch) -> str:
    below_zero = patch.add("Relu", patch.negate(patch.source))
    sloped = patch.add("Mul", patch.negate(below_zero), patch.node.inputs[1])
    return patch.add("Add", patch.add("Relu", patch.source), sloped)


def _max_or_min(patch: Patch) -> str:
    variable, other = sorted(patch.node.inputs, key=lambda name: patch.tensor(name).constant)
    bound = patch.tensor(other).value
    if bound is not None and bound.size == 1:
        return patch.add("Clip", variable, **{"min" if patch.node.op == "Max" else "max": bound.item()})
    patch.require_ordinary(variable, other)
    patch.require_smooth_readers()
    return extreme_of(patch, patch.node.op, variable, other)


def extreme_of(patch: Patch, op: str, first: str, second: str) -> str:
    """Add the "Max" or "Min" of two tensors as Mul, Add and Relu. Only the second tensor may be a constant.

    The result is rounded to the precision of the larger operand, so neither may hold a mask.
    """
    excess = patch.add("Relu", patch.add("Add", patch.negate(first), second))  # of the second over the first
    if op == "Max":
        return patch.add("Add", first, excess)
    return patch.add("Add", patch.negate(excess), second)


def _clip(patch: Patch) -> str | None:
    """Shift the values so that the Clip's range holds 0."""
    low, high = clip_bounds(patch.operation)
    if low <= 0 < high or low >= high:
        return None
    shift = low if low > 0 else max(low, 2 * high or -1)  # near the bound, so that a small one is not rounded away
    bounds = {name: bound - shift for name, bound in (("min", low), ("max", high)) if abs(bound) < inf}
    return _shifted(patch, shift, bounds)


def _pad(patch: Patch) -> str | None:
    """Shift the values so that the Pad's constant becomes 0."""
    (value,) = patch.operation.numbers("value", 2) or [0]
    if patch.operation.attr("mode", "constant") != "constant" or not 0 < abs(value) <= _LARGEST_PAD_VALUE:
        return None
    befores, afters = zip(*padding(patch.operation), strict=True)
    return _shifted(patch, value, {"pads": [*befores, *afters]})


def _shifted(patch: Patch, shift: float, attrs: Mapping[str, object]) -> str:
    """Subtract `shift`, apply the node's operator with these attributes, and add `shift` back."""
    patch.require_smooth_readers()
    result = patch.add(patch.node.op, patch.add("Add", patch.source, -shift), **attrs)
    return patch.add("Add", result, shift)


def _pow(patch: Patch) -> str | None:
    exponents = patch.operation.numbers("exponent", 1)
    if exponents not in ([2], [3]):
        return None
    square = patch.add("Mul", patch.source, patch.source)
    return square if exponents == [2] else patch.add("Mul", square, patch.source)


def _reciprocal(patch: Patch) -> str:
    return patch.add("Div", 1, patch.source)


def _sum_of_squares(patch: Patch) -> str | None:
    axes = reduced_axes(patch.operation)
    if not axes:
        return None
    squares = patch.add("Mul", patch.source, patch.source)
    return patch.add("ReduceSum", squares, axes=axes, keepdims=patch.operation.attr("keepdims", 1))


def _l2_norm(patch: Patch) -> str | None:
    """No release supports ReduceL2, which PyTorch's `normalize` exports, but later ones have its parts."""
    total = _sum_of_squares(patch)
    return patch.add("Sqrt", total) if total else None


def _batch_norm(patch: Patch) -> str | None:
    """Keras exports a layer normalisation as a batch norm whose mean and variance are computed from its input."""
    if len(patch.graph.variable_inputs(patch.node)) < 2 or patch.operation.attr("training_mode"):
        return None
    for_each_channel = (1, patch.in_shape[1]) + (1,) * (len(patch.in_shape) - 2)
    scale, shift, mean, variance = (patch.reshape(name, for_each_channel) for name in patch.node.inputs[1:])
    deviation = patch.add("Sqrt", patch.add("Add", variance, patch.operation.attr("epsilon", DEFAULT_EPSILON)))
    normalised = patch.add("Div", patch.add("Add", patch.source, patch.negate(mean)), deviation)
    return patch.add("Add", patch.add("Mul", normalised, scale), shift)


@at_each("HardSwish", "Swish", "Gelu", "LayerNormalization", "RMSNormalization", "GroupNormalization")
def _operator_formulas(patch: Patch) -> Site | None:
    """TIDL supported the formulas of several operators, as older opsets write them, before the operators."""
    node = patch.node
    formula = Spelling(node, patch.graph, OLDEST_TARGET, patch.context.model.opset, sized=True)
    try:
        EXPANSIONS[node.op](formula)
    except InexpressibleError:
        return None
    return Site(node.name, node.sources, frozenset([node.name]), tuple(formula.nodes), formula.constants)


@at_each("Mul", "Div")
def _activation_operators(patch: Patch) -> Site | None:
    """As one operator, HardSwish and Mish are one look-up table. Their formulas are several layers, or are refused."""
    formula = formula_ending_at(patch.graph, patch.node)
    op = _operator_of(patch.graph, formula) if formula else None
    if formula is None or op is None:
        return None
    patch.absorb(*formula.nodes)
    return patch.site(patch.add(op, formula.source), _FIRST_OPSET[op])


def _operator_of(graph: Graph, formula: Activation) -> str | None:
    ops = [node.op for node in formula.nodes]
    products = [node for node in formula.nodes if node.op == "Mul" and len(graph.variable_inputs(node)) == 2]
    if len(products) != 1 or formula.source not in products[0].inputs:
        return None
    if ops == ["Softplus", "Tanh", "Mul"]:
        return "Mish"
    if ops == ["HardSigmoid", "Mul"]:
        gate = formula.nodes[0].attrs
        return "HardSwish" if _are_close([gate.get("alpha", 0.2), gate.get("beta", 0.5)], [1 / 6, 0.5]) else None
    if ops[:2] == ["Add", "Clip"] and len(ops) == 4:
        return "HardSwish" if _are_close(_shift_bounds_and_scale(graph, formula), [3, 0, 6, 1 / 6]) else None
    return None


def _shift_bounds_and_scale(graph: Graph, formula: Activation) -> list[float]:
    """Return the shift, the bounds and the scale of x * Clip(x + shift) * scale, in whichever order it multiplies."""
    shift, clip, *rest = (Operation.of(graph, node) for node in formula.nodes)
    numbers = [*_scalars(shift), *(clip.numbers("min", 1) or ()), *(clip.numbers("max", 2) or ())]
    for operation in rest:
        if operation.node.op == "Mul":
            numbers += _scalars(operation)
        elif operation.node.op == "Div" and operation.tensor(1).constant:
            numbers += [1 / divisor for divisor in _scalars(operation)]
    return numbers


def _scalars(operation: Operation) -> list[float]:
    return [operand.value.item() for operand in operation.inputs if operand and operand.value is not None]


def _are_close(numbers: list[float], wanted: list[float]) -> bool:
    pairs = zip(numbers, wanted, strict=False)
    return len(numbers) == len(wanted) and all(isclose(number, other, rel_tol=1e-6) for number, other in pairs)


REWRITES = (
    Rewrite(
        id="pad-with-zeros",
        description="Pad with zeros, between two Adds",
        matches=f"A Pad with a constant other than 0, up to {_LARGEST_PAD_VALUE} in size.",
        ensures="A Pad with zeros.",
        cures=("pad-value",),
        sites=_expanding(Pad=_pad),
    ),
    Rewrite(
        id="subtraction-as-sum",
        description="Replace each Sub or Neg with Add and Mul",
        matches="A Sub of a constant or a variable, or a Neg.",
        ensures="An Add of the negated constant, or a Mul by -1 and an Add.",
        cures=("operator-too-new", "sub-operand"),
        sites=_expanding(Sub=_sub, Neg=_neg),
        ti_rules=(
            TiRule("convert_neg_to_mul", on_by_default=True, applies_to=is_a("Neg")),
            TiRule("replace_sub_with_neg_add", on_by_default=False, applies_to=is_a("Sub")),
        ),
    ),
    Rewrite(
        id="division-as-product",
        description="Replace each Div by a constant with a Mul",
        matches="A Div by a constant of any shape, whose reciprocal float32 can hold.",
        ensures="A Mul by the constant's reciprocal.",
        cures=("operator-too-new", "div-operand"),
        sites=_expanding(Div=_div),
    ),
    Rewrite(
        id="operands-in-pairs",
        description="Combine the inputs of each Sum, Mean, Max or Min two at a time",
        matches="A Sum or a Mean, or another element-wise node of more than two inputs.",
        ensures="A chain of nodes with two inputs: Adds for a Sum, and then a Mul for a Mean.",
        cures=("eltwise-inputs", "operator-too-new", "operator-unsupported"),
        sites=_expanding(**dict.fromkeys(_PAIRWISE_OPS, _in_pairs)),
        ti_rules=(TiRule("replace_mean_with_eltwise", on_by_default=False, applies_to=is_a("Mean")),),
    ),
    Rewrite(
        id="operator-formulas",
        description="Write HardSwish, GELU and normalisations as their formulas",
        matches="A HardSwish, Swish, Gelu, LayerNormalization, RMSNormalization or GroupNormalization node.",
        ensures="The nodes that an export at opset 11 has. TIDL fuses those of GELU and layer norm into one layer "
        "again.",
        cures=("operator-too-new", "operator-unsupported"),
        sites=_operator_formulas,
        ti_rules=(
            TiRule("break_gelu_to_components", on_by_default=True, applies_to=is_a("Gelu")),
            TiRule("expand_layernorm_to_component_ops", on_by_default=False, applies_to=is_a("LayerNormalization")),
        ),
    ),
    Rewrite(
        id="activation-operators",
        description="Write the formulas of HardSwish and Mish as those operators",
        matches="x * HardSigmoid(x), x * Clip(x + 3, 0, 6) / 6, or x * Tanh(Softplus(x)).",
        ensures="One HardSwish or Mish, at an opset that has it.",
        cures=("operator-unsupported",),
        may_be_faster=True,
        sites=_activation_operators,
    ),
    Rewrite(
        id="hard-sigmoid-as-clip",
        description="Replace each HardSigmoid with Mul, Add and Clip",
        matches="Any HardSigmoid.",
        ensures="A Mul, an Add and a Clip, which need no look-up table.",
        cures=("operator-too-new", "lookup-slow"),
        may_be_faster=True,
        sites=_expanding(HardSigmoid=_hard_sigmoid),
    ),
    Rewrite(
        id="corners-by-relu",
        description="Write Max, Min, Abs and PRelu with Relu",
        matches="A Max or Min of two tensors that hold no mask, an Abs, or a PRelu.",
        ensures="Relu, Mul and Add nodes, or a Clip for a Max or Min with a scalar.",
        cures=("operator-too-new", "prelu-slope"),
        sites=_expanding(Max=_max_or_min, Min=_max_or_min, Abs=_abs, PRelu=_prelu),
    ),
    Rewrite(
        id="clip-from-zero",
        description="Shift each Clip so that its range holds 0",
        matches="A Clip whose minimum is above 0, or whose maximum is not.",
        ensures="A Clip with min <= 0 < max, between two Adds.",
        cures=("clip-range",),
        sites=_expanding(Clip=_clip),
        ti_rules=(TiRule("adjust_clip_minval_maxval", on_by_default=True),),
    ),
    Rewrite(
        id="power-as-product",
        description="Replace each square or cube with Mul, and each Reciprocal with Div",
        matches="A Pow by the constant 2 or 3, or a Reciprocal.",
        ensures="One Mul for a square, two for a cube, or a Div for a Reciprocal.",
        cures=("operator-too-new", "operator-unsupported"),
        sites=_expanding(Pow=_pow, Reciprocal=_reciprocal),
    ),
    Rewrite(
        id="length-formula",
        description="Write each ReduceL2 as Mul, ReduceSum and Sqrt",
        matches="A ReduceL2 or a ReduceSumSquare.",
        ensures="A Mul and a ReduceSum, then a Sqrt for ReduceL2.",
        cures=("operator-unsupported",),
        sites=_expanding(ReduceL2=_l2_norm, ReduceSumSquare=_sum_of_squares),
        ti_rules=(TiRule("convert_reducel2_to_mul_reducesum_sqrt", on_by_default=True, applies_to=is_a("ReduceL2")),),
    ),
    Rewrite(
        id="batch-norm-formula",
        description="Write each batch norm whose parameters are computed as its formula",
        matches="A BatchNormalization with a variable scale, shift, mean or variance.",
        ensures="The formula of batch norm, as Add, Mul, Sqrt and Div nodes.",
        cures=("constant-parameters",),
        sites=_expanding(BatchNormalization=_batch_norm),
        tried_after="norm-on-width",
    ),
)
