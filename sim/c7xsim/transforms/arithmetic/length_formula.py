"""No release lists ReduceL2, which PyTorch's `normalize` exports, but later ones have its parts."""

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("ReduceL2", "ReduceSumSquare")
def _sites(patch: Patch) -> Site | None:
    axes = reduced_axes(patch.operation)
    if not axes:
        return None
    squares = patch.add("Mul", patch.source, patch.source)
    total = patch.add("ReduceSum", squares, axes=axes, keepdims=patch.operation.attr("keepdims", 1))
    return patch.site(patch.add("Sqrt", total) if patch.node.op == "ReduceL2" else total)


REWRITE = Rewrite(
    id="length-formula",
    description="Write each ReduceL2 as Mul, ReduceSum and Sqrt",
    matches="A ReduceL2 or a ReduceSumSquare.",
    ensures="Those operators.",
    keeps_result=True,
    cures=("operator-unsupported",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_reducel2_to_mul_reducesum_sqrt", on_by_default=True, takes=is_a("ReduceL2")),),
)
