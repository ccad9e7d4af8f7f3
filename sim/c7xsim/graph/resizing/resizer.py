"""Re-derive each node's baked constants, by comparing the graph at a new size with the graph as exported."""

from collections.abc import Mapping

from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node, Tensor
from c7xsim.graph.resizing.grids import GRID_READERS, regridded
from c7xsim.graph.resizing.parameters import DERIVATIONS
from c7xsim.graph.resizing.planes import Planes, ResizedNode
from c7xsim.graph.resizing.sides import SCALING, for_new_sides
from c7xsim.graph.shapes import Operation


class Resizer:
    """Learns from each node that gets its new shapes, and uses that to correct the constants of later nodes."""

    def __init__(self, exported: Graph, inputs: Mapping[str, Tensor], origin: str) -> None:
        self._exported = exported
        self._origin = origin
        self._planes = Planes()
        self._inputs = inputs
        self._positions: set[str] = set()  # the tensors that are computed from a grid
        for name, tensor in inputs.items():
            self._planes.note_plane(exported.tensors[name].shape, tensor.shape, is_feature_map=True)

    def as_exported(self, node: Node) -> Operation | None:
        """Return the node with its exported tensors, or None if it did not run then, as in an If's other branch."""
        for name in (*node.inputs, node.outputs[0]):
            if name and name not in self._exported.tensors:
                return None
        return Operation.of(self._exported, node)

    def rederived(self, operation: Operation, tensors: dict[str, Tensor]) -> Operation:
        """Return the operation with parameters and grids for the new size. New constants are added to `tensors`."""
        node = operation.node
        if node.op in DERIVATIONS:
            change = self._change(operation)
            attrs = DERIVATIONS[node.op](change, self._planes) if change else None
            if attrs:
                return replace(operation, node=replace(node, attrs={**node.attrs, **attrs}))
            return operation
        if node.op in GRID_READERS and _reads_a_table(operation):
            operation = self._with_new_grids(operation, tensors)
        if node.op in SCALING and not self._positions.isdisjoint(node.inputs):
            operation = self._with_new_sides(operation, tensors)
        return operation

    def note(self, node: Node, tensors: Mapping[str, Tensor]) -> None:
        """Learn from a node's new output how planes, and the axes made of them, have changed."""
        if node.op not in _MAKERS_OF_PLANES and not self._positions.isdisjoint(node.inputs):
            self._positions.update(node.outputs)
        old = self._exported.tensors.get(node.outputs[0])
        if old is None:
            return
        new = tensors[node.outputs[0]]
        self._planes.note_plane(old.shape, new.shape, is_feature_map=node.op in _MAKERS_OF_PLANES)
        if node.op not in ("Reshape", "Flatten", "Concat"):
            return
        change = self._change(Operation(node, [tensors.get(name) for name in node.inputs]))
        if change and node.op == "Concat":
            self._planes.note_joining(change)
        elif change:
            self._planes.note_flattening(change)

    def _change(self, operation: Operation) -> ResizedNode | None:
        exported = self.as_exported(operation.node)
        if exported is None:
            return None
        return ResizedNode(operation, exported, self._exported.out_shape(operation.node))

    def _with_new_grids(self, operation: Operation, tensors: dict[str, Tensor]) -> Operation:
        change = self._change(operation)
        if change is None:
            return operation
        for index in range(len(operation.inputs)):
            grid = regridded(change, index, self._planes, self._origin)
            if grid:
                operation = _with_constant(operation, index, grid, tensors)
                self._positions.update(operation.node.outputs)
        return operation

    def _with_new_sides(self, operation: Operation, tensors: dict[str, Tensor]) -> Operation:
        """Replace the image's old sides by its new ones, where a node scales positions by them."""
        name, picture = next(iter(self._inputs.items()))
        if len(self._inputs) > 1 or len(picture.shape) != 4:
            return operation
        old, new = self._exported.tensors[name].shape, picture.shape
        axis = 2 if old[1] < old[3] else 1  # of the height: the channels are the shortest
        old_plane, new_plane = old[axis : axis + 2], new[axis : axis + 2]
        for index, operand in enumerate(operation.inputs):
            is_baked = operand is self._exported.tensors.get(operation.node.inputs[index])
            sides = for_new_sides(operand, old_plane, new_plane) if operand and is_baked else None
            if sides:
                operation = _with_constant(operation, index, sides, tensors)
        return operation


_MAKERS_OF_PLANES = frozenset({"Conv", "ConvTranspose", "MaxPool", "AveragePool", "Resize", "Pad", "DepthToSpace"})


def _with_constant(operation: Operation, index: int, constant: Tensor, tensors: dict[str, Tensor]) -> Operation:
    names = list(operation.node.inputs)
    operands = list(operation.inputs)
    names[index] += "_resized"
    operands[index] = tensors.setdefault(names[index], constant)  # several nodes may read one constant
    return Operation(replace(operation.node, inputs=tuple(names)), operands)


def _reads_a_table(operation: Operation) -> bool:
    return any(tensor and tensor.constant and tensor.elements > 1 for tensor in operation.inputs)
