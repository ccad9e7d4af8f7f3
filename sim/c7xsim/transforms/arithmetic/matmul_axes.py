"""A MatMul treats its leading axes alike, so they can be one; and a vector of weights is a matrix of one column."""

from math import prod

import numpy as np

from c7xsim.graph.ir import Tensor, real_rank
from c7xsim.graph.weights import derived
from c7xsim.transforms.layout.copying import tiled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("MatMul")
def _sites(patch: Patch) -> Site | None:
    left, right = patch.node.inputs
    weights = patch.tensor(right)
    leading = patch.out_shape[:-2]
    if weights.constant and len(weights.shape) == 1:
        column = derived((*weights.shape, 1), "float32", np.asarray, weights)
        return patch.site(patch.reshape(patch.add("MatMul", left, column), patch.out_shape))
    if min(len(patch.in_shape), len(weights.shape)) < 2:
        return None
    variables = patch.graph.variable_inputs(patch.node)
    broadcasts = any(prod(patch.shape(name)[:-2]) < prod(leading) for name in variables)
    if real_rank(leading) < 2 and not broadcasts:
        return None
    product = patch.add("MatMul", _with_one_leading_axis(patch, left), _with_one_leading_axis(patch, right))
    return patch.site(patch.reshape(product, patch.out_shape))


def _with_one_leading_axis(patch: Patch, name: str) -> str | Tensor:
    operand = patch.tensor(name)
    whole = patch.out_shape[:-2] + operand.shape[-2:]
    merged = (1, prod(whole[:-2]), *whole[-2:])
    if not operand.constant:
        return patch.reshape(tiled(patch, name, whole), merged)
    return name if len(operand.shape) == 2 else derived(merged, "float32", np.broadcast_to, operand, shape=whole)


REWRITE = Rewrite(
    id="matmul-axes",
    description="Give each MatMul one leading axis, and weights of two axes",
    matches="A MatMul with several leading axes longer than 1, a variable that it broadcasts, or a vector as weights.",
    ensures="A MatMul of three axes longer than 1 at most, by a matrix, between Reshapes.",
    keeps_result=True,
    cures=("matmul-rank", "matmul-broadcast", "tensor-rank"),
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
