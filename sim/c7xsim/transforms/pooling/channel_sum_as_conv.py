"""A mean or a sum over the channels is a 1x1 convolution with one output."""

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.convolutions import Convolution, filled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ReduceMean", "ReduceSum")
def _sites(patch: Patch) -> Site | None:
    if len(patch.in_shape) != 4 or reduced_axes(patch.operation) != [1]:
        return None
    channels = patch.in_shape[1]
    weight = 1 / channels if patch.node.op == "ReduceMean" else 1
    total = Convolution(filled((1, channels, 1, 1), weight)).add_to(patch, patch.source)
    return patch.site(patch.reshape(total, patch.out_shape))


REWRITE = Rewrite(
    id="channel-sum-as-conv",
    description="Replace each mean or sum over the channels with a 1x1 convolution",
    matches="A ReduceMean or ReduceSum along the channels of four axes, as in spatial attention.",
    ensures="A 1x1 convolution with fixed weights.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=True,
    sites=_sites,
)
