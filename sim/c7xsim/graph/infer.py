"""Give every tensor of a model its shape, and fold away what is constant."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.units import shape_text
from c7xsim.graph import control_flow
from c7xsim.graph.ir import Graph, Model, NestedGraph, Node, Shape, Tensor
from c7xsim.graph.onnx_file import type_number
from c7xsim.graph.operators import outputs_of
from c7xsim.graph.shapes import MALFORMED, Operation, ShapeError, UnknownValueError
from c7xsim.graph.topology import needed_nodes
from c7xsim.graph.weights import folded

if TYPE_CHECKING:
    from c7xsim.graph.resizing.resizer import Resizer


class NodeError(Exception):
    """A node cannot take the shapes that reach it."""

    def __init__(self, node: Node, cause: str, unknowable: bool = False) -> None:
        super().__init__(f"node {node.name} ({node.file_op or node.op}): {cause}")
        self.node = node
        self.unknowable = unknowable  # no input size would help


class TensorTooLargeError(NodeError):
    """A tensor has more elements or axes than c7xsim's limits allow."""


def infer(model: Model, shapes: Mapping[str, Shape], exported: Graph | None = None, partial: bool = False) -> Graph:
    """Return the model's graph for inputs of these shapes.

    `exported` is the same model at its own size, from which baked constants are re-derived.
    With `partial`, the nodes that fail are left out, along with those that depend on them.
    """
    inputs = {entry.name: Tensor(shapes[entry.name], entry.dtype) for entry in model.inputs}
    resizer = None
    if exported:
        from c7xsim.graph.resizing.resizer import Resizer  # a run at the model's own size does without it

        resizer = Resizer(exported, inputs, model.origin)
    inference = _Inference({**model.constants, **inputs}, model.stated, model.opset, resizer)
    return inference.graph(model.nodes, tuple(inputs), model.outputs, partial)


class _Inference:
    """One pass over the nodes of a graph or subgraph, in order."""

    def __init__(
        self, tensors: dict[str, Tensor], stated: Mapping[str, Tensor], opset: int, resizer: "Resizer | None" = None
    ) -> None:
        self._tensors = tensors
        self._stated = stated
        self._opset = opset
        self._resizer = resizer
        self._working: list[Node] = []
        self._folded: list[Node] = []

    def graph(
        self, nodes: tuple[Node, ...], inputs: tuple[str, ...], outputs: tuple[str, ...], partial: bool = False
    ) -> Graph:
        for node in nodes:
            self._add(node, partial)
        kept = tuple(self._working) if partial else needed_nodes(self._working, outputs)
        return Graph(kept, self._tensors, inputs, outputs, tuple(self._folded))

    def _add(self, node: Node, partial: bool) -> None:
        tensors = self._tensors
        if partial and not all(name in tensors for name in node.inputs if name):
            return
        operation = Operation(node, [tensors[name] if name else None for name in node.inputs])
        if node.op == "If" and operation.tensor().value is not None:
            self._inline_taken_arm(operation, partial)
            return
        try:
            node, outputs = self._apply(operation)
        except NodeError:
            if partial:
                return
            raise

        for name, tensor in zip(node.outputs, outputs, strict=False):
            if name:
                tensors[name] = tensor
        if all(tensor.constant for tensor in outputs):
            self._folded.append(node)
            return
        self._working.append(node)
        if self._resizer:
            self._resizer.note(node, tensors)

    def _inline_taken_arm(self, operation: Operation, partial: bool) -> None:
        node = operation.node
        arm: NestedGraph = node.attrs["then_branch" if operation.tensor().load().all() else "else_branch"]
        self._tensors.update(arm.constants)
        for inner in arm.nodes:
            self._add(inner, partial)
        for result, output in zip(arm.outputs, node.outputs, strict=False):
            self._add(Node(f"{node.name}/{output}", "Identity", (result,), (output,)), partial)

    def _apply(self, operation: Operation) -> tuple[Node, list[Tensor]]:
        """Return the node as it is at this size, and its outputs."""
        node = operation.node
        try:
            if self._resizer:
                operation = self._resizer.rederived(operation, self._tensors)
            if node.op in control_flow.CONTROL_FLOW:
                operation, outputs = self._with_body(operation)
            else:
                outputs = self._outputs(operation)
            if node.op in ("Slice", "Split") and not self._resizer:
                outputs = [_constant_if_empty(output) for output in outputs]
            if _same_every_frame(operation):
                _check(node, outputs, least_side=0)
                return operation.node, folded(operation, outputs)
            _check(node, outputs, least_side=1)
            return operation.node, outputs
        except ShapeError as error:
            hint = _baked_hint(operation) if self._resizer else ""
            raise NodeError(node, f"{error}{hint}", isinstance(error, UnknownValueError)) from None
        except MALFORMED:
            given = ", ".join(shape_text(tensor.shape) for tensor in operation.inputs if tensor)
            raise NodeError(node, f"its attributes are not valid for inputs of {given or 'nothing'}", True) from None

    def _with_body(self, operation: Operation) -> tuple[Operation, list[Tensor]]:
        node = operation.node
        try:
            shaped = control_flow.shaped(operation, self._infer_nested)
        except NodeError as error:
            without_body = replace(node, attrs={**node.attrs, "shaped_body": None})
            return replace(operation, node=without_body), self._stated_outputs(operation, f"in its subgraph, {error}")
        with_body = replace(node, attrs={**node.attrs, "shaped_body": shaped.body})
        return replace(operation, node=with_body), shaped.outputs

    def _infer_nested(self, branch: NestedGraph, given: Mapping[str, Tensor]) -> Graph:
        stated = {} if self._resizer else branch.stated  # they hold only at the exported size
        inference = _Inference({**given, **branch.constants}, stated, self._opset)
        return inference.graph(branch.nodes, branch.inputs, branch.outputs)

    def _outputs(self, operation: Operation) -> list[Tensor]:
        """Infer the outputs by the operator's own rule, or else by ONNX's, or else as the file states them."""
        names = operation.node.outputs
        try:
            outputs = outputs_of(operation)
        except UnknownValueError as error:
            return _inferred_by_onnx(operation, self._opset) or self._stated_outputs(operation, str(error))
        if any(names[len(outputs) :]):
            return self._stated_outputs(operation, "it has more outputs than c7xsim knows of")
        return outputs[: len(names)]

    def _stated_outputs(self, operation: Operation, cause: str) -> list[Tensor]:
        stated = []
        for index, name in enumerate(operation.node.outputs):
            tensor = self._stated.get(name) or control_flow.stated_by_arms(operation.node, index)
            if name and tensor is None:
                raise UnknownValueError(
                    f"{cause}, and the file does not state its output's shape; cut the graph before it"
                )
            stated.append(tensor or Tensor(()))

        before = self._resizer.as_exported(operation.node) if self._resizer else None
        if before is None or _input_shapes(before) == _input_shapes(operation):
            return stated
        if all(tensor.shape == before.shape() for tensor in stated):  # it seems to keep its input's shape
            return [replace(tensor, shape=operation.shape()) for tensor in stated]
        raise ShapeError(f"{cause}, and the file states its output's shape only for the exported size")


