"""A Slice of several axes is a Slice of each in turn."""

from c7xsim.graph.shapes.layout import slices
from c7xsim.transforms.layout.slices import cuts_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Slice")
def _sites(patch: Patch) -> Site | None:
    axes = list(cuts_of(patch))
    if len(axes) < 2:
        return None
    result = patch.source
    for axis in axes:
        part = slices(patch.operation)[axis]
        steps = {} if part.step == 1 else {"steps": [part.step]}
        result = patch.add("Slice", result, starts=[part.start], ends=[part.stop], axes=[axis], **steps)
    return patch.site(result)


REWRITE = Rewrite(
    id="slice-by-axis",
    description="Use one Slice for each axis",
    matches="A Slice that cuts more than one axis.",
    ensures="Slices of one axis each.",
    keeps_result=True,
    cures=("slice-axis",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("expand_slice_across_multiple_axis", on_by_default=True),),
)
