"""A mean or a sum along any axes is a global average pool, once those axes are the plane."""

from math import isqrt, prod

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.axes import transposed_in_steps
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.global_pools import plane_means
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ReduceMean", "ReduceSum")
def _sites(patch: Patch) -> Site | None:
    shape = patch.in_shape
    axes = reduced_axes(patch.operation)
    is_planar = len(shape) == 4 and axes == [2, 3]
    if not axes or (is_planar and patch.node.op == "ReduceMean"):  # TIDL pools that by itself
        return None
    count = prod(shape[axis] for axis in axes)
    planes = patch.source
    if not is_planar:
        others = [axis for axis in range(len(shape)) if axis not in axes]
        height = max(side for side in range(1, isqrt(count) + 1) if count % side == 0)
        planar = (1, prod(shape) // count, height, count // height)
        planes = transposed_in_steps(patch, patch.source, shape, others + axes, planar)
    factor = count if patch.node.op == "ReduceSum" else 1
    return patch.site(patch.reshape(plane_means(patch, planes, factor), patch.out_shape))


REWRITE = Rewrite(
    id="reduction-as-pool",
    description="Replace each ReduceMean or ReduceSum with a global average pool",
    matches="A ReduceMean or ReduceSum along any axes, but for the mean of planes.",
    ensures="A global pool of 1024 pixels at most, between Reshapes. Axes other than the last ones are transposed.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=False,
    sites=_sites,
)
