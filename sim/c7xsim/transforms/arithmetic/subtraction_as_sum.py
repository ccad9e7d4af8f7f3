"""Add and Mul are in every release, where Sub and Neg came late and with limits."""

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("Sub", "Neg")
def _sites(patch: Patch) -> Site | None:
    if patch.node.op == "Neg":
        return patch.site(patch.add("Mul", patch.source, -1))
    subtrahend = patch.operation.tensor(1)
    if subtrahend.constant:
        return patch.site(patch.add("Add", patch.source, derived(subtrahend.shape, "float32", np.negative, subtrahend)))
    return patch.site(patch.add("Add", patch.add("Mul", patch.node.inputs[1], -1), patch.source))


REWRITE = Rewrite(
    id="subtraction-as-sum",
    description="Replace each Sub or Neg with Add and Mul",
    matches="A Sub of a constant or a variable, or a Neg.",
    ensures="An Add of the negated constant, or a Mul by -1 and an Add.",
    keeps_result=True,
    cures=("operator-too-new", "sub-operand"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("convert_neg_to_mul", on_by_default=True, takes=is_a("Neg")),
        TiRule("replace_sub_with_neg_add", on_by_default=False, takes=is_a("Sub")),
    ),
)
