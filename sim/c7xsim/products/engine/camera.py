"""A camera's frames on their way through the media blocks, from memory to memory, to networks and screens."""

from collections.abc import Iterator, Sequence
from math import ceil

from msgspec import Struct, field

from c7xsim.products.engine.chip import Chip, Pass, Process
from c7xsim.products.engine.network import NetworkRun

FRAME_BUFFERS = 6  # It is assumed that a frame is dropped if so many earlier ones are still on their way.
_ROUNDING = 1e-9


class Branch(Struct, frozen=True, eq=False):
    """Part of a frame's way: some passes in order, and then the branches that take their result."""

    fps: float  # A branch that is slower than its parent skips frames.
    passes: Sequence[Pass]
    branches: Sequence["Branch"] = ()
    network: int | None = None  # the index of the network that it feeds
    batch: int = 1  # this camera's frames in each of that network's calls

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

    def deliver(self, first_cycle: float = 0) -> Process:
        """Send each frame on its way. A frame arrives at the moment when it is whole in DDR."""
        env = self.chip.env
        for number, tick in enumerate(self.chip.ticks(self.period_cycles, first_cycle)):
            yield tick
            frame = _Frame(env.now, number)
            if self._in_flight < FRAME_BUFFERS:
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
            yield from self.chip.run_pass(frame_pass)
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].gather(frame.number, frame.arrival)
        takers = list(_takers(branch, frame))
        if len(takers) == 1:  # A process of its own would only cost time.
            yield from self._follow(*takers[0])
        else:
            yield from [env.process(self._follow(child, taken)) for child, taken in takers]

    def _drop(self, branch: Branch, frame: _Frame) -> None:
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].gather(frame.number, frame.arrival, is_lost=True)
        for child, taken in _takers(branch, frame):
            self._drop(child, taken)


def _fills_batch(branch: Branch, frame: _Frame) -> bool:
    return (frame.number + 1) % branch.batch == 0


def _takers(parent: Branch, frame: _Frame) -> Iterator[tuple[Branch, _Frame]]:
    """Yield the branches that take this frame. Each takes the first frame, and others as evenly as its rate allows."""
    for child in parent.branches:
        share = child.fps / parent.fps
        taken_before = ceil(frame.number * share - _ROUNDING)
        if ceil((frame.number + 1) * share - _ROUNDING) > taken_before:
            yield child, _Frame(frame.arrival, taken_before)
