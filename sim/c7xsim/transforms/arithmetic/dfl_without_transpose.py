"""YOLO's box head (its distribution focal loss, DFL) transposes its bins to the channels only to sum them there."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.graph.weights import derived
from c7xsim.transforms.arithmetic.softmaxes import OPSET_WITH_ONE_AXIS, softmax_axes
from c7xsim.transforms.axes import HEIGHT
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Softmax")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    transpose = graph.producers.get(patch.source)
    after = graph.only_consumer(patch.node.outputs[0])
    if transpose is None or transpose.op != "Transpose" or after is None:
        return None
    if permutation(Operation.of(graph, transpose)) != [0, 2, 1, 3] or softmax_axes(patch.operation) != range(1, 2):
        return None
    mean = Convolution.of(graph, after)
    if not mean.is_pointwise or mean.out_channels != 1 or mean.bias:
        return None

    patch.cover(transpose, after)
    batch, sides, bins, anchors = graph.in_shape(transpose)
    odds = patch.add("Softmax", transpose.inputs[0], axis=HEIGHT)
    weights = derived((sides, bins, 1, 1), "float32", np.repeat, mean.weights, repeats=sides, axis=0)
    by_side = replace(mean, weights=weights, groups=sides)
    distances = by_side.add_to(patch, patch.reshape(odds, (batch, sides * bins, 1, anchors)))
    return patch.site_of({after.outputs[0]: patch.reshape(distances, graph.out_shape(after))}, OPSET_WITH_ONE_AXIS)


REWRITE = Rewrite(
    id="dfl-without-transpose",
    description="Run the box head's Softmax along the height, with no Transpose",
    matches="A Transpose, a Softmax over the channels, and a 1x1 convolution to one channel, as in YOLOv8's head.",
    ensures="A Softmax along the height, then a convolution with a group for each side of the box.",
    keeps_result=True,
    cures=("softmax-axis",),
    may_be_faster=True,
    sites=_sites,
)
