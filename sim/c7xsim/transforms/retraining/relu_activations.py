"""ReLU costs nothing after a convolution, where any other activation is a layer of its own."""

from c7xsim.transforms.formulas import formula_ending_at
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_SINGLE = ("HardSwish", "Mish", "Swish", "LeakyRelu", "PRelu", "Elu", "Selu", "Celu", "Gelu")


@at_each("Mul", "Div", *_SINGLE)
def _sites(patch: Patch) -> Site | None:
    if patch.node.op in _SINGLE:
        return patch.site(patch.add("Relu", patch.source))
    formula = formula_ending_at(patch.graph, patch.node)
    if formula is None:
        return None
    patch.cover(*formula.nodes)
    return patch.site(patch.add("Relu", formula.source))


REWRITE = Rewrite(
    id="relu-activations",
    description="Replace SiLU and other gated or leaky activations with ReLU",
    matches="SiLU, HardSwish, Mish, GELU, ELU, SELU, LeakyRelu and PRelu, as one node or as their formula.",
    ensures="A Relu, which TIDL merges into the layer before it.",
    keeps_result=False,
    cures=("lookup-slow", "lookup-refused", "field-sigmoid-hang", "field-silu-init", "operator-too-new"),
    may_be_faster=True,
    sites=_sites,
)
