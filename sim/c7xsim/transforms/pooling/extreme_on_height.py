"""TIDL finds the largest or least value along the height only, and a Reshape makes any axis the height."""

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.axes import HEIGHT, on_height
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("ReduceMax", "ReduceMin")
def _sites(patch: Patch) -> Site | None:
    shape = list(patch.in_shape)
    axes = reduced_axes(patch.operation)
    if not axes or (axes == [len(shape) - 2] and len(shape) <= 4 and patch.operation.attr("keepdims", 1)):
        return None
    result = patch.source
    for first, last in _runs(axes):
        rows = on_height(patch, patch.reshape(result, shape), first, last)
        result = patch.add(patch.node.op, rows, axes=[HEIGHT], keepdims=1)
        for axis in range(first, last + 1):
            shape[axis] = 1
    return patch.site(patch.reshape(result, patch.out_shape))


def _runs(axes: list[int]) -> list[tuple[int, int]]:
    """The first and last of each run of neighbouring axes."""
    firsts = [axis for axis in axes if axis - 1 not in axes]
    lasts = [axis for axis in axes if axis + 1 not in axes]
    return list(zip(firsts, lasts, strict=True))


REWRITE = Rewrite(
    id="extreme-on-height",
    description="Run each ReduceMax or ReduceMin along the height",
    matches="A ReduceMax or ReduceMin along other axes than the height, without keepdims, or above four axes.",
    ensures="One along the height of four axes, with keepdims, between Reshapes.",
    keeps_result=True,
    cures=("reduce-axis", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_reducemax_for_height_axis", on_by_default=True, takes=is_a("ReduceMax")),),
)
