"""Zeros around a depthwise kernel bring it to a size that TIDL lists."""

from c7xsim.transforms.convolutions import LARGEST_LISTED_KERNEL, Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    convolution = Convolution.of(patch.graph, patch.node)
    if not convolution.is_depthwise or max(convolution.kernel) > LARGEST_LISTED_KERNEL:
        return None
    square = convolution.squared()
    if square.kernel == convolution.kernel:
        return None
    return patch.site(square.add_to(patch, patch.source))


REWRITE = Rewrite(
    id="square-depthwise",
    description="Pad depthwise kernels with zeros to 3x3, 5x5 or 7x7",
    matches="A depthwise convolution up to 7x7 whose kernel is 1x1, even or not square.",
    ensures="A kernel of 3x3, 5x5 or 7x7.",
    keeps_result=True,
    cures=("depthwise-kernel",),
    may_be_faster=False,
    sites=_sites,
)
