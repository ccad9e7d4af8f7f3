"""Estimate how large a tensor's values may be, so that a rewrite that is exact only on paper knows its limits.

Ordinary data has the magnitude 1. A mask's is huge or infinite, and that of a tensor that may hold NaN is NaN.
A layer with learned weights gives ordinary data, since a network that fed it a mask would not work.
"""

from collections.abc import Callable
from functools import lru_cache
from math import inf, isnan, nan, prod

import numpy as np

from c7xsim.graph.ir import Array, Graph, Node, Tensor
from c7xsim.graph.shapes import MALFORMED, Operation, ShapeError
from c7xsim.graph.shapes.arithmetic import clip_bounds
from c7xsim.graph.topology import depth_first

HUGE = 2048  # added to data and taken off again, a number this large leaves an error of 1e-4
WEIGHTED_OPS = ("Conv", "ConvTranspose", "MatMul", "Gemm", "Einsum")
_ORDINARY = 1.0
_LARGEST_FLOAT = float(np.finfo(np.float32).max)
_BOUNDED_OPS = ("Sigmoid", "HardSigmoid", "Tanh", "Erf")
_NORMALISING_OPS = ("Softmax", "LayerNormalization", "InstanceNormalization", "GroupNormalization", "RMSNormalization")
_MASKED_OPS = ("Softmax", "LogSoftmax", "ReduceMax", "ReduceMin", "Max", "Min", "Sigmoid", "Exp")  # these undo a mask
_SIGN_KEEPING_OPS = ("Sqrt", "Expand", "Reshape", "Unsqueeze", "Transpose", "Cast", "ReduceSum", "ReduceMean")


class Magnitudes:
    """The magnitudes of one graph's tensors. Each is worked out when it is first asked for."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._producers = dict(graph.producers)
        for node in graph.folded:
            self._producers.update(dict.fromkeys(node.outputs, node))
        self._known: dict[str, float] = {}

    def of(self, name: str) -> float:
        """Return the size that the tensor's largest value may have."""
        for each in depth_first([name], self._operands):
            if each not in self._known:
                magnitude = self._estimate(each)
                self._known[each] = inf if magnitude > _LARGEST_FLOAT else magnitude
        return self._known[name]

    def is_ordinary(self, name: str) -> bool:
        """Tell whether the tensor can be added to data without rounding the data away."""
        return self.of(name) < HUGE

    def is_finite(self, name: str) -> bool:
        """Tell whether the tensor is free of infinities and NaN."""
        return self.of(name) < inf

    def _operands(self, name: str) -> list[str]:
        """Return the tensors that this one's magnitude depends on."""
        node, tensor = self._producers.get(name), self._graph.tensors[name]
        if node is None or name in self._known or tensor.has_values or "float" not in tensor.dtype:
            return []
        if node.op in WEIGHTED_OPS and len(self._graph.variable_inputs(node)) < 2:
            return []
        guarded = guarded_by(self._graph, node)
        if guarded:
            return [node.inputs[1]] if self._graph.producers[guarded].op == "Softmax" else list(node.inputs[1:])
        return [operand for operand in node.inputs if operand]

    def _estimate(self, name: str) -> float:
        graph = self._graph
        tensor = graph.tensors[name]
        if "float" not in tensor.dtype:
            return _ORDINARY
        if tensor.has_values:
            return _largest(tensor)
        if name in graph.inputs:
            return inf if may_be_a_mask(graph, name) else _ORDINARY
        sizes = [self._known[operand] for operand in self._operands(name)]
        if any(map(isnan, sizes)):
            return nan
        return self._of_result(self._producers[name], sizes) if sizes else _ORDINARY

    def _of_result(self, node: Node, sizes: list[float]) -> float:
        match node.op:
            case "Add" | "Sub" | "Sum":
                return sum(sizes)
            case "Mul":
                return prod(sizes)
            case "Div" | "Reciprocal":
                return self._of_quotient(node.inputs[-1], sizes[0])
            case "Pow":
                is_growing = self._holds(node.inputs[1], lambda exponents: exponents >= 0)
                return sizes[0] if is_growing or self._is_positive(node.inputs[0]) else inf
            case "Log":
                return _ORDINARY if self._is_positive(node.inputs[0]) else inf
            case "Exp":
                return HUGE
            case "Clip":
                return min(sizes[0], max(map(abs, self._bounds(node))))
        if node.op in _NORMALISING_OPS:
            return _ORDINARY if sizes[0] < inf else nan
        return _ORDINARY if node.op in (*WEIGHTED_OPS, *_BOUNDED_OPS) else max(sizes)

    def _of_quotient(self, divisor: str, dividend_size: float) -> float:
        tensor = self._graph.tensors[divisor]
        if tensor.has_values:
            least = float(abs(tensor.load()).min(initial=inf))
            return dividend_size / least if least else nan
        return dividend_size if tensor.constant or self._is_positive(divisor) else nan

    def _is_positive(self, name: str) -> bool:
        """Tell whether a tensor is kept off zero in one of the usual ways, such as by adding an epsilon."""
        node = self._producers.get(name)
        while node and node.op in _SIGN_KEEPING_OPS:
            node = self._producers.get(node.inputs[0])
        if node is None:
            return False
        if node.op == "Clip":
            return self._bounds(node)[0] > 0
        has_epsilon = any(self._holds(operand, lambda values: values > 0) for operand in node.inputs if operand)
        return node.op in ("Add", "Max") and has_epsilon

    def _holds(self, name: str, test: Callable[[Array], Array]) -> bool:
        value = self._graph.tensors[name].value
        return value is not None and bool(test(value).all())

    def _bounds(self, clip: Node) -> tuple[float, float]:
        operation = Operation.of(self._graph, clip)
        try:
            return clip_bounds(operation)
        except (ShapeError, *MALFORMED):  # a bound is known only at run time
            return -inf, inf


@lru_cache(maxsize=256)  # a search asks again for each candidate
def _largest(constant: Tensor) -> float:
    return float(abs(constant.load()).max(initial=0))


def guarded_by(graph: Graph, node: Node) -> str | None:
    """Return x if the node is Where(IsNaN(x), something, x), and a node computes x."""
    test = graph.producers.get(node.inputs[0]) if node.op == "Where" else None
    is_guard = test and test.op == "IsNaN" and test.inputs[0] == node.inputs[2]
    return node.inputs[2] if is_guard and node.inputs[2] in graph.producers else None


def may_be_a_mask(graph: Graph, name: str) -> bool:
    """Tell whether one of several inputs may be added to scores to hide some, since no weighted layer gets it."""

    def results(tensor: str) -> list[str]:
        reached: list[str] = []
        for reader in graph.consumers.get(tensor, ()):
            if reader.op not in _MASKED_OPS:
                reached += reader.outputs
        return reached

    if sum("float" in graph.tensors[other].dtype for other in graph.inputs) < 2:
        return False
    producers = [graph.producers.get(tensor) for tensor in depth_first([name], results)]
    return not any(node and node.op in WEIGHTED_OPS for node in producers)
