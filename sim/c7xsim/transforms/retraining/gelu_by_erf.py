"""GELU by tanh approximates GELU by Erf, and only the second is one layer in TIDL."""

from math import isclose, sqrt

from c7xsim.graph.ir import Graph
from c7xsim.transforms.activations import Activation
from c7xsim.transforms.formulas import formula_ending_at
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule

_CUBIC_TERM = 0.044715  # which no other activation has


@at_each("Gelu", "Mul")
def _sites(patch: Patch) -> Site | None:
    x = patch.source
    if patch.operation.attr("approximate") != "tanh":
        formula = formula_ending_at(patch.graph, patch.node)
        if formula is None or not _has_cubic_term(patch.graph, formula):
            return None
        patch.cover(*formula.nodes)
        x = formula.source
    gate = patch.add("Add", patch.add("Erf", patch.add("Div", x, sqrt(2))), 1)
    return patch.site(patch.add("Mul", patch.add("Mul", x, gate), 0.5))


def _has_cubic_term(graph: Graph, formula: Activation) -> bool:
    for node in formula.nodes:
        for operand in graph.operands(node):
            if operand and operand.value is not None and isclose(operand.value.item(), _CUBIC_TERM, rel_tol=1e-4):
                return True
    return False


REWRITE = Rewrite(
    id="gelu-by-erf",
    description="Replace GELU by tanh with GELU by Erf",
    matches="A Gelu node that approximates by tanh, or its formula.",
    ensures="The formula that TIDL makes one layer of. Each value moves by less than 0.001.",
    keeps_result=False,
    cures=("operator-too-new", "operator-unsupported"),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(TiRule("convert_tanhgelu_to_erfgelu", on_by_default=True),),
)
