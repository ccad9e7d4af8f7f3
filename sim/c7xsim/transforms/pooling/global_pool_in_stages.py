"""The mean of a plane is the mean of its 2x2 blocks' means."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.global_pools import GLOBAL_MEANS, averages_large_planes, plane_means
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each(*GLOBAL_MEANS)
def _sites(patch: Patch) -> Site | None:
    if not averages_large_planes(patch.operation):
        return None
    return patch.site(patch.reshape(plane_means(patch, patch.source), patch.out_shape))


REWRITE = Rewrite(
    id="global-pool-in-stages",
    description="Put 2x2 average pools before each large global pool",
    matches="The mean of planes above 1024 pixels, as a GlobalAveragePool, a ReduceMean or an AveragePool.",
    ensures="A global pool of 1024 pixels at most. Odd sides are padded with zeros, and a Mul makes up for them.",
    keeps_result=True,
    cures=("global-pool-plane",),
    may_be_faster=False,
    sites=_sites,
)
