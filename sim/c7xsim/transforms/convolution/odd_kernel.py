"""A row and a column of zeros make an even kernel odd."""

from c7xsim.transforms.convolutions import LARGEST_LISTED_KERNEL, Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    convolution = Convolution.of(patch.graph, patch.node)
    odd = tuple(side | 1 for side in convolution.kernel)
    stride = max(convolution.strides)
    if odd == convolution.kernel or stride > 2 or (stride == 2 and max(odd) > LARGEST_LISTED_KERNEL):
        return None
    return patch.site(convolution.grown_to(odd).add_to(patch, patch.source))


REWRITE = Rewrite(
    id="odd-kernel",
    description="Pad even convolution kernels with zeros to the next odd size",
    matches="A convolution with an even kernel side, at stride 1, or up to 6x6 at stride 2.",
    ensures="Odd kernel sides.",
    keeps_result=True,
    cures=("conv-even-kernel", "conv-patch", "conv-kernel"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_conv_even_filter_to_odd", on_by_default=False),),
)
