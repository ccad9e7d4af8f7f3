"""Keras exports a layer normalisation as a batch norm whose mean and variance are computed from its input."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_DEFAULT_EPSILON = 1e-5


@at_each("BatchNormalization")
def _sites(patch: Patch) -> Site | None:
    if len(patch.graph.variable_inputs(patch.node)) < 2 or patch.operation.attr("training_mode"):
        return None
    for_each_channel = (1, patch.in_shape[1]) + (1,) * (len(patch.in_shape) - 2)
    scale, shift, mean, variance = (patch.reshape(name, for_each_channel) for name in patch.node.inputs[1:])
    deviation = patch.add("Sqrt", patch.add("Add", variance, patch.operation.attr("epsilon", _DEFAULT_EPSILON)))
    normalised = patch.add("Div", patch.add("Add", patch.source, patch.add("Mul", mean, -1)), deviation)
    return patch.site(patch.add("Add", patch.add("Mul", normalised, scale), shift))


REWRITE = Rewrite(
    id="batch-norm-formula",
    description="Write each batch norm whose parameters are computed as its formula",
    matches="A BatchNormalization with a variable scale, shift, mean or variance.",
    ensures="Add, Mul, Sqrt and Div.",
    keeps_result=True,
    cures=("constant-parameters",),
    may_be_faster=False,
    sites=_sites,
)
