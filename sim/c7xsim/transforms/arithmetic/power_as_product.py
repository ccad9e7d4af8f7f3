"""A small whole power is a product, and a reciprocal a quotient."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Pow", "Reciprocal")
def _sites(patch: Patch) -> Site | None:
    if patch.node.op == "Reciprocal":
        return patch.site(patch.add("Div", 1, patch.source))
    exponents = patch.operation.numbers("exponent", 1)
    if exponents not in ([2], [3]):
        return None
    square = patch.add("Mul", patch.source, patch.source)
    return patch.site(square if exponents == [2] else patch.add("Mul", square, patch.source))


REWRITE = Rewrite(
    id="power-as-product",
    description="Replace each square or cube with Mul, and each Reciprocal with Div",
    matches="A Pow by the constant 2 or 3, or a Reciprocal.",
    ensures="One Mul or two, or a Div.",
    keeps_result=True,
    cures=("operator-too-new", "operator-unsupported"),
    may_be_faster=False,
    sites=_sites,
)
