"""Repeating a tensor is joining it to itself."""

from c7xsim.transforms.layout.copying import tiled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("Expand", "Tile")
def _sites(patch: Patch) -> Site | None:
    return patch.site(tiled(patch, patch.source, patch.out_shape))


REWRITE = Rewrite(
    id="expand-as-concat",
    description="Replace each Expand or Tile with Concats",
    matches="An Expand or a Tile.",
    ensures="Concats of two inputs, which double the tensor until it is whole.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_expand_to_reshape_and_concat", on_by_default=False, takes=is_a("Expand")),),
)
