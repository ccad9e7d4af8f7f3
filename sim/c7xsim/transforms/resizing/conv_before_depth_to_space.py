"""TIDL's DepthToSpace is optimised only as part of a 1x1 convolution."""

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution, is_convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("DepthToSpace")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    before = graph.producers.get(patch.source)
    if before and is_convolution(graph, before) and Convolution.of(graph, before).kernel == (1, 1):
        return None
    channels = patch.in_shape[1]
    identity = Convolution(derived((channels, channels, 1, 1), "float32", np.identity, n=channels))
    return patch.site(patch.repeat(patch.node, identity.add_to(patch, patch.source)))


REWRITE = Rewrite(
    id="conv-before-depth-to-space",
    description="Put a 1x1 identity convolution before each DepthToSpace",
    matches="A DepthToSpace that does not follow a 1x1 convolution.",
    ensures="One that does.",
    keeps_result=True,
    cures=("depth-to-space-slow",),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(TiRule("insert_1x1_conv_before_depthtospace", on_by_default=False),),
)
