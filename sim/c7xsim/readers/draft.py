"""A model under construction, for formats whose operators must be translated."""

from collections.abc import Sequence
from typing import Any

from c7xsim.graph.ir import Node, Tensor

_SCORE_CONVERTERS = {"Softmax": "softmax", "Sigmoid": "sigmoid"}
_SAME_SCORES = ("Reshape", "Flatten", "Transpose", "Identity", "Concat", "QuantizeLinear", "DequantizeLinear")


class Draft:
    """Collects nodes and constants in the order in which a reader adds them."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[str, Tensor] = {}
        self._source = ""
        self._file_op = ""

    def translating(self, source: str, file_op: str) -> None:
        """Record that the nodes added from now on stand for this node of the file."""
        self._source, self._file_op = source, file_op

    def add(self, op: str, inputs: Sequence[str], outputs: Sequence[str] = (), **attrs: Any) -> str:
        """Add a node, and return the name of its first output. A name is made up if `outputs` is empty."""
        results = tuple(outputs) or (f"{self._source}:{len(self.nodes)}",)
        first = not self.nodes or self.nodes[-1].sources != (self._source,)
        name = self._source if first else f"{self._source}/{op}"
        self.nodes.append(Node(name, op, tuple(inputs), results, attrs, (self._source,), self._file_op))
        return results[0]

    def detection_attrs(self, scores: str, kept: int, threshold: float | None, top_k: int) -> dict[str, Any]:
        """Return the attributes that say how a detection layer scores boxes. A `top_k` below 1 means no limit."""
        attrs: dict[str, Any] = {"keep_top_k": kept, "through_reshapes": True}
        attrs["score_converter"] = self._score_converter(scores)
        if threshold is not None:
            attrs["confidence_threshold"] = threshold
        if top_k > 0:
            attrs["top_k"] = top_k
        return attrs

    def _score_converter(self, scores: str) -> str:
        """Return the function that turned a detector's logits into these scores: softmax, sigmoid or identity."""
        for node in reversed(self.nodes):
            if scores not in node.outputs:
                continue
            if node.op not in _SAME_SCORES:
                return _SCORE_CONVERTERS.get(node.op, "identity")
            scores = node.inputs[0]
        return "identity"

    def weights(self, *shape: int) -> str:
        """Add a constant of which only the shape is known, and return its name."""
        name = f"{self._source}:weights{len(self.constants)}"
        self.constants[name] = Tensor(shape, constant=True)
        return name
