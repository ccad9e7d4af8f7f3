"""One limit of TIDL, and the view of a node that its test is written against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from c7xsim.graph.ir import Graph, Node, Shape, real_rank
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.targets.releases import NEWEST, RELEASES, Release, parse_release

# refused: an import error, or an Arm fallback. slow: accepted, but slow or not validated by TI.
# unsafe: accepted, but a user's results were bad.
Support = Literal["refused", "slow", "unsafe"]

TABLES = "edgeai-tidl-tools, supported_ops_rts_versions.md of each release (operators.md from 11.2)"
TRANSFORMERS = "edgeai-tidl-tools, tidl_fsg_vtfr.md"
W, H, C = 1, 2, 3  # axes, counted from the last


@dataclass(frozen=True)
class Subject:
    graph: Graph
    node: Node
    bits: int
    frames: int  # the model's own batch

    @cached_property
    def operation(self) -> Operation:
        return Operation.of(self.graph, self.node)

    @cached_property
    def window(self) -> Window:
        return window_of(self.operation)

    @property
    def shape(self) -> Shape:
        return self.graph.in_shape(self.node)

    @property
    def result(self) -> Shape:
        return self.graph.out_shape(self.node)

    @property
    def variable_shapes(self) -> list[Shape]:
        return [self.graph.tensors[name].shape for name in self.graph.variable_inputs(self.node)]

    @property
    def from_onnx(self) -> bool:
        return self.node.file_op in ("", "Upsample", "Resize")

    @property
    def from_tflite(self) -> bool:
        return "file_code" in self.node.attrs

    @property
    def from_caffe(self) -> bool:
        return not self.from_onnx and not self.from_tflite

    def axis(self, default: int) -> int:
        """The node's axis, counted from the last: W, H, C."""
        return len(self.shape) - self.operation.axis(default)

    def is_flat(self, shape: Shape) -> bool:
        """One row for each frame."""
        return real_rank(shape[1:] if shape[:1] == (self.frames,) else shape) <= 1


@dataclass(frozen=True)
class Rule:
    id: str
    ops: str  # separated by spaces; "*" is every operator
    support: Support
    releases: str  # "8.0-9.2", "10.0-", "-8.6", or one release
    sentence: str
    fix: str
    broken_by: Callable[[Subject], object] = lambda _: True
    chips: tuple[str, ...] = ()  # none means all
    source: str = TABLES
    inferred: bool = False
    slowdown: float = 1  # of the kernel, where TI gave a figure

    @cached_property
    def span(self) -> tuple[Release, Release]:
        first, dash, last = self.releases.partition("-")
        return parse_release(first or RELEASES[0]), parse_release((last or NEWEST) if dash else first)

    def holds_on(self, release: Release, chip: str) -> bool:
        return self.span[0] <= release <= self.span[1] and (not self.chips or chip in self.chips)
