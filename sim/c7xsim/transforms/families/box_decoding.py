"""These rewrites rearrange the arithmetic with which YOLO's head decodes its boxes."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import HEIGHT, OPSET_WITH_ONE_SOFTMAX_AXIS, softmax_axes
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Concat")
def _boxes_from_offsets(patch: Patch) -> Site | None:
    """YOLOv8 adds each cell's position to a box's corners, so six nodes work on positions where one would do."""
    if len(patch.node.inputs) != 2:
        return None
    halving = patch.absorb_producer(patch.node.inputs[0], "Div")
    total = patch.absorb_producer(halving.inputs[0], "Add")
    size = patch.absorb_producer(patch.node.inputs[1], "Sub")
    divisor = patch.tensor(halving.inputs[1]).value
    if divisor is None or divisor.tolist() not in (2, [2]) or set(total.inputs) != set(size.inputs):
        return None
    far_cell, forward = _cell_and_distance(patch, patch.absorb_producer(size.inputs[0], "Add"))
    near_cell, back = _cell_and_distance(patch, patch.absorb_producer(size.inputs[1], "Sub"))

    axis = patch.operation.axis(1)
    shift = patch.add("Add", patch.add("Mul", forward, 0.5), patch.add("Mul", back, -0.5))
    offsets = patch.add("Concat", shift, patch.add("Add", forward, back), axis=axis)
    cells = derived(patch.out_shape, "float32", _cells, patch.tensor(near_cell), patch.tensor(far_cell), axis=axis)
    return patch.site(patch.add("Add", offsets, cells))


def _cell_and_distance(patch: Patch, corner: Node) -> tuple[str, str]:
    cell, distance = corner.inputs
    if not patch.tensor(cell).constant or patch.shape(cell) != patch.shape(distance):
        raise NoMatchError
    return cell, distance


def _cells(near: Array, far: Array, axis: int) -> Array:
    return np.concatenate([(near + far) / 2, far - near], axis)


@at_each("Mul")
def _scale_before_offset(patch: Patch) -> Site | None:
    """YOLO adds a cell's position to each offset, and then multiplies by the stride: two passes over positions."""
    graph = patch.graph
    total, scale = _variable_and_constant(graph, patch.node)
    addition = patch.absorb_producer(total, "Add")
    if graph.only_consumer(total) is None:
        return None
    source, offset = _variable_and_constant(graph, addition)
    patch.require_ordinary(*(name for name in (*addition.inputs, *patch.node.inputs) if graph.tensors[name].constant))
    patch.require_smooth_readers()
    scaled_offset = derived(np.broadcast_shapes(offset.shape, scale.shape), "float32", np.multiply, offset, scale)
    return patch.site(patch.add("Add", patch.add("Mul", source, scale), scaled_offset))


def _variable_and_constant(graph: Graph, node: Node) -> tuple[str, Tensor]:
    variables = graph.variable_inputs(node)
    if len(variables) != 1:
        raise NoMatchError
    (constant,) = set(node.inputs).difference(variables)
    return variables[0], graph.tensors[constant]


@at_each("Softmax")
def _dfl_without_transpose(patch: Patch) -> Site | None:
    """YOLO's box head (its distribution focal loss, DFL) transposes its bins to the channels only to sum them there."""
    graph = patch.graph
    transpose = patch.absorb_producer(patch.source, "Transpose")
    after = graph.only_consumer(patch.node.outputs[0])
    if after is None:
        return None
    if permutation(Operation.of(graph, transpose)) != [0, 2, 1, 3] or softmax_axes(patch.operation) != range(1, 2):
        return None
    mean = Convolution.of(graph, after)
    if not mean.is_pointwise or mean.out_channels != 1 or mean.bias:
        return None

    patch.absorb(after)
    batch, sides, bins, anchors = graph.in_shape(transpose)
    probabilities = patch.add("Softmax", transpose.inputs[0], axis=HEIGHT)
    weights = derived((sides, bins, 1, 1), "float32", np.repeat, mean.weights, repeats=sides, axis=0)
    by_side = replace(mean, weights=weights, groups=sides)
    distances = by_side.add_to(patch, patch.reshape(probabilities, (batch, sides * bins, 1, anchors)))
    return patch.site_of(
        {after.outputs[0]: patch.reshape(distances, graph.out_shape(after))}, OPSET_WITH_ONE_SOFTMAX_AXIS
    )


@at_each("Split")
def _split_of_concat(patch: Patch) -> Site | None:
    """YOLOv10 and YOLO26 join boxes and scores, which makes them share a scale, and then part them again."""
    concat = patch.absorb_producer(patch.source, "Concat", "Transpose")
    order = list(range(len(patch.in_shape)))
    if concat.op == "Transpose":
        order = permutation(Operation.of(patch.graph, concat))
        concat = patch.absorb_producer(concat.inputs[0], "Concat")
    if len(patch.graph.variable_inputs(concat)) != len(patch.node.outputs):
        return None
    if Operation.of(patch.graph, concat).axis(1) != order[patch.operation.axis(0)]:
        return None
    parts = [patch.transpose(name, order) for name in concat.inputs]
    return patch.site_of(dict(zip(patch.node.outputs, parts, strict=True)))


REWRITES = (
    Rewrite(
        id="split-of-concat",
        description="Keep tensors apart where a Split only undoes their Concat",
        matches="A Concat, perhaps a Transpose, and a Split into the same pieces, as at the end of YOLOv10 and YOLO26.",
        ensures="Each piece goes on by itself, so boxes and scores need not share a scale.",
        may_be_faster=True,
        sites=_split_of_concat,
    ),
    Rewrite(
        id="boxes-from-offsets",
        description="Work out each box's centre and size before its cell's position is added",
        matches="A box's centre and size, computed from corners that are a constant minus one distance and plus "
        "another.",
        ensures="Arithmetic on the distances alone, then one Add of a constant, which is all that the Arm needs to "
        "run.",
        sites=_boxes_from_offsets,
        tried_after="division-as-product",
    ),
    Rewrite(
        id="scale-before-offset",
        description="Multiply offsets by their stride before the cell's position is added",
        matches="An Add of a constant, then a Mul by a constant, as in the decoding of YOLO's keypoints.",
        ensures="The Mul comes first, so that it can stay on the C7x when the Arm takes the positions.",
        sites=_scale_before_offset,
        tried_after="boxes-from-offsets",
    ),
    Rewrite(
        id="dfl-without-transpose",
        description="Run the box head's Softmax along the height, with no Transpose",
        matches="A Transpose, a Softmax over the channels, and a 1x1 convolution to one channel, as in YOLOv8's head.",
        ensures="A Softmax along the height, then a convolution with a group for each side of the box.",
        cures=("softmax-axis",),
        may_be_faster=True,
        sites=_dfl_without_transpose,
    ),
)
