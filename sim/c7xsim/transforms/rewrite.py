"""Define a rewrite, the context that it is given, and the sites that it finds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
from msgspec import Struct

from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Model, Node, Shape, Tensor
from c7xsim.graph.pinning import pinned, sized_at_run_time
from c7xsim.targets.releases import Release
from c7xsim.transforms.magnitudes import Magnitudes
from c7xsim.writers.opsets import OpsetError, at_opset
from c7xsim.writers.spelling import InexpressibleError


@dataclass(frozen=True, eq=False)
class Context:
    """A network at one size, with the few facts about its target that rewrites need."""

    model: Model
    graph: Graph  # the model at the wanted size, before the compiler fuses anything
    release: Release  # with its patch number, which decides the versions of ONNX that load
    panel_channels: int  # output channels that the MMA works on at once
    _fits: dict[int, bool] = field(default_factory=dict, init=False, repr=False)  # by opset

    @property
    def input_shapes(self) -> dict[str, Shape]:
        return {name: self.graph.tensors[name].shape for name in self.graph.inputs}

    def fits_opset(self, opset: int) -> bool:
        """Tell whether every node can be written at this opset."""
        if opset not in self._fits:
            self._fits[opset] = _can_be_written(self.model, self.graph, opset)
        return self._fits[opset]

    @cached_property
    def pinned_model(self) -> Model:
        """Return the model as if it had been exported at the graph's size. Sites are applied to this model."""
        return pinned(self.model, self.graph)

    @cached_property
    def unsized(self) -> set[str]:
        """Return the tensors whose shapes depend on the data, such as those after a NonMaxSuppression."""
        return sized_at_run_time(self.model, self.graph)

    @cached_property
    def magnitudes(self) -> Magnitudes:
        return Magnitudes(self.graph)

    @cached_property
    def constant_names(self) -> dict[Tensor, str]:
        return {tensor: name for name, tensor in self.graph.tensors.items() if tensor.constant}

    @cached_property
    def names(self) -> frozenset[str]:
        """Return the name of every node and tensor."""
        return frozenset(self.graph.tensors).union(node.name for node in self.model.nodes)


class Site(Struct, frozen=True, eq=False):
    """One place where a rewrite applies, and the change that it makes there.

    In a rewrite that keeps the result, a tensor that keeps its name keeps its values. So any sites that replace
    different nodes can be applied together. Nodes that nothing needs afterwards fall away.
    """

    name: str  # of the node that it was found at; empty for a change to the whole network
    nodes: tuple[str, ...] = ()  # the file's nodes that it touches, as findings name them
    replaced: frozenset[str] = frozenset()  # names of the graph's nodes that go
    added: tuple[Node, ...] = ()
    constants: Mapping[str, Tensor] = msgspec.field(default_factory=dict)
    aliases: Mapping[str, str] = msgspec.field(default_factory=dict)  # a tensor that goes -> one with the same values
    least_opset: int = 0  # the oldest opset that has the added operators
    file_change: Callable[[Model], Model] | None = None  # made after the nodes have changed

    @property
    def lacks_weights(self) -> bool:
        """Tell whether new weights come from some that the file lacks, so that they cannot be written."""
        return not all(tensor.has_values for tensor in self.constants.values())


def sources_of(nodes: Iterable[Node]) -> tuple[str, ...]:
    """Return the names of the file's nodes that these nodes stand for, each once."""
    sources: dict[str, None] = {}
    for node in nodes:
        sources.update(dict.fromkeys(node.sources))
    return tuple(sources)


def _always(graph: Graph, node: Node) -> bool:
    return True


def is_a(op: str) -> Callable[[Graph, Node], bool]:
    """Return a test for the nodes of one operator, for use as `TiRule.applies_to`."""
    return lambda _, node: node.op == op


class TiRule(Struct, frozen=True):
    """A rule of TI's ONNX model optimizer that a rewrite stands for."""

    name: str  # as `model_surgery` spells it (edgeai-tidl-tools@0f9c448)
    on_by_default: bool
    applies_to: Callable[[Graph, Node], bool] = _always  # where TI's rule matches less than the rewrite does


Finder = Callable[[Context], list[Site]]


class Rewrite(Struct, frozen=True, kw_only=True):
    """A change to a network that may suit TIDL better. A simulation decides whether it does."""

    id: str
    description: str  # an instruction, such as "Replace ... with ..."
    matches: str  # what it looks for, for the docs
    ensures: str  # what it leaves in its place, for the docs
    sites: Finder  # finds where it applies, and loads no layer's weights
    keeps_result: bool = True  # False if the network must be trained again
    cures: tuple[str, ...] = ()  # the ids of the findings that it can remove
    may_be_faster: bool = False  # True if it is worth trying where nothing is refused
    ti_rules: tuple[TiRule, ...] = ()
    tried_after: str = ""  # the id of the rewrite that it follows, if that is not its place in its family

    def is_cure_for(self, finding: Finding) -> bool:
        """Tell whether the rewrite can remove findings of this kind."""
        return finding.id in self.cures


def _can_be_written(model: Model, graph: Graph, opset: int) -> bool:
    """Try to write each node at this opset, without loading any weights."""
    from c7xsim.writers.onnx_nodes import NodeWriter  # it imports onnx, which a TFLite run does without

    try:
        moved = at_opset(model, graph, opset)
        shapes = {entry.name: graph.tensors[entry.name].shape for entry in moved.inputs}
        writer = NodeWriter(infer(moved, shapes).tensors, opset, moved.file, resized=False)
        for node in moved.nodes:
            if node.op != "Detection":  # TIDL's own layer, which never reaches a file
                writer.proto(node)
    except (OpsetError, InexpressibleError):
        return False
    return True
