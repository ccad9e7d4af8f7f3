"""A one-dimensional window is a two-dimensional one over a single row."""

import numpy as np

from c7xsim.graph.shapes.windows import window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv", "ConvTranspose", "MaxPool", "AveragePool", "GlobalAveragePool")
def _sites(patch: Patch) -> Site | None:
    if len(patch.in_shape) != 3 or patch.graph.variable_inputs(patch.node) != [patch.source]:
        return None
    batch, channels, width = patch.in_shape
    row = patch.reshape(patch.source, (batch, channels, 1, width))
    result = patch.repeat(patch.node, row) if patch.node.op == "GlobalAveragePool" else _over_one_row(patch, row)
    activation = activation_after(patch.graph, patch.node.outputs[0])  # before the Reshape, it can still be fused
    activated = activation.add_to(patch, result)
    return patch.site_of({activation.result: patch.reshape(activated, patch.out_shape)})


def _over_one_row(patch: Patch, row: str) -> str:
    """The stride is the same in height, where it has no effect, since TIDL wants them equal."""
    window = window_of(patch.operation)
    (kernel,) = window.kernel
    before, after = window.pads
    attrs = {"kernel_shape": [1, kernel], "strides": list(window.strides * 2), "pads": [0, before, 0, after]}
    if "dilations" in patch.node.attrs:
        attrs["dilations"] = [1, *window.dilations]
    for name, height in (("output_padding", 0), ("output_shape", 1)):
        if name in patch.node.attrs:
            attrs[name] = [height, patch.node.attrs[name][-1]]
    if patch.node.op.endswith("Pool"):
        return patch.repeat(patch.node, row, auto_pad="NOTSET", **attrs)
    old = patch.operation.tensor(1)
    weights = derived((*old.shape[:2], 1, kernel), old.dtype, np.asarray, old)
    return patch.repeat(patch.node, row, weights, auto_pad="NOTSET", **attrs)


REWRITE = Rewrite(
    id="two-dimensions",
    description="Write each 1-D convolution or pool as a 2-D one of height 1",
    matches="A Conv, ConvTranspose or pool on a tensor of three axes.",
    ensures="The same layer on four axes, between Reshapes.",
    keeps_result=True,
    cures=("window-rank",),
    may_be_faster=False,
    sites=_sites,
)
