"""Give every tensor of a model its shape, and fold away what is constant."""

from collections.abc import Mapping
from dataclasses import replace

from c7xsim.base import limits
from c7xsim.base.units import shape_text
from c7xsim.graph.fold import folded
from c7xsim.graph.ir import Branch, Graph, Model, Node, Shape, Tensor
from c7xsim.graph.rederive import rederived
from c7xsim.graph.shapes import RULES, Operation, ShapeError
from c7xsim.graph.shapes.registry import MALFORMED, UnknownValueError
from c7xsim.graph.shapes.standard import standard_outputs
from c7xsim.graph.topology import needed_nodes


class NodeError(Exception):
    """A node cannot take the shapes that reach it."""

    def __init__(self, node: Node, cause: str, unknowable: bool = False) -> None:
        super().__init__(f"node {node.name} ({node.file_op or node.op}): {cause}")
        self.node = node
        self.unknowable = unknowable  # no input size would help


class TensorTooLargeError(NodeError):
    """A tensor is past the limits."""


def infer(model: Model, shapes: Mapping[str, Shape], exported: Graph | None = None, partial: bool = False) -> Graph:
    """The model with inputs of these shapes.

    `exported` is the same model at its own size, from which baked constants are re-derived.
    With `partial`, the nodes that fail are left out, along with those that depend on them.
    """
    tensors = {**model.constants, **{entry.name: Tensor(shapes[entry.name], entry.dtype) for entry in model.inputs}}
    planes: dict[Shape, Shape] = {}
    if exported:
        for entry in model.inputs:
            _note_plane(planes, exported.tensors[entry.name], tensors[entry.name])
    nodes = []
    constant_nodes = []
    pending = list(reversed(model.nodes))
    while pending:
        node = pending.pop()
        if partial and not all(name in tensors for name in node.inputs if name):
            continue
        operation = Operation(node, [tensors[name] if name else None for name in node.inputs])
        if node.op == "If" and (condition := operation.tensor().value) is not None:
            branch: Branch = node.attrs["then_branch" if condition.all() else "else_branch"]
            tensors.update(branch.constants)
            pending += reversed(_inlined(node, branch))
            continue
        try:
            node, outputs = _apply(operation, model, exported, planes)
        except NodeError:
            if partial:
                continue
            raise
        tensors.update((name, tensor) for name, tensor in zip(node.outputs, outputs, strict=False) if name)
        if not all(out.constant for out in outputs):
            nodes.append(node)
            if exported and node.outputs[0] in exported.tensors:
                _note_plane(planes, exported.tensors[node.outputs[0]], outputs[0])
        else:
            constant_nodes.append(node)
    kept = tuple(nodes) if partial else needed_nodes(nodes, model.outputs)
    return Graph(kept, tensors, tuple(entry.name for entry in model.inputs), model.outputs, tuple(constant_nodes))


def _inlined(node: Node, branch: Branch) -> list[Node]:
    results = zip(branch.outputs, node.outputs, strict=False)
    return [*branch.nodes, *(Node(f"{node.name}/{outer}", "Identity", (inner,), (outer,)) for inner, outer in results)]


def _note_plane(planes: dict[Shape, Shape], before: Tensor, after: Tensor) -> None:
    if len(before.shape) == len(after.shape) == 4 and before.shape[2:] not in ((1, 1), after.shape[2:]):
        planes[before.shape[2:]] = after.shape[2:]


def _apply(
    operation: Operation, model: Model, exported: Graph | None, planes: dict[Shape, Shape]
) -> tuple[Node, list[Tensor]]:
    node = operation.node
    try:
        before = None
        if exported and all(name in exported.tensors for name in (*node.inputs, node.outputs[0]) if name):
            before = Operation.of(exported, node)
            operation = rederived(operation, before, exported.out_shape(node), planes)
        outputs = _outputs(operation, model, before)
        if node.op in ("Slice", "Split") and not exported:  # an empty piece that the exporter left holds no data
            outputs = [replace(out, constant=True) if 0 in out.shape else out for out in outputs]
        _check(operation, outputs)
        if _same_every_frame(operation):
            outputs = folded(operation, outputs)
    except ShapeError as error:
        baked = [
            t.shape
            for t in operation.inputs
            if t and t.constant and t.elements > 1 and node.op in ("Add", "Mul", "Sub")
        ]
        hint = f"; its {shape_text(baked[0])} constant was made for one input size" if baked and exported else ""
        raise NodeError(node, f"{error}{hint}", isinstance(error, UnknownValueError)) from None
    except MALFORMED:
        given = ", ".join(shape_text(tensor.shape) for tensor in operation.inputs if tensor)
        raise NodeError(node, f"its attributes are not valid for inputs of {given or 'nothing'}", True) from None
    return operation.node, outputs


def _same_every_frame(operation: Operation) -> bool:
    """A node with no inputs, such as a source of noise, does work each time: the readers have taken out constants."""
    given = [tensor for tensor in operation.inputs if tensor]
    return operation.node.op in ("Shape", "Size") or (bool(given) and all(tensor.constant for tensor in given))


def _outputs(operation: Operation, model: Model, before: Operation | None) -> list[Tensor]:
    cause = "c7xsim does not know this operator"
    if operation.node.op in RULES:
        try:
            outputs = RULES[operation.node.op](operation)
            if not any(operation.node.outputs[len(outputs) :]):
                return outputs[: len(operation.node.outputs)]
            cause = "it has more outputs than c7xsim knows of"
        except UnknownValueError as error:
            cause = str(error)
    elif not operation.node.domain and (standard := standard_outputs(operation, model.opset)):
        return standard
    if not all(name in model.stated for name in operation.node.outputs if name):
        raise UnknownValueError(f"{cause}, and the file does not state its output's shape; cut the graph before it")
    stated = [model.stated.get(name, Tensor(())) for name in operation.node.outputs]
    if before is None or not any(operation.inputs) or before.shape() == operation.shape():
        return stated
    if all(tensor.shape == before.shape() for tensor in stated):
        return [replace(tensor, shape=operation.shape()) for tensor in stated]
    raise ShapeError(f"{cause}, and the file states its output's shape only for the exported size")


def _check(operation: Operation, outputs: list[Tensor]) -> None:
    for tensor in outputs:
        if not all(isinstance(side, int) for side in tensor.shape):
            raise TypeError
        if len(tensor.shape) > limits.RANK or tensor.elements > limits.TENSOR_ELEMENTS:
            most = f"{limits.TENSOR_ELEMENTS:,} elements and {limits.RANK} axes"
            raise TensorTooLargeError(
                operation.node, f"its output of {shape_text(tensor.shape)} is over the limit of {most}"
            )
        variable = (
            any(given and not given.constant for given in operation.inputs)
            and operation.node.op != "Shape"
            and not tensor.constant
        )
        if min(tensor.shape, default=1) < (1 if variable else 0):
            raise ShapeError(f"its output would be {shape_text(tensor.shape)}, which is empty")
