"""Reshape came to TIDL before the operators that only add, drop or merge axes."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("Squeeze", "Unsqueeze", "Flatten")
def _sites(patch: Patch) -> Site | None:
    return patch.site(patch.reshape(patch.source, patch.out_shape))


REWRITE = Rewrite(
    id="squeeze-as-reshape",
    description="Replace each Squeeze, Unsqueeze or Flatten with a Reshape",
    matches="Any of the three.",
    ensures="A Reshape to a constant shape.",
    keeps_result=True,
    cures=("operator-too-new", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_unsqueeze_to_reshape", on_by_default=False, takes=is_a("Unsqueeze")),),
)
