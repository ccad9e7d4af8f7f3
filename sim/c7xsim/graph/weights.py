"""Constants that are computed from other constants, as late as possible: derived weights and folded nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from c7xsim.base.units import ELEMENT_BITS
from c7xsim.graph.ir import Array, Shape, Tensor, constant_of
from c7xsim.graph.shapes import Operation

LARGEST_FOLDED = 4096  # elements
LARGEST_FLOAT_PARAMETER = 16  # scales and bounds; anything longer is a weight


class Derived(Struct, frozen=True):
    """Computes `function` of the values of `operands`, with `settings` as its keyword arguments."""

    shape: Shape
    dtype: str
    function: Callable[..., Array]
    operands: tuple[Tensor, ...]
    settings: Mapping[str, Any]

    def exist(self) -> bool:
        return all(operand.has_values for operand in self.operands)

    def load(self) -> Array:
        values = [operand.load() for operand in self.operands]
        return self.function(*values, **self.settings).astype(self.dtype, copy=False).reshape(self.shape)


def derived(
    shape: Sequence[int], dtype: str, function: Callable[..., Array], /, *operands: Tensor, **settings: Any
) -> Tensor:
    """Return a constant of this shape whose values are `function(*values of the operands, **settings)`.

    Nothing is loaded or computed here. `function` must be defined at a module's top level, so that the tensor can be
    pickled. Its result is cast to `dtype` and reshaped to `shape`.
    """
    weights = Derived(tuple(shape), dtype, function, operands, settings)
    return Tensor(tuple(shape), dtype, constant=True, weights=weights)


def folded(operation: Operation, outputs: list[Tensor]) -> list[Tensor]:
    """Return the outputs of a node whose inputs are all constant, as constants.

    Small ones, such as shape arithmetic, are computed at once, and the rest when their values are asked for.
    """
    from c7xsim.graph.evaluation import EVALUATED, evaluate

    plain_types = all(output.dtype in ELEMENT_BITS and output.dtype != "bfloat16" for output in outputs)
    if operation.node.op not in EVALUATED or not plain_types or _reads_unevaluated(operation):
        return [Tensor(output.shape, output.dtype, constant=True) for output in outputs]

    small = all(output.elements <= LARGEST_FOLDED for output in outputs)
    at_hand = all(tensor.value is not None for tensor in operation.inputs if tensor)
    if small and (at_hand or operation.node.op in ("Shape", "Size")):
        return [constant_of(values) for values in evaluate(operation, outputs)]

    constants = []
    for index, output in enumerate(outputs):
        weights = Folded(operation, outputs, index)
        constants.append(Tensor(output.shape, output.dtype, constant=True, weights=weights))
    return constants


def _reads_unevaluated(operation: Operation) -> bool:
    """Tell whether the node needs a constant that c7xsim cannot compute, such as the output of a Sin."""
    if operation.node.op in ("Shape", "Size"):
        return False
    for tensor in operation.inputs:
        if tensor and tensor.elements and tensor.value is None and tensor.weights is None:
            return True
    return False


class Folded(Struct, frozen=True):
    """Computes one output of a node whose inputs are all constant, when its values are asked for."""

    operation: Operation
    outputs: list[Tensor]
    index: int

    def exist(self) -> bool:
        return all(tensor.has_values for tensor in self.operation.inputs if tensor)

    def load(self) -> Array:
        from c7xsim.graph.evaluation import evaluate

        loaded = [tensor and constant_of(tensor.load()) for tensor in self.operation.inputs]
        return evaluate(Operation(self.operation.node, loaded), self.outputs)[self.index]
