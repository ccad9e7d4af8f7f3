"""Dividing by a constant is multiplying by its reciprocal."""

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Div")
def _sites(patch: Patch) -> Site | None:
    divisor = patch.operation.tensor(1)
    if not divisor.constant or (divisor.value is not None and not divisor.value.all()):
        return None
    return patch.site(patch.add("Mul", patch.source, derived(divisor.shape, "float32", np.reciprocal, divisor)))


REWRITE = Rewrite(
    id="division-as-product",
    description="Replace each Div by a constant with a Mul",
    matches="A Div by a constant of any shape.",
    ensures="A Mul by its reciprocal.",
    keeps_result=True,
    cures=("operator-too-new", "div-operand"),
    may_be_faster=False,
    sites=_sites,
)
