"""What the compiler produces: layers, and the tensors between them."""

from collections.abc import Mapping
from functools import lru_cache
from math import prod
from typing import Literal, NamedTuple

from msgspec import Struct

from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.control_flow import BodyWork
from c7xsim.graph.ir import Shape
from c7xsim.graph.layer_kinds import LayerKind, RowCut
from c7xsim.graph.shapes.windows import Window
from c7xsim.targets.kernels import Kernel, Unit


class Dims(NamedTuple):
    frames: int
    channels: int
    height: int
    width: int

    @property
    def planes(self) -> int:
        return self.frames * self.channels


@lru_cache(maxsize=1024)  # a network has few shapes, and every pass asks
def dims_of(shape: Shape) -> Dims:
    """TIDL aligns axes to the right: [1, N] is 1x1x1xN."""
    padded = (1, 1, 1, *shape)
    return Dims(prod(padded[:-3]), *padded[-3:])


class Value(Struct, frozen=True):
    """A tensor that layers read or write."""

    shape: Shape
    bits: int
    origin: str  # the graph's tensor, of which this may be one subgraph's copy
    shared: bool = False  # the Arm can reach it, so it lives in shared DDR

    @property
    def dims(self) -> Dims:
        return dims_of(self.shape)

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.bits // 8


# objectness: YOLOv3 to v7, and YOLOX. anchor-free: YOLOv8 and its successors. The other two are kinds of SSD.
HeadKind = Literal["objectness", "anchor-free", "sigmoid", "softmax"]


class Scoring(Struct, frozen=True):
    """What decides how many boxes a detection layer must sort and suppress."""

    threshold: float
    top_k: int
    head: HeadKind

    @property
    def softmax(self) -> bool:
        """Whether the scores of a box's classes are made to sum to one."""
        return self.head == "softmax"


_NO_BODY = BodyWork(0, 0)
_ONE_PIXEL = Window()


class Layer(Struct, frozen=True):
    """One or more fused nodes, which one kernel runs."""

    name: str
    op: str  # of the node that it was lowered from
    kind: LayerKind
    kernel: Kernel
    nodes: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    shape: Shape  # of what the kernel computes, before any reshape fused into it
    stage: int  # stages run in order, each wholly on the Arm or one subgraph on the C7x
    window: Window = _ONE_PIXEL
    inner: int = 0  # the side that a matmul sums over
    weights: int = 0  # elements
    macs: int = 0
    all_macs: int = 0  # with those that published counts, and so `macs`, leave out
    bits: int = 8
    slowdown: str = ""  # names a timing constant, on a release whose kernel for it was known to be slow
    activated: bool = False
    refused: bool = False
    scoring: Scoring | None = None  # of a detection layer
    body: BodyWork = _NO_BODY  # what an If, Loop or Scan runs, in all its passes

    @property
    def type(self) -> str:
        """The name that results give to this kind of layer."""
        return self.op.lower() if self.kind is kinds.OTHER else self.kind.name

    @property
    def unit(self) -> Unit:
        return self.kernel.unit

    @property
    def weight_bytes(self) -> int:
        return self.weights * self.bits // 8

    @property
    def on_arm(self) -> bool:
        return self.kernel.unit == "arm"

    @property
    def cut_by_rows(self) -> RowCut:
        """How far the layer may be split into bands of rows."""
        return self.kind.cut_by_rows if self.kernel.by_rows else "never"

    @property
    def cut_by_channels(self) -> bool:
        """Whether cores can each compute some of the layer's output channels."""
        if self.kernel.mixes_channels:
            return self.window.groups == 1
        return self.kernel.by_channel or self.kind.by_matrix

    @property
    def keeps_pitch(self) -> bool:
        """Whether the layer's output is padded as its input is."""
        return self.kernel.keeps_pitch and not self.kind.upsamples

    @property
    def overwrites_by_planes(self) -> bool:
        """Whether the layer is done with an input plane once it writes that plane of its output."""
        return self.kernel.in_place and not self.kind.upsamples

    @property
    def overwrites_by_rows(self) -> bool:
        """Whether the layer is done with a pixel of every input channel once it writes that pixel of its output."""
        return self.kind is kinds.CONV and self.window.strides == (1, 1) and self.window.groups == 1


class Subgraph(Struct, frozen=True):
    """A stage that runs on the C7x without a return to the Arm."""

    stage: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    arm_convert_bytes: tuple[int, int]  # read and written by the Arm to convert its inputs; its outputs
    handover_bytes: int  # copied between it and other stages


class Program(Struct, frozen=True, eq=False):
    """What one core runs in one call."""

    layers: tuple[Layer, ...]
    values: Mapping[str, Value]
    subgraphs: tuple[Subgraph, ...] = ()
    edge_bytes: int = 0  # the network's own inputs and outputs, as the runtime copies them
