"""The largest value of a plane is what is left when 2x2 max pools have halved it to one pixel."""

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.windows import window_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import is_listed
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("GlobalMaxPool", "ReduceMax", "MaxPool")
def _sites(patch: Patch) -> Site | None:
    if len(patch.in_shape) != 4 or not _spans_the_plane(patch):
        return None
    result = patch.source
    while patch.shape(result)[2:] != (1, 1):
        height, width = patch.shape(result)[2:]
        result = patch.add("MaxPool", result, kernel_shape=[2, 2], strides=[2, 2], pads=[0, 0, height % 2, width % 2])
    return patch.site(patch.reshape(result, patch.out_shape))


def _spans_the_plane(patch: Patch) -> bool:
    if patch.node.op == "ReduceMax":
        return reduced_axes(patch.operation) == [2, 3]
    if patch.node.op == "MaxPool":
        window = window_of(patch.operation)
        return window.kernel == patch.in_shape[2:] and not any(window.pads) and not is_listed(window)
    return True


REWRITE = Rewrite(
    id="global-max-pool",
    description="Replace each global max pool with chained 2x2 pools",
    matches="The largest value of each plane, as a GlobalMaxPool, a ReduceMax or a MaxPool.",
    ensures="2x2 MaxPools at stride 2.",
    keeps_result=True,
    cures=("operator-unsupported", "operator-too-new", "reduce-axis", "pool-kernel"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_global_pooling_to_reduce_ops", on_by_default=True, takes=is_a("MaxPool")),),
)
