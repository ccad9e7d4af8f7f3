"""These rewrites replace the operators that reshape, transpose, pad or broadcast a tensor."""

import numpy as np

from c7xsim.graph.ir import Graph, Node, Tensor, real_rank
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import padding, permutation
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import gathered_by_slices, reshaped_transpose, tiled, transposed_in_steps
from c7xsim.transforms.convolutions import Convolution, filled
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a
from c7xsim.transforms.sampling import samplings_of


@at_each("Squeeze", "Unsqueeze", "Flatten")
def _squeeze_as_reshape(patch: Patch) -> Site | None:
    """TIDL supported Reshape before Squeeze, Unsqueeze and Flatten."""
    return patch.site(patch.reshape(patch.source, patch.out_shape))


@at_each("Transpose", "Reshape")
def _merged_moves(patch: Patch) -> Site | None:
    """Two Transposes in a row equal one or none, and so do two Reshapes."""
    before = patch.absorb_producer(patch.source, patch.node.op)
    if before.op == "Reshape":
        return patch.site(patch.reshape(before.inputs[0], patch.out_shape))
    first = permutation(Operation.of(patch.graph, before))
    return patch.site(patch.transpose(before.inputs[0], [first[axis] for axis in permutation(patch.operation)]))


@at_each("Transpose")
def _transpose_in_steps(patch: Patch) -> Site | None:
    """Any Transpose can be made of ones that swap the middle two of four axes."""
    order = permutation(patch.operation)
    if len(order) < 4 or (len(order) == 4 and order[0] == 0):
        return None
    result = patch.node.outputs[0]
    after = patch.graph.only_consumer(result)
    if after and after.op == "Reshape":  # so that no tensor of many axes is left
        patch.absorb(after)
        result = after.outputs[0]
    return patch.site_of({result: transposed_in_steps(patch, patch.source, patch.in_shape, order, patch.shape(result))})


def _has_many_axes_between_reshapes(graph: Graph, node: Node) -> bool:
    after = graph.only_consumer(node.outputs[0])
    return real_rank(graph.in_shape(node)) > 4 and after is not None and reshaped_transpose(graph, after) is not None


def _moves_width_to_the_front(graph: Graph, node: Node) -> bool:
    order = permutation(Operation.of(graph, node))
    return len(order) - 1 in order[:-4]


@at_each("Expand", "Tile")
def _expand_as_concat(patch: Patch) -> Site | None:
    """Repeating a tensor is joining it to itself."""
    return patch.site(tiled(patch, patch.source, patch.out_shape))


@at_each("Expand", "Tile")
def _expand_as_sum(patch: Patch) -> Site | None:
    """An Add broadcasts, so adding zeros of the full shape stretches the axes of length 1."""
    if patch.out_shape == patch.in_shape or not _only_broadcasts(patch.graph, patch.node):
        return None
    return patch.site(patch.add("Add", patch.source, filled(patch.out_shape, 0)))


@at_each("Expand", "Tile")
def _expand_as_matmul(patch: Patch) -> Site | None:
    """A column times a row of ones is the column repeated along the width."""
    *outer, width = patch.out_shape
    if not outer or width == 1 or patch.in_shape != (*outer, 1):
        return None
    return patch.site(patch.add("MatMul", patch.source, filled((1, width), 1)))


@at_each("Pad")
def _pad_by_concat(patch: Patch) -> Site | None:
    """Padding that mirrors or repeats the edge is made of the tensor's own rows and columns."""
    mode = patch.operation.attr("mode", "constant")
    if mode == "constant":
        return None
    result = patch.source
    for axis, added in enumerate(padding(patch.operation)):
        places = np.pad(np.arange(patch.in_shape[axis]), added, mode)  # NumPy's modes have ONNX's names
        result = gathered_by_slices(patch, result, axis, places.tolist())
    return patch.site(result)


@at_each("Add", "Sub", "Mul", "Div")
def _implicit_broadcast(patch: Patch) -> Site | None:
    """An element-wise node broadcasts by itself, so an Expand before it, as from PyTorch's `expand_as`, is wasted."""
    for index, name in enumerate(patch.node.inputs):
        before = patch.graph.producers.get(name)
        if before and _only_broadcasts(patch.graph, before):
            patch.absorb(before)
            operands = list(patch.node.inputs)
            operands[index] = before.inputs[0]
            return patch.site(patch.repeat(patch.node, *operands))
    return None


def _only_broadcasts(graph: Graph, node: Node) -> bool:
    """Tell whether a node is an Expand, a Tile of axes of length 1, or a Resize of a one-pixel plane."""
    if node.op == "Tile":
        sides = zip(graph.in_shape(node), graph.out_shape(node), strict=True)
        return all(before in (1, after) for before, after in sides)
    if node.op == "Resize":
        return all(sampling.in_pixels == 1 for sampling in samplings_of(graph, node))
    return node.op == "Expand"


