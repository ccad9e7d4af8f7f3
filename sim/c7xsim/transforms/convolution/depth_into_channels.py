"""A 3-D convolution is a 2-D one over every frame's channels, with zeros between frames that are far apart."""

import numpy as np

from c7xsim.graph.ir import Array
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_MOST_WEIGHTS = 2**26  # they grow with the square of the depth, and this many already fill TIDL's heap


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    if len(patch.in_shape) != 5 or patch.graph.variable_inputs(patch.node) != [patch.source]:
        return None
    window = window_of(operation)
    batch, channels, depth, height, width = patch.in_shape
    _, outputs, out_depth = patch.out_shape[:3]
    shape = (outputs * out_depth, channels // window.groups * depth, *window.kernel[1:])
    weights = derived(shape, "float32", _banded, operation.tensor(1), window=window, depth=depth, out_depth=out_depth)
    if weights.elements > _MOST_WEIGHTS:
        return None
    bias = None
    if operation.has(2):
        bias = derived(shape[:1], "float32", np.repeat, operation.tensor(2), repeats=out_depth)
    pads = window.pads[1:3] + window.pads[4:]
    planar = Convolution(weights, bias, window.strides[1:], window.dilations[1:], pads, window.groups)

    planes = patch.reshape(patch.source, (batch, channels * depth, height, width))
    activation = activation_after(patch.graph, patch.node.outputs[0])  # before the Reshape, it can still be fused
    result = activation.add_to(patch, planar.add_to(patch, planes))
    return patch.site_of({activation.result: patch.reshape(result, patch.out_shape)})


def _banded(weights: Array, window: Window, depth: int, out_depth: int) -> Array:
    outputs, inputs, taps, height, width = weights.shape
    banded = np.zeros((outputs, out_depth, inputs, depth, height, width), weights.dtype)
    for out_frame, tap in np.ndindex(out_depth, taps):
        frame = out_frame * window.strides[0] + tap * window.dilations[0] - window.pads[0]
        if 0 <= frame < depth:
            banded[:, out_frame, :, frame] = weights[:, :, tap]
    return banded


REWRITE = Rewrite(
    id="depth-into-channels",
    description="Write each 3-D convolution as a 2-D one, with the depth folded into the channels",
    matches="A Conv on a tensor of five axes, unless it would come to more than 64 Mi weights.",
    ensures="A 2-D convolution between Reshapes. Its weights grow with the square of the depth.",
    keeps_result=True,
    cures=("window-rank",),
    may_be_faster=False,
    sites=_sites,
)
