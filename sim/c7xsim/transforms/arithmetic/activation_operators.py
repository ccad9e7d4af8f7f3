"""As one operator, HardSwish and Mish are one look-up table. Their formulas are several layers, or are refused."""

from math import isclose

from c7xsim.graph.ir import Graph
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.activations import Activation
from c7xsim.transforms.formulas import formula_ending_at
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_FIRST_OPSET = {"HardSwish": 14, "Mish": 18}


@at_each("Mul", "Div")
def _sites(patch: Patch) -> Site | None:
    formula = formula_ending_at(patch.graph, patch.node)
    op = _operator_of(patch.graph, formula) if formula else None
    if formula is None or op is None:
        return None
    patch.cover(*formula.nodes)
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
    """Of x * Clip(x + shift) * scale, in whichever order it multiplies."""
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


REWRITE = Rewrite(
    id="activation-operators",
    description="Write the formulas of HardSwish and Mish as those operators",
    matches="x * HardSigmoid(x), x * Clip(x + 3, 0, 6) / 6, or x * Tanh(Softplus(x)).",
    ensures="One HardSwish or Mish, at an opset that has it.",
    keeps_result=True,
    cures=("operator-unsupported",),
    may_be_faster=True,
    sites=_sites,
)
