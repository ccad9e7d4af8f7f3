"""What the planner produces."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from c7xsim.compiler.program import Layer, Program
from c7xsim.cost.schedule import Schedule

Memory = Literal["l3", "ddr", "shared"]  # the last two are both DDR


class Layout(Struct, frozen=True):
    """How a tensor lies in its buffer: plane after plane."""

    pad_rows: int  # above and below each plane
    pad_columns: int  # between rows, and shared by them
    line_pitch: int  # elements
    channel_pitch_bytes: int
    planes: int
    size_bytes: int


class Life(NamedTuple):
    """The steps for which a buffer must be kept."""

    first_step: int
    last_step: int


class Buffer(Struct, frozen=True):
    """A range of addresses, held for a range of steps."""

    name: str
    memory: Memory
    address: int
    size_bytes: int
    first_step: int
    last_step: int
    role: Literal["tensor", "work"] = "tensor"  # work: a layer's staged weights and outgoing blocks

    @property
    def end(self) -> int:
        """The first address past the buffer."""
        return self.address + self.size_bytes

    @property
    def steps(self) -> range:
        """The steps in which the buffer is live."""
        return range(self.first_step, self.last_step + 1)


class Part(Struct, frozen=True):
    """The piece of a layer's output that one core computes at a time."""

    rows: int
    channels: int
    slices: int = 1  # times it is repeated, in a super-tiled chain
    cores: int = 1
    stitched: int = 1  # frames that go through it side by side
    turns: int = 1  # times it is repeated, where frames are not stitched together

    @property
    def is_whole(self) -> bool:
        """Whether the part has all the layer's rows and channels."""
        return self.slices == 1 and self.cores == 1

    @property
    def repeats(self) -> int:
        """How often the layer is set up and run in one call."""
        return self.slices * self.turns


class Chain(Struct, frozen=True, order=True):
    """Steps that run in turn on each horizontal slice."""

    first_step: int
    last_step: int
    slices: int

    @property
    def steps(self) -> range:
        """The indices of the chain's steps."""
        return range(self.first_step, self.last_step + 1)


class Step(Struct, frozen=True):
    """A layer, and how it is run."""

    layer: Layer
    part: Part
    schedule: Schedule
    fills_padding: bool = False
    synchronises: bool = False


class Plan(Struct, frozen=True, eq=False):
    """A program's layers in the order that they run, and where every tensor lives."""

    program: Program
    steps: tuple[Step, ...]
    layouts: Mapping[str, Layout]
    buffers: Mapping[str, Buffer]
    buffer_names: Mapping[str, str]  # of each value; a reshape shares its input's
    chains: tuple[Chain, ...] = ()
    replicas: int = 1
    first_fit_extra_cycles: float = 0  # estimated: what a plan like TI's would add, which fills L3 as tensors come

    def buffer_of(self, value: str) -> Buffer:
        """Return the buffer that a value lives in."""
        return self.buffers[self.buffer_names[value]]

    @property
    def l2_peak_bytes(self) -> int:
        """The most L2 that any layer takes."""
        return max((step.schedule.l2_bytes for step in self.steps), default=0)

    @property
    def l3_peak_bytes(self) -> int:
        """The highest L3 address in use."""
        return max((buffer.end for buffer in self.buffers.values() if buffer.memory == "l3"), default=0)
