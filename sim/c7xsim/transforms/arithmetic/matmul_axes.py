"""A MatMul treats its leading axes alike, so they can be one; and a vector of weights is a matrix of one column."""

from math import prod

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("MatMul")
def _sites(patch: Patch) -> Site | None:
    left, right = patch.node.inputs
    weights = patch.tensor(right)
    leading = patch.in_shape[:-2]
    if weights.constant and len(weights.shape) == 1:
        column = derived((*weights.shape, 1), "float32", np.asarray, weights)
        return patch.site(patch.reshape(patch.add("MatMul", left, column), patch.out_shape))
    if len([side for side in leading if side > 1]) < 2:
        return None
    if weights.shape[:-2] == leading:
        right = patch.reshape(right, (1, prod(leading), *weights.shape[-2:]))
    elif len(weights.shape) != 2:
        return None
    left = patch.reshape(left, (1, prod(leading), *patch.in_shape[-2:]))
    return patch.site(patch.reshape(patch.add("MatMul", left, right), patch.out_shape))


REWRITE = Rewrite(
    id="matmul-axes",
    description="Give each MatMul one leading axis, and weights of two axes",
    matches="A MatMul with several leading axes longer than 1, or with a vector as its weights.",
    ensures="A MatMul of three axes longer than 1 at most, by a matrix, between Reshapes.",
    keeps_result=True,
    cures=("matmul-rank", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule(
            "convert_matmul_with_1d_weight_to_2d_weight_and_reshape",
            on_by_default=True,
            takes=lambda graph, node: len(graph.in_shape(node, 1)) == 1,
        ),
    ),
)
