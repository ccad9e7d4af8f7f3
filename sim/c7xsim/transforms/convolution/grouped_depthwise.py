"""TI's tables limit the kernels of depthwise convolutions, and state no such limit for other groups."""

from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    convolution = Convolution.of(patch.graph, patch.node)
    if not convolution.is_depthwise:
        return None
    return patch.site(convolution.in_least_groups().add_to(patch, patch.source))


REWRITE = Rewrite(
    id="grouped-depthwise",
    description="Write depthwise convolutions with unlisted kernels as grouped ones",
    matches="Any depthwise convolution. It is the cure for those above 7x7.",
    ensures="Groups of two channels, or of the fewest that divide them all, with zeros between the channels.",
    keeps_result=True,
    cures=("depthwise-kernel",),
    may_be_faster=False,
    sites=_sites,
)