def _input_shapes(operation: Operation) -> list[Shape]:
    return [tensor.shape for tensor in operation.inputs if tensor]


def _constant_if_empty(piece: Tensor) -> Tensor:
    """Treat an empty piece of a Slice or Split as a constant, since it holds no data."""
    return replace(piece, constant=True) if 0 in piece.shape else piece


def _same_every_frame(operation: Operation) -> bool:
    """Tell whether the node's outputs are constant.

    A node without inputs, such as a source of noise, does work on each frame. Constant nodes do not get here.
    """
    if operation.node.op in ("Shape", "Size"):
        return True
    for tensor in operation.inputs:
        if tensor and not tensor.constant:
            return False
    return any(operation.inputs)


def _baked_hint(operation: Operation) -> str:
    if operation.node.op in ("Add", "Mul", "Sub"):
        for tensor in operation.inputs:
            if tensor and tensor.constant and tensor.elements > 1:
                return f"; its {shape_text(tensor.shape)} constant was made for one input size"
    return ""


def _check(node: Node, outputs: list[Tensor], least_side: int) -> None:
    for tensor in outputs:
        elements = tensor.elements
        if not isinstance(elements, int):  # an attribute of the wrong type
            raise TypeError
        if len(tensor.shape) > limits.RANK or elements > limits.TENSOR_ELEMENTS:
            most = f"{limits.TENSOR_ELEMENTS:,} elements and {limits.RANK} axes"
            raise TensorTooLargeError(node, f"its output of {shape_text(tensor.shape)} is over the limit of {most}")
        if min(tensor.shape, default=1) < (0 if tensor.constant else least_side):
            raise ShapeError(f"its output would be {shape_text(tensor.shape)}, which is empty")


def _inferred_by_onnx(operation: Operation, opset: int) -> list[Tensor] | None:
    """Ask ONNX for the outputs of a standard operator that has no shape rule here, such as an FFT or a loss.

    Returns None if ONNX does not know the operator, or cannot fix every side.
    """
    if "proto" not in operation.node.attrs or operation.node.domain:
        return None
    import onnx

    proto = onnx.NodeProto.FromString(operation.attr("proto"))
    proto.input[:] = operation.node.inputs
    proto.output[:] = operation.node.outputs
    types = {}
    values = {}
    for name, tensor in zip(operation.node.inputs, operation.inputs, strict=True):
        if tensor:
            types[name] = onnx.helper.make_tensor_type_proto(type_number(tensor.dtype), tensor.shape)
        if tensor and tensor.value is not None:
            values[name] = onnx.numpy_helper.from_array(tensor.value, name)

    refusals = (onnx.defs.SchemaError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError)
    try:
        schema = onnx.defs.get_schema(proto.op_type, opset)
        opsets = [onnx.helper.make_opsetid("", opset)]
        found = onnx.shape_inference.infer_node_outputs(schema, proto, types, values, opset_imports=opsets)
    except (*refusals, RuntimeError, KeyError):
        return None

    outputs = []
    for name in operation.node.outputs:
        kind = found.get(name, onnx.TypeProto()).tensor_type
        is_fixed = kind.HasField("shape") and all(side.HasField("dim_value") for side in kind.shape.dim)
        if name and not is_fixed:
            return None
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type or onnx.TensorProto.FLOAT).name
        outputs.append(Tensor(tuple(side.dim_value for side in kind.shape.dim), dtype))
    return outputs
