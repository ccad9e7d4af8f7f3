"""A constant matrix times a variable mixes its rows, as a 1x1 convolution mixes channels."""

from math import prod

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("MatMul")
def _sites(patch: Patch) -> Site | None:
    matrix = patch.operation.tensor(0)
    source = patch.node.inputs[1]
    if not matrix.constant or len(matrix.shape) < 2 or prod(matrix.shape[:-2]) > 1 or len(patch.shape(source)) < 2:
        return None
    *stack, rows, columns = patch.shape(source)
    weights = derived((*matrix.shape[-2:], 1, 1), "float32", np.asarray, matrix)
    pixels = patch.reshape(source, (prod(stack), rows, 1, columns))
    return patch.site(patch.reshape(Convolution(weights, None).add_to(patch, pixels), patch.out_shape))


REWRITE = Rewrite(
    id="mixing-as-conv",
    description="Replace each MatMul whose first operand is constant by a 1x1 convolution",
    matches="A MatMul of a constant matrix with a variable, in that order.",
    ensures="A 1x1 convolution between Reshapes.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=True,
    sites=_sites,
)
