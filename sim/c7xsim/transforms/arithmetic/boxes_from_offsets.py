"""YOLOv8 makes a box's corners of its cell's position, and its centre and size of those: six passes over positions."""

import numpy as np

from c7xsim.graph.ir import Array, Node
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Concat")
def _sites(patch: Patch) -> Site | None:
    if len(patch.node.inputs) != 2:
        return None
    halving = _covered(patch, patch.node.inputs[0], "Div")
    total = _covered(patch, halving.inputs[0], "Add")
    size = _covered(patch, patch.node.inputs[1], "Sub")
    divisor = patch.tensor(halving.inputs[1]).value
    if divisor is None or divisor.tolist() not in (2, [2]) or set(total.inputs) != set(size.inputs):
        return None
    far_cell, forward = _cell_and_distance(patch, _covered(patch, size.inputs[0], "Add"))
    near_cell, back = _cell_and_distance(patch, _covered(patch, size.inputs[1], "Sub"))

    axis = patch.operation.axis(1)
    shift = patch.add("Add", patch.add("Mul", forward, 0.5), patch.add("Mul", back, -0.5))
    offsets = patch.add("Concat", shift, patch.add("Add", forward, back), axis=axis)
    cells = derived(patch.out_shape, "float32", _cells, patch.tensor(near_cell), patch.tensor(far_cell), axis=axis)
    return patch.site(patch.add("Add", offsets, cells))


def _covered(patch: Patch, name: str, op: str) -> Node:
    """The node that gives this tensor, which must be of this operator."""
    node = patch.graph.producers.get(name)
    if node is None or node.op != op:
        raise NoMatchError
    patch.cover(node)
    return node


def _cell_and_distance(patch: Patch, corner: Node) -> tuple[str, str]:
    cell, distance = corner.inputs
    if not patch.tensor(cell).constant or patch.shape(cell) != patch.shape(distance):
        raise NoMatchError
    return cell, distance


def _cells(near: Array, far: Array, axis: int) -> Array:
    return np.concatenate([(near + far) / 2, far - near], axis)


REWRITE = Rewrite(
    id="boxes-from-offsets",
    description="Work out each box's centre and size before its cell's position is added",
    matches="A box's centre and size, made of corners that are a constant less one distance and plus another.",
    ensures="Arithmetic on the distances alone, then one Add of a constant, which is all that the Arm need take.",
    keeps_result=True,
    cures=(),
    may_be_faster=False,
    sites=_sites,
)
