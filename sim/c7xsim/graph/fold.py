"""Nodes whose inputs are all constant. Shape arithmetic is worked out at once, and weights when they are asked for."""

from msgspec import Struct

from c7xsim.base.units import ELEMENT_BITS
from c7xsim.graph.ir import Array, Tensor, constant_of
from c7xsim.graph.shapes import Operation

LARGEST_FOLDED = 4096  # elements
LARGEST_FLOAT_PARAMETER = 16  # scales and bounds; anything longer is a weight


def folded(operation: Operation, outputs: list[Tensor]) -> list[Tensor]:
    """The outputs as constants, with their values at hand where those are small and known."""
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
    """It needs the values of a constant that has no source for them, such as the output of a Sin."""
    if operation.node.op in ("Shape", "Size"):
        return False
    for tensor in operation.inputs:
        if tensor and tensor.elements and tensor.value is None and tensor.weights is None:
            return True
    return False


class Folded(Struct, frozen=True):
    """One output of a node whose inputs are all constant."""

    operation: Operation
    outputs: list[Tensor]
    index: int

    def exist(self) -> bool:
        return all(tensor.has_values for tensor in self.operation.inputs if tensor)

    def load(self) -> Array:
        from c7xsim.graph.evaluation import evaluate

        loaded = [tensor and constant_of(tensor.load()) for tensor in self.operation.inputs]
        return evaluate(Operation(self.operation.node, loaded), self.outputs)[self.index]
