"""Early releases broadcast only a scalar or a value for each channel. Other operands must have the full shape."""

import numpy as np

from c7xsim.graph.ir import Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution, filled
from c7xsim.transforms.layout.copying import tiled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Add", "Sub", "Mul", "Div", "Max", "Min")
def _sites(patch: Patch) -> Site | None:
    operands = [_stretched(patch, name) for name in patch.node.inputs]
    if operands == list(patch.node.inputs):
        return None
    return patch.site(patch.repeat(patch.node, *operands))


def _stretched(patch: Patch, name: str) -> str | Tensor:
    operand = patch.tensor(name)
    shape = patch.out_shape
    is_per_channel = set(operand.shape[-2:]) <= {1}
    if operand.shape == shape or is_per_channel:
        return name
    if operand.constant:
        return derived(shape, operand.dtype, np.broadcast_to, operand, shape=shape)
    if len(shape) == len(operand.shape) == 4 and operand.shape[1] < shape[1]:
        name = Convolution(filled((shape[1], 1, 1, 1), 1)).add_to(patch, name)
    return tiled(patch, name, shape)


REWRITE = Rewrite(
    id="explicit-broadcast",
    description="Give both operands of each broadcasting node the full shape",
    matches="An element-wise node that broadcasts more than a scalar or a value for each channel.",
    ensures="A constant is stored whole. A variable is spread over channels by a 1x1 convolution, and over other "
    "axes by Concats.",
    keeps_result=True,
    cures=("eltwise-broadcast",),
    may_be_faster=False,
    sites=_sites,
)
