"""The mean of a plane is its product with a column of 1 / pixels."""

from c7xsim.transforms.convolutions import filled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.global_pools import GLOBAL_MEANS, averages_large_planes
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each(*GLOBAL_MEANS)
def _sites(patch: Patch) -> Site | None:
    if not averages_large_planes(patch.operation):
        return None
    batch, channels, height, width = patch.in_shape
    pixels = height * width
    rows = patch.reshape(patch.source, (batch, channels, pixels))
    means = patch.add("MatMul", rows, filled((pixels, 1), 1 / pixels))
    return patch.site(patch.reshape(means, patch.out_shape))


REWRITE = Rewrite(
    id="global-pool-as-matmul",
    description="Replace each large global pool with a MatMul",
    matches="The mean of planes above 1024 pixels, as a GlobalAveragePool, a ReduceMean or an AveragePool.",
    ensures="One MatMul by a constant column, between Reshapes.",
    keeps_result=True,
    cures=("global-pool-plane",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("convert_large_global_avg_pooling_to_matmul", on_by_default=True, takes=is_a("GlobalAveragePool")),
    ),
)
