"""The largest value over the channels is the larger of the first half's and the second half's, again and again."""

from c7xsim.base.units import ceil_div
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.arithmetic.corners import extreme_of
from c7xsim.transforms.axes import CHANNELS
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ReduceMax", "ReduceMin")
def _sites(patch: Patch) -> Site | None:
    if len(patch.in_shape) != 4 or reduced_axes(patch.operation) != [CHANNELS]:
        return None
    result = patch.source
    channels = patch.in_shape[CHANNELS]
    while channels > 1:
        half = ceil_div(channels, 2)  # of an odd number, both halves take the middle one
        first = patch.slice(result, CHANNELS, 0, half)
        second = patch.slice(result, CHANNELS, channels - half, channels)
        result = extreme_of(patch, patch.node.op.removeprefix("Reduce"), first, second)
        channels = half
    return patch.site(patch.reshape(result, patch.out_shape))


REWRITE = Rewrite(
    id="channel-extreme-by-halves",
    description="Replace each ReduceMax or ReduceMin over the channels with Slices and Relus",
    matches="A ReduceMax or ReduceMin along the channels of four axes, as in spatial attention.",
    ensures="For each halving of the channels, two Slices, and Mul, Add and Relu. Every release has those.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=False,
    sites=_sites,
)
