"""A MaxPool's indices, and the order that they are counted in, do not matter if nothing reads them."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("MaxPool")
def _sites(patch: Patch) -> Site | None:
    if not any(patch.node.outputs[1:]) and not patch.operation.attr("storage_order"):
        return None
    return patch.site(patch.repeat(patch.node, storage_order=0))


REWRITE = Rewrite(
    id="pool-without-indices",
    description="Drop the indices of each MaxPool where nothing reads them",
    matches="A MaxPool with an unread second output, or with storage_order 1.",
    ensures="A MaxPool with one output and storage_order 0.",
    keeps_result=True,
    cures=("pool-indices", "pool-options"),
    may_be_faster=False,
    sites=_sites,
)
