"""A 1x1 convolution mixes channels and an average pool mixes pixels, so the pool can shrink the plane first."""

from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import floored_window
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("AveragePool", "GlobalAveragePool")
def _sites(patch: Patch) -> Site | None:
    before = patch.graph.producers.get(patch.source)
    if before is None or not patch.graph.only_consumer(patch.source) or patch.out_shape == patch.in_shape:
        return None
    convolution = Convolution.of(patch.graph, before)
    counts_padding = patch.operation.attr("count_include_pad") and any(floored_window(patch).pads)
    if not convolution.is_pointwise or counts_padding:  # padding that counts would dilute the bias
        return None
    patch.cover(before)
    return patch.site(convolution.add_to(patch, patch.repeat(patch.node, before.inputs[0])))


REWRITE = Rewrite(
    id="pool-before-conv",
    description="Move each average pool ahead of the 1x1 convolution that feeds it",
    matches="A 1x1 convolution followed at once by an average pool that shrinks the plane, as in DenseNet.",
    ensures="The convolution runs on the small plane.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
)
