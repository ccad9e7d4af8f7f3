"""Padding with a value is padding with zeros, while everything is lowered by that value."""

from c7xsim.graph.shapes.layout import padding
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_LARGEST_VALUE = 256  # beyond a pixel's range it is a mask, and adding it would round the data away


@at_each("Pad")
def _sites(patch: Patch) -> Site | None:
    (value,) = patch.operation.numbers("value", 2) or [0]
    if patch.operation.attr("mode", "constant") != "constant" or not 0 < abs(value) <= _LARGEST_VALUE:
        return None
    befores, afters = zip(*padding(patch.operation), strict=True)
    padded = patch.add("Pad", patch.add("Add", patch.source, -value), pads=[*befores, *afters])
    return patch.site(patch.add("Add", padded, value))


REWRITE = Rewrite(
    id="pad-with-zeros",
    description="Pad with zeros, between two Adds",
    matches=f"A Pad with a constant other than 0, up to {_LARGEST_VALUE} in size.",
    ensures="A Pad with zeros.",
    keeps_result=True,
    cures=("pad-value",),
    may_be_faster=False,
    sites=_sites,
)
