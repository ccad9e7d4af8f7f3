"""What the planner produces. Nothing here depends on a fitted constant."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from c7xsim.compiler.program import Layer, Program
from c7xsim.cost.dense import DenseCall, MatmulCall
from c7xsim.cost.depthwise import DepthwiseCall
from c7xsim.cost.detection import DetectionCall
from c7xsim.cost.vector import VectorCall

Memory = Literal["l3", "ddr", "shared"]  # the last two are both DDR
Route = Literal["l3_read", "ddr_read", "ddr_write"]
KernelCall = DenseCall | MatmulCall | DepthwiseCall | VectorCall | DetectionCall


class Layout(NamedTuple):
    pad_rows: int  # above and below each plane
    pad_columns: int  # between rows, and shared by them
    line_pitch: int  # elements
    channel_pitch_bytes: int
    size_bytes: int


@dataclass(frozen=True)
class Buffer:
    name: str
    memory: Memory
    address: int
    size_bytes: int
    first_step: int
    last_step: int
    role: Literal["tensor", "work"] = "tensor"  # work: a layer's staged weights and outgoing blocks
    overwrites: tuple[str, ...] = ()  # inputs that it is written over, in place

    @property
    def end(self) -> int:
        return self.address + self.size_bytes

    @property
    def steps(self) -> range:
        return range(self.first_step, self.last_step + 1)


class Move(NamedTuple):
    """One DMA transfer. Bytes may be fractional, where a tensor is spread evenly over blocks."""

    route: Route
    bytes: float
    rows: float  # contiguous runs


class Block(NamedTuple):
    loads: tuple[Move, ...]
    call: KernelCall
    result_bytes: float
    store: Move | None  # none if the kernel's own stores put the result in its place in L3


class Run(NamedTuple):
    block: Block
    repeats: int


@dataclass(frozen=True)
class Schedule:
    prologue: tuple[Move, ...] = ()  # done before the first block
    runs: tuple[Run, ...] = ()
    l2_bytes: int = 0
    l3_work_bytes: int = 0
    weights_path: str = "none"
    stores_directly: bool = False  # no room to stage the output, so the kernel waits on DDR

    @property
    def blocks(self) -> int:
        return sum(run.repeats for run in self.runs)


class Part(NamedTuple):
    """The piece of a layer's output that one core computes at a time."""

    rows: int
    channels: int
    slices: int = 1  # times it is repeated, in a super-tiled chain
    cores: int = 1


class Chain(NamedTuple):
    """Steps that run in turn on each horizontal slice."""

    first_step: int
    last_step: int
    slices: int

    @property
    def steps(self) -> range:
        return range(self.first_step, self.last_step + 1)


@dataclass(frozen=True)
class Step:
    layer: Layer
    part: Part
    schedule: Schedule
    fills_padding: bool = False
    synchronises: bool = False


@dataclass(frozen=True, eq=False)
class Plan:
    program: Program
    steps: tuple[Step, ...]
    layouts: Mapping[str, Layout]
    buffers: Mapping[str, Buffer]
    homes: Mapping[str, str]  # value -> its buffer; a reshape shares its input's
    chains: tuple[Chain, ...] = ()
    replicas: int = 1

    def buffer_of(self, value: str) -> Buffer:
        return self.buffers[self.homes[value]]

    @property
    def l2_peak_bytes(self) -> int:
        return max((step.schedule.l2_bytes for step in self.steps), default=0)

    @property
    def l3_peak_bytes(self) -> int:
        return max((buffer.end for buffer in self.buffers.values() if buffer.memory == "l3"), default=0)
