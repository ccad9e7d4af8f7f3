"""An element-wise layer takes two inputs."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_OF_A_PAIR = {"Sum": "Add", "Mean": "Add", "Add": "Add", "Mul": "Mul", "Max": "Max", "Min": "Min"}


@at_each(*_OF_A_PAIR)
def _sites(patch: Patch) -> Site | None:
    node = patch.node
    op = _OF_A_PAIR[node.op]
    if op == node.op and len(node.inputs) == 2:
        return None
    result = patch.source
    for operand in node.inputs[1:]:
        result = patch.add(op, result, operand)
    if node.op == "Mean":
        result = patch.add("Mul", result, 1 / len(node.inputs))
    return patch.site(result)


REWRITE = Rewrite(
    id="operands-in-pairs",
    description="Combine the inputs of each Sum, Mean, Max or Min two at a time",
    matches="A Sum or a Mean, or another element-wise node of more than two inputs.",
    ensures="A chain of nodes with two inputs: Adds for a Sum, and then a Mul for a Mean.",
    keeps_result=True,
    cures=("eltwise-inputs", "operator-too-new", "operator-unsupported"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("replace_mean_with_eltwise", on_by_default=False, takes=is_a("Mean")),),
)
