"""A Reshape makes any axis the height without moving data, and later releases run Softmax there."""

from c7xsim.transforms.arithmetic.softmaxes import OPSET_WITH_ONE_AXIS, softmax_axes
from c7xsim.transforms.axes import HEIGHT, on_height
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Softmax")
def _sites(patch: Patch) -> Site | None:
    axis = softmax_axes(patch.operation)[-1]
    if axis >= len(patch.in_shape) - 2:
        return None
    result = patch.add("Softmax", on_height(patch, patch.source, axis), axis=HEIGHT)
    return patch.site(patch.reshape(result, patch.out_shape), OPSET_WITH_ONE_AXIS)


REWRITE = Rewrite(
    id="softmax-on-height",
    description="Run each Softmax along the height, between Reshapes",
    matches="A Softmax along the channels or an outer axis.",
    ensures="One along the height of four axes. No data moves.",
    keeps_result=True,
    cures=("softmax-axis",),
    may_be_faster=False,
    sites=_sites,
)