@at_each("Add", "Sub", "Mul", "Div", "Max", "Min")
def _explicit_broadcast(patch: Patch) -> Site | None:
    """Early releases broadcast only a scalar or a value for each channel. Other operands must have the full shape."""
    operands = [_broadcast_operand(patch, name) for name in patch.node.inputs]
    if operands == list(patch.node.inputs):
        return None
    return patch.site(patch.repeat(patch.node, *operands))


def _broadcast_operand(patch: Patch, name: str) -> str | Tensor:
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


REWRITES = (
    Rewrite(
        id="squeeze-as-reshape",
        description="Replace each Squeeze, Unsqueeze or Flatten with a Reshape",
        matches="A Squeeze, Unsqueeze or Flatten.",
        ensures="A Reshape to a constant shape.",
        cures=("operator-too-new", "tensor-rank"),
        sites=_squeeze_as_reshape,
        ti_rules=(TiRule("convert_unsqueeze_to_reshape", on_by_default=False, applies_to=is_a("Unsqueeze")),),
    ),
    Rewrite(
        id="merged-moves",
        description="Merge Transposes, or Reshapes, that follow each other",
        matches="A Transpose of a Transpose, or a Reshape of a Reshape.",
        ensures="One Transpose or Reshape, or none where the two undo each other.",
        cures=("tensor-rank", "transpose-pattern", "reshape-pattern"),
        may_be_faster=True,
        sites=_merged_moves,
    ),
    Rewrite(
        id="transpose-in-steps",
        description="Replace each Transpose of many axes with Transposes of four",
        matches="A Transpose of more than four axes, or of four that moves the batch, with the Reshapes around it.",
        ensures="Transposes of four axes that leave the batch axis in place.",
        cures=("transpose-axes", "tensor-rank"),
        sites=_transpose_in_steps,
        ti_rules=(
            TiRule("optimize_reshp_tr_reshp", on_by_default=True, applies_to=_has_many_axes_between_reshapes),
            TiRule(
                "break_transpose_of_width_to_dim1_dim2_of_input_more_than_4d",
                on_by_default=True,
                applies_to=_moves_width_to_the_front,
            ),
        ),
    ),
    Rewrite(
        id="expand-as-concat",
        description="Replace each Expand or Tile with Concats",
        matches="An Expand or a Tile.",
        ensures="Concats of two inputs, which double the tensor until it has the full shape.",
        cures=("operator-too-new",),
        sites=_expand_as_concat,
        ti_rules=(TiRule("convert_expand_to_reshape_and_concat", on_by_default=False, applies_to=is_a("Expand")),),
    ),
    Rewrite(
        id="expand-as-sum",
        description="Replace each Expand or Tile with an Add to zeros",
        matches="An Expand, or a Tile that only stretches axes of 1.",
        ensures="An Add that broadcasts. No tensor is joined to itself.",
        cures=("operator-too-new",),
        sites=_expand_as_sum,
    ),
    Rewrite(
        id="expand-as-matmul",
        description="Replace each Expand or Tile of the width with a MatMul by ones",
        matches="An Expand or a Tile that only stretches a width of 1.",
        ensures="A MatMul by a constant row. No tensor is joined to itself.",
        cures=("operator-too-new",),
        sites=_expand_as_matmul,
    ),
    Rewrite(
        id="pad-by-concat",
        description="Replace each reflecting or edge Pad with Slices and Concats",
        matches="A Pad in reflect, edge or wrap mode, by up to 7 pixels a side.",
        ensures="For each padded axis, Slices of the edge and a Concat.",
        cures=("pad-mode",),
        sites=_pad_by_concat,
    ),
    Rewrite(
        id="implicit-broadcast",
        description="Drop each Expand that only feeds an element-wise node",
        matches="An Add, Sub, Mul or Div of an Expand, or of a Tile or Resize that only stretches axes of 1.",
        ensures="The node reads the small tensor, and broadcasts it.",
        cures=("operator-too-new", "resize-scale", "resize-unequal", "resize-sampling"),
        may_be_faster=True,
        sites=_implicit_broadcast,
        tried_after="operands-in-pairs",
    ),
    Rewrite(
        id="explicit-broadcast",
        description="Give both operands of each broadcasting node the full shape",
        matches="An element-wise node that broadcasts more than a scalar or a value for each channel.",
        ensures="A constant is stored whole. A variable is spread over channels by a 1x1 convolution, and over other "
        "axes by Concats.",
        cures=("eltwise-broadcast",),
        sites=_explicit_broadcast,
        tried_after="implicit-broadcast",
    ),
)
