"""Collect the nodes that replace one node when a model moves to another opset."""

from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node, Shape, Tensor, constant_of
from c7xsim.graph.shapes import Operation


class InexpressibleError(Exception):
    """An opset has no equivalent of a node. The message says why, and does not name the node."""


class Spelling(Struct):
    """The nodes and constants that express one node at another opset. While `nodes` is empty, the node stays."""

    node: Node
    graph: Graph
    opset: int
    file_opset: int
    sized: bool  # whether the shapes of its inputs are the same on every frame
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, Tensor] = field(default_factory=dict)

    @property
    def operation(self) -> Operation:
        return Operation.of(self.graph, self.node)

    @property
    def source(self) -> str:
        """The name of the node's first input."""
        return self.node.inputs[0]

    def fixed_shape(self, name: str) -> Shape:
        """Return the shape of one of the node's tensors, provided that it can be baked into the model."""
        if not self.sized:
            raise InexpressibleError("its input's shape is only known when the network runs")
        return self.graph.tensors[name].shape

    def scalar(self, value: float) -> str:
        """Add a constant of the input's type, and return its name."""
        return self.constant(constant_of(np.array(value, self.operation.tensor().dtype)))

    def constant(self, tensor: Tensor) -> str:
        name = f"{self.node.outputs[0]}/constant_{len(self.constants)}"
        self.constants[name] = tensor
        return name

    def step(self, op: str, *inputs: str, **attrs: Any) -> str:
        """Add an intermediate node, and return the name of its output."""
        suffix = f"/{op}_{len(self.nodes)}"
        output = self.node.outputs[0] + suffix
        self.nodes.append(Node(self.node.name + suffix, op, inputs, (output,), attrs, self.node.sources))
        return output

    def finish(self, op: str, *inputs: str, **attrs: Any) -> None:
        """Add the last node, which takes the old one's name and output."""
        if any(self.node.outputs[1:]):
            raise InexpressibleError("that opset can compute only its first output")
        self.nodes.append(replace(self.node, op=op, inputs=inputs, outputs=self.node.outputs[:1], attrs=attrs))

    def amend(self, inputs: tuple[str, ...] | None = None, **changes: Any) -> None:
        """Keep the node, with other inputs or attributes. An attribute of None is removed."""
        attrs = {}
        for key, value in {**self.node.attrs, **changes}.items():
            if value is not None:
                attrs[key] = value
        self.node = replace(self.node, inputs=inputs or self.node.inputs, attrs=attrs)
        self.nodes = [self.node]
