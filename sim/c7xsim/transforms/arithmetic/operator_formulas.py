"""Several operators reached TIDL as their formula, in the way that older opsets write them, before they did by name."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.opsets import OLDEST_TARGET
from c7xsim.writers.spelling import InexpressibleError, Spelling


@at_each("HardSwish", "Swish", "Gelu", "LayerNormalization", "RMSNormalization", "GroupNormalization")
def _sites(patch: Patch) -> Site | None:
    node = patch.node
    formula = Spelling(node, patch.graph, OLDEST_TARGET, patch.context.model.opset, sized=True)
    try:
        EXPANSIONS[node.op](formula)
    except InexpressibleError:
        return None
    return Site(node.name, node.sources, frozenset([node.name]), tuple(formula.nodes), formula.constants)


REWRITE = Rewrite(
    id="operator-formulas",
    description="Write HardSwish, GELU and normalisations as their formulas",
    matches="A HardSwish, Swish, Gelu, LayerNormalization, RMSNormalization or GroupNormalization node.",
    ensures="The nodes that an export at opset 11 has. TIDL makes one layer again of GELU's and layer norm's.",
    keeps_result=True,
    cures=("operator-too-new", "operator-unsupported"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("break_gelu_to_components", on_by_default=True, takes=is_a("Gelu")),
        TiRule("expand_layernorm_to_component_ops", on_by_default=False, takes=is_a("LayerNormalization")),
    ),
)
