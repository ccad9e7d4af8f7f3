"""Every release that has TopK runs it along the height, and a Reshape makes any axis the height."""

from c7xsim.transforms.axes import HEIGHT, on_height
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("TopK")
def _sites(patch: Patch) -> Site | None:
    axis = patch.operation.axis(-1)
    if axis == len(patch.in_shape) - 2:
        return None
    (count,) = patch.operation.required_ints("k", 1)
    attrs = {**patch.node.attrs, "axis": HEIGHT, "k": [count]}
    found = patch.add_several("TopK", on_height(patch, patch.source, axis), 2, **attrs)
    results = {}
    for old, new in zip(patch.node.outputs, found, strict=True):
        results[old] = patch.reshape(new, patch.out_shape)
    return patch.site_of(results)


REWRITE = Rewrite(
    id="top-k-on-height",
    description="Run each TopK along the height, between Reshapes",
    matches="A TopK with a constant K, along another axis.",
    ensures="One along the height of four axes. No data moves.",
    keeps_result=True,
    cures=("topk-axis",),
    may_be_faster=False,
    sites=_sites,
)
