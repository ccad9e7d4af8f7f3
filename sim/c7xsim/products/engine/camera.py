"""A camera's frames on their way through the media blocks, from memory to memory, to networks and screens."""

from collections.abc import Iterator, Sequence
from math import ceil

from msgspec import Struct, field

from c7xsim.engine.pipeline import Process
from c7xsim.products.engine.chip import Chip, Processor
from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.engine.sharing import Activity

_FRAME_BUFFERS = 6  # It is assumed that a frame is dropped if so many earlier ones are still on their way.
_ROUNDING = 1e-9


class Pass(Struct, frozen=True):
    """One processor's work on one frame."""

    processor: Processor
    cycles: float
    ddr_bytes: float


class Branch(Struct, frozen=True, eq=False):
    """Part of a frame's way: some passes in order, and then the branches that take their result."""

    fps: float  # A branch that is slower than its parent skips frames.
    passes: Sequence[Pass]
    branches: Sequence["Branch"] = ()
    network: int | None = None  # the index of the network that it feeds
    batch: int = 1  # frames in each of that network's calls

    def walk(self) -> Iterator["Branch"]:
        """Yield this branch and all the branches after it."""
        yield self
        for branch in self.branches:
            yield from branch.walk()


class _Frame(Struct, frozen=True):
    arrival: float
    number: int  # its place among the frames that the branch takes


class CameraRun(Struct):
    """Delivers a camera's frames, and keeps their record."""

    root: Branch
    period_cycles: float
    chip: Chip
    networks: Sequence[NetworkRun]
    drops: list[float] = field(default_factory=list)  # when each dropped frame arrived
    _in_flight: int = 0

    def deliver(self) -> Process:
        """Send each frame on its way. A frame arrives at the moment when it is whole in DDR."""
        env = self.chip.env
        for number, tick in enumerate(self.chip.ticks(self.period_cycles)):
            yield tick
            frame = _Frame(env.now, number)
            if self._in_flight < _FRAME_BUFFERS:
                env.process(self._carry(frame))
            else:
                self.drops.append(env.now)
                self._drop(self.root, frame)

    def _carry(self, frame: _Frame) -> Process:
        self._in_flight += 1
        yield from self._follow(self.root, frame)
        self._in_flight -= 1

    def _follow(self, branch: Branch, frame: _Frame) -> Process:
        env = self.chip.env
        for frame_pass in branch.passes:
            yield from self._run(frame_pass)
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].offer(frame.arrival)
        children = [env.process(self._follow(child, taken)) for child, taken in _takers(branch, frame)]
        yield from children

    def _drop(self, branch: Branch, frame: _Frame) -> None:
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].drops.append(frame.arrival)
        for child, taken in _takers(branch, frame):
            self._drop(child, taken)

    def _run(self, frame_pass: Pass) -> Process:
        chip = self.chip
        activity = Activity(frame_pass.ddr_bytes / frame_pass.cycles, left=frame_pass.cycles)
        if frame_pass.processor == "arm":
            activity.arm_threads = 1
            yield chip.sharing.start(activity)
        else:
            with chip.media_blocks[frame_pass.processor].request() as turn:
                yield turn
                yield chip.sharing.start(activity)
        chip.ddr_bytes[frame_pass.processor] += frame_pass.ddr_bytes


def _fills_batch(branch: Branch, frame: _Frame) -> bool:
    return (frame.number + 1) % branch.batch == 0


def _takers(parent: Branch, frame: _Frame) -> Iterator[tuple[Branch, _Frame]]:
    """Yield the branches that take this frame. Each takes the first frame, and others as evenly as its rate allows."""
    for child in parent.branches:
        share = child.fps / parent.fps
        taken_before = ceil(frame.number * share - _ROUNDING)
        if ceil((frame.number + 1) * share - _ROUNDING) > taken_before:
            yield child, _Frame(frame.arrival, taken_before)
