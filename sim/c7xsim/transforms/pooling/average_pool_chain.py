"""The mean of a window is the mean of its 2x2 blocks' means."""

from msgspec.structs import replace

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import floored_window, is_listed
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("AveragePool")
def _sites(patch: Patch) -> Site | None:
    window = floored_window(patch)
    if any(window.pads) or max(window.dilations) > 1:
        return None
    result = patch.source
    while not is_listed(window) and all(side % 2 == 0 for side in window.kernel + window.strides):
        result = patch.add("AveragePool", result, kernel_shape=[2, 2], strides=[2, 2])
        kernel = tuple(side // 2 for side in window.kernel)
        window = replace(window, kernel=kernel, strides=tuple(stride // 2 for stride in window.strides))
    if result == patch.source:
        return None
    return patch.site(patch.add("AveragePool", result, kernel_shape=list(window.kernel), strides=list(window.strides)))


REWRITE = Rewrite(
    id="average-pool-chain",
    description="Replace each large strided AveragePool with 2x2 pools and a smaller one",
    matches="An unpadded AveragePool above 2x2 whose kernel and strides are all even.",
    ensures="2x2 pools at stride 2, then one pool that is listed or has an odd side or stride.",
    keeps_result=True,
    cures=("pool-kernel", "pool-shape"),
    may_be_faster=False,
    sites=_sites,
)
