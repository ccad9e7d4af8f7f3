"""A Resize that shrinks by a whole factor often takes the first pixel of each block, or the mean of 2x2."""

import numpy as np

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site
from c7xsim.transforms.subsampling import subsampled


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    samplings = samplings_of(patch.graph, patch.node)
    steps = tuple(round(1 / sampling.scale) for sampling in samplings)
    if min(steps) < 1 or max(steps) == 1:
        return None
    offsets = set()
    for sampling, step in zip(samplings, steps, strict=True):
        offsets.update((sampling.positions() - step * np.arange(sampling.after)).tolist())
    if offsets == {0}:
        return patch.site(subsampled(patch, patch.source, steps))
    if offsets == {0.5} and steps == (2, 2):
        return patch.site(patch.add("AveragePool", patch.source, kernel_shape=[2, 2], strides=[2, 2]))
    return None


REWRITE = Rewrite(
    id="resize-as-pool",
    description="Replace each Resize that shrinks by a whole factor with a pool",
    matches="A Resize that takes the first pixel of each block, or that halves the plane linearly.",
    ensures="Strided 1x1 MaxPools, or a 2x2 AveragePool.",
    keeps_result=True,
    cures=("resize-scale", "resize-sampling"),
    may_be_faster=False,
    sites=_sites,
)
