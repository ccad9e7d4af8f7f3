"""An export at a fixed size can leave a mask that is the same everywhere."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Where")
def _sites(patch: Patch) -> Site | None:
    condition = patch.operation.tensor()
    if not condition.has_values:
        return None
    mask = condition.load()
    if mask.any() and not mask.all():
        return None
    chosen = patch.node.inputs[1 if mask.all() else 2]
    return None if patch.tensor(chosen).constant else patch.site(chosen)


REWRITE = Rewrite(
    id="fixed-where",
    description="Remove each Where that always chooses the same input",
    matches="A Where whose condition is a constant that is true throughout, or false throughout.",
    ensures="Its readers read the chosen input.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(TiRule("remove_where_layer", on_by_default=True),),
)
