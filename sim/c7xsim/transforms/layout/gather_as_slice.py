"""A Gather of constant indices is a Slice for each run of them."""

from c7xsim.transforms.axes import HEIGHT, on_height
from c7xsim.transforms.layout.copying import picked
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Gather")
def _sites(patch: Patch) -> Site | None:
    axis = patch.operation.axis(0)
    indices = [index % patch.in_shape[axis] for index in patch.operation.required_ints("indices", 1)]
    if axis > 0 and len(patch.in_shape) <= 4:
        result = picked(patch, patch.source, axis, indices)
    else:
        result = picked(patch, on_height(patch, patch.source, axis), HEIGHT, indices)
    return patch.site(patch.reshape(result, patch.out_shape))


REWRITE = Rewrite(
    id="gather-as-slice",
    description="Replace each Gather of constant indices with Slices",
    matches="A Gather of one index, or of 16 runs of neighbours at most.",
    ensures="Slices, a Concat if there are several, and a Reshape.",
    keeps_result=True,
    cures=("gather-rows", "operator-too-new"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule(
            "convert_gather_with_single_index_to_slice",
            on_by_default=True,
            takes=lambda graph, node: graph.in_shape(node, 1) == (),
        ),
    ),
)
