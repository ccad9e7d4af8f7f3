"""HardSigmoid is a straight line, clipped: a scale, a shift and a clamp, all of which a convolution can take in."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("HardSigmoid")
def _sites(patch: Patch) -> Site | None:
    scaled = patch.add("Mul", patch.source, patch.operation.attr("alpha", 0.2))
    shifted = patch.add("Add", scaled, patch.operation.attr("beta", 0.5))
    return patch.site(patch.add("Clip", shifted, min=0.0, max=1.0))


REWRITE = Rewrite(
    id="hard-sigmoid-as-clip",
    description="Replace each HardSigmoid with Mul, Add and Clip",
    matches="Any HardSigmoid.",
    ensures="No look-up table.",
    keeps_result=True,
    cures=("operator-too-new", "lookup-slow"),
    may_be_faster=True,
    sites=_sites,
)
