"""A Clip's range can be moved to hold 0, by shifting the values before it and back after it."""

from math import inf

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Clip")
def _sites(patch: Patch) -> Site | None:
    (low,) = patch.operation.numbers("min", 1) or [-inf]
    (high,) = patch.operation.numbers("max", 2) or [inf]
    if low <= 0 < high or low >= high:
        return None
    shift = low if low > 0 else max(low, high - 1)
    bounds = {name: bound - shift for name, bound in (("min", low), ("max", high)) if abs(bound) < inf}
    clipped = patch.add("Clip", patch.add("Add", patch.source, -shift), **bounds)
    return patch.site(patch.add("Add", clipped, shift))


REWRITE = Rewrite(
    id="clip-from-zero",
    description="Shift each Clip so that its range holds 0",
    matches="A Clip whose minimum is above 0, or whose maximum is not.",
    ensures="A Clip with min <= 0 < max, between two Adds.",
    keeps_result=True,
    cures=("clip-range",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("adjust_clip_minval_maxval", on_by_default=True),),
)
