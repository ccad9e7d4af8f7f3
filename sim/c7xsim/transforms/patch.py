"""Build the nodes that replace part of a graph."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node, Shape, Tensor, constant_of, read_by
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import MALFORMED, Operation, ShapeError
from c7xsim.graph.topology import depth_first
from c7xsim.transforms.magnitudes import WEIGHTED_OPS
from c7xsim.transforms.rewrite import Context, Finder, Site, sources_of

_STEP_OPS = ("Floor", "Ceil", "Round", "Mod", "Sign", "Equal")
_ORDER_OPS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual")  # ties are common only between two variables


class NoMatchError(Exception):
    """The rewrite does not apply here."""


class Patch:
    """A builder of the change at one node. Each method that adds a node returns the name of its result."""

    def __init__(self, context: Context, node: Node) -> None:
        self.context = context
        self.graph = context.graph
        self.node = node
        self.operation = Operation.of(context.graph, node)
        self._absorbed: list[Node] = []
        self._added: list[Node] = []
        self._tensors: dict[str, Tensor] = {}
        self._numbers = count(1)
        self.absorb(node)

    @property
    def source(self) -> str:
        """Return the name of the node's first input."""
        return self.node.inputs[0]

    @property
    def in_shape(self) -> Shape:
        return self.graph.in_shape(self.node)

    @property
    def out_shape(self) -> Shape:
        return self.graph.out_shape(self.node)

    @property
    def has_constant_parameters(self) -> bool:
        """Tell whether the node's first input is its only variable one."""
        return self.graph.variable_inputs(self.node) == [self.source]

    def tensor(self, name: str) -> Tensor:
        """Return a tensor of the graph, or one that this patch has added."""
        return self._tensors.get(name) or self.graph.tensors[name]

    def shape(self, name: str) -> Shape:
        """Return the shape of a tensor of the graph, or of one that this patch has added."""
        return self.tensor(name).shape

    def absorb(self, *nodes: Node) -> None:
        """Record that the new nodes do the work of these nodes too.

        A node whose shapes are known only at run time, or whose weights are quantised, raises NoMatchError.
        """
        stored = self.context.pinned_model.constants
        for node in nodes:
            if not self.context.unsized.isdisjoint(node.outputs):
                raise NoMatchError
            for name in filter(None, node.inputs):
                if self.graph.tensors[name].constant and name not in stored:
                    raise NoMatchError
            self._absorbed.append(node)

    def absorb_producer(self, name: str, *ops: str) -> Node:
        """Absorb and return the node that produces this tensor. Raise NoMatchError unless it is one of `ops`."""
        node = self.graph.producers.get(name)
        if node is None or node.op not in ops:
            raise NoMatchError
        self.absorb(node)
        return node

    def require_ordinary(self, *names: str) -> None:
        """Raise NoMatchError if any of the graph's tensors may hold a mask, which would round away data added to it."""
        if not all(map(self.context.magnitudes.is_ordinary, names)):
            raise NoMatchError

    def require_finite(self, *names: str) -> None:
        """Raise NoMatchError if any of the graph's tensors may hold an infinity or NaN."""
        if not all(map(self.context.magnitudes.is_finite, names)):
            raise NoMatchError

    def require_smooth_readers(self) -> None:
        """Raise NoMatchError if the result's last bit matters, as it does to a Floor or to a test for equality."""
        graph = self.graph

        def readers(node: Node) -> list[Node]:
            found: list[Node] = []
            for name in node.outputs:
                found += [reader for reader in graph.consumers.get(name, ()) if reader.op not in WEIGHTED_OPS]
            return found

        if any(_is_a_step(graph, node) for node in depth_first([self.node], readers)):
            raise NoMatchError

    def add(self, op: str, *inputs: str | Tensor | float, **attrs: Any) -> str:
        """Add a node. Each input is a tensor's name, a constant, or a number that stands for a scalar."""
        name = self._fresh(op)
        self._append(Node(name, op, tuple(map(self._named, inputs)), (name,), attrs))
        return name

    def add_several(self, op: str, source: str, outputs: int, **attrs: Any) -> tuple[str, ...]:
        """Add a node that has several outputs."""
        name = self._fresh(op)
        results = tuple(self._fresh("output") for _ in range(outputs))
        self._append(Node(name, op, (source,), results, attrs))
        return results

    def split(self, source: str, lengths: Sequence[int], axis: int) -> tuple[str, ...]:
        """Add a Split into pieces of these lengths."""
        return self.add_several("Split", source, len(lengths), axis=axis, split=list(lengths))

    def repeat(self, node: Node, *inputs: str | Tensor, **attrs: Any) -> str:
        """Add a copy of a node, with its first inputs and some attributes changed."""
        return self.add(node.op, *inputs, *node.inputs[len(inputs) :], **{**node.attrs, **attrs})

    def reshape(self, source: str, shape: Sequence[int]) -> str:
        """Add a Reshape, unless the tensor has that shape already. A Reshape just before it is bypassed."""
        producer = self._producer(source)
        if producer and producer.op == "Reshape" and self.shape(source) != tuple(shape):
            source = producer.inputs[0]
        if self.shape(source) == tuple(shape):
            return source
        return self.add("Reshape", source, shape=list(shape))

    def transpose(self, source: str, order: Sequence[int]) -> str:
        """Add a Transpose, or at most a Reshape where no data would move."""
        shape = self.shape(source)
        long_axes = [axis for axis in order if shape[axis] > 1]
        if long_axes == sorted(long_axes):
            return self.reshape(source, [shape[axis] for axis in order])
        return self.add("Transpose", source, perm=list(order))

    def slice(self, source: str, axis: int, start: int, end: int) -> str:
        """Add a Slice of one axis, unless it would take the whole axis."""
        if (start, end) == (0, self.shape(source)[axis]):
            return source
        return self.add("Slice", source, starts=[start], ends=[end], axes=[axis])

    def crop(self, source: str) -> str:
        """Add the Slices that cut a tensor's height and width down to those of the node's output."""
        for axis in (2, 3):
            source = self.slice(source, axis, 0, self.out_shape[axis])
        return source

    def negate(self, source: str) -> str:
        """Add a Mul by -1, which every release supports."""
        return self.add("Mul", source, -1)

    def site(self, result: str, least_opset: int = 0) -> Site:
        """Return the finished change, in which `result` takes the place of the node's output."""
        return self.site_of({self.node.outputs[0]: result}, least_opset)

    def site_of(self, results: Mapping[str, str], least_opset: int = 0) -> Site:
        """Return the finished change. `results` maps the graph's tensors to those that take their place."""
        if 0 < self.context.model.opset < least_opset and not self.context.fits_opset(least_opset):
            raise NoMatchError
        replaced = self._replaced_nodes(results)
        self.require_finite(*self._newly_weighted())
        old_names: dict[str, str] = {}
        aliases = {}
        for old, new in results.items():
            if new in self._tensors and new not in old_names:
                old_names[new] = old
            else:
                aliases[old] = old_names.get(new, new)
        sources = sources_of(self._absorbed)
        added = self._with_old_names(old_names, sources)
        constants = {name: tensor for name, tensor in self._tensors.items() if tensor.constant}
        return Site(self.node.name, sources, replaced, added, constants, aliases, least_opset)

    def _newly_weighted(self) -> set[str]:
        """Return the variables that only now meet weights. A weight of 0 would turn an infinity into NaN."""
        if not any(node.op in WEIGHTED_OPS for node in self._added):
            return set()
        read = {name for name in read_by(self._added) if name not in self._tensors}
        weighted = read_by(node for node in self._absorbed if node.op in WEIGHTED_OPS)
        return {name for name in read.difference(weighted) if not self.graph.tensors[name].constant}

    def _replaced_nodes(self, results: Mapping[str, str]) -> frozenset[str]:
        replaced = set()
        for old, new in results.items():
            if self.shape(old) != self.shape(new):
                raise NoMatchError
            producer = self.graph.producers[old]
            for name in filter(None, producer.outputs):
                is_used = name in self.graph.consumers or name in self.graph.outputs
                if is_used and name not in results:
                    raise NoMatchError
            replaced.add(producer.name)
        return frozenset(replaced)

    def _with_old_names(self, old_names: dict[str, str], sources: tuple[str, ...]) -> tuple[Node, ...]:
        """Give each result, and the node that produces it, its old name, since TIDL's configs name both."""
        nodes: dict[str, Node] = {}
        for node in self._added:
            name = node.name
            if node.outputs[0] in old_names:
                name = self.graph.producers[old_names[node.outputs[0]]].name
            if name in nodes:
                name = node.name
            inputs = tuple(old_names.get(tensor, tensor) for tensor in node.inputs)
            outputs = tuple(old_names.get(tensor, tensor) for tensor in node.outputs)
            nodes[name] = replace(node, name=name, inputs=inputs, outputs=outputs, sources=sources)
        return tuple(nodes.values())

    def _append(self, node: Node) -> None:
        shape_rule = operator_named(node.op).shape_rule
        if shape_rule is None:
            raise NoMatchError
        operands = [self.tensor(name) if name else None for name in node.inputs]
        self._tensors.update(zip(node.outputs, shape_rule(Operation(node, operands)), strict=False))
        self._added.append(node)

    def _producer(self, name: str) -> Node | None:
        for node in self._added:
            if name in node.outputs:
                return node
        return self.graph.producers.get(name)

    def _named(self, operand: str | Tensor | float) -> str:
        if isinstance(operand, str):
            return operand
        if not isinstance(operand, Tensor):
            operand = constant_of(np.array(operand, np.float32))
        name = self.context.constant_names.get(operand)
        if name not in self.context.pinned_model.constants:
            name = self._fresh("weights")
            self._tensors[name] = operand
        return str(name)

    def _fresh(self, stem: str) -> str:
        while True:
            name = f"{self.node.name}/{stem}_{next(self._numbers)}"
            if name not in self.context.names:
                return name


def _is_a_step(graph: Graph, node: Node) -> bool:
    if node.op == "Cast":
        return "float" in graph.tensors[node.inputs[0]].dtype and "float" not in node.attrs["to"]
    return node.op in _STEP_OPS or (node.op in _ORDER_OPS and len(graph.variable_inputs(node)) > 1)


def _works_on_float32(graph: Graph, node: Node) -> bool:
    data = node.inputs[1:] if node.op == "Where" else node.inputs
    return bool(data) and graph.tensors[data[0]].dtype == "float32"


def at_each(*ops: str) -> Callable[[Callable[[Patch], Site | None]], Finder]:
    """Return a decorator that makes a finder, which tries the function at each float32 node of these operators."""

    def finder_of(attempt: Callable[[Patch], Site | None]) -> Finder:
        def find(context: Context) -> list[Site]:
            sites = []
            for node in context.graph.nodes:
                if node.op not in ops or not _works_on_float32(context.graph, node):
                    continue
                try:
                    site = attempt(Patch(context, node))
                except (NoMatchError, ShapeError, *MALFORMED):  # a parameter may be invalid, or known only at run time
                    continue
                if site:
                    sites.append(site)
            return sites

        return find

    return finder_of
