"""Enlarging a plane of one pixel, as after a pooling pyramid's global pool, is broadcasting it."""

from c7xsim.transforms.convolutions import filled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    rows, columns = samplings_of(patch.graph, patch.node)
    if (rows.before, columns.before) != (1, 1) or patch.out_shape == patch.in_shape:
        return None
    return patch.site(patch.add("Add", patch.source, filled(patch.out_shape, 0)))


REWRITE = Rewrite(
    id="resize-of-a-pixel",
    description="Replace each Resize of a single pixel with an Add to zeros",
    matches="A Resize of planes of 1x1.",
    ensures="An Add that broadcasts one value for each channel, which every release takes.",
    keeps_result=True,
    cures=("resize-scale", "resize-unequal", "resize-sampling"),
    may_be_faster=False,
    sites=_sites,
)
