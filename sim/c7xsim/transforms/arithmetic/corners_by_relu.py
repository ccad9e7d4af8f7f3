"""A function made of two straight lines is one line, plus a ReLU for the corner."""

from c7xsim.transforms.arithmetic.corners import extreme_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Max", "Min", "Abs", "PRelu")
def _sites(patch: Patch) -> Site | None:
    op = patch.node.op
    x = patch.source
    if op in ("Abs", "PRelu"):
        below_zero = patch.add("Relu", patch.add("Mul", x, -1))
        if op == "PRelu":
            below_zero = patch.add("Mul", patch.add("Mul", below_zero, -1), patch.node.inputs[1])
        return patch.site(patch.add("Add", patch.add("Relu", x), below_zero))

    x, other = sorted(patch.node.inputs, key=lambda name: patch.tensor(name).constant)
    bound = patch.tensor(other).value
    if bound is not None and bound.size == 1:
        return patch.site(patch.add("Clip", x, **{"min" if op == "Max" else "max": bound.item()}))
    return patch.site(extreme_of(patch, op, x, other))


REWRITE = Rewrite(
    id="corners-by-relu",
    description="Write Max, Min, Abs and PRelu with Relu",
    matches="A Max or Min of two tensors, an Abs, or a PRelu.",
    ensures="Relu, Mul and Add; or a Clip, where Max or Min is with a scalar.",
    keeps_result=True,
    cures=("operator-too-new", "prelu-slope"),
    may_be_faster=False,
    sites=_sites,
)
