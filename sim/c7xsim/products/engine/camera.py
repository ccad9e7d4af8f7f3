"""A camera's frames on their way through the media blocks, from memory to memory, to networks and screens."""

from collections.abc import Iterator, Sequence
from math import ceil

from msgspec import Struct, field

from c7xsim.engine.pipeline import Process
from c7xsim.products.engine.chip import Block, Chip
from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.engine.sharing import Activity

_FRAME_BUFFERS = 6  # assumed: a frame that finds so many still on their way is lost
_ROUNDING = 1e-9


class Pass(Struct, frozen=True):
    """One block's work on one frame."""

    block: Block
    cycles: float
    ddr_bytes: float


class Branch(Struct, frozen=True, eq=False):
    """Passes in order, and then the branches that take their result."""

    fps: float  # one that is slower than its parent skips frames
    passes: Sequence[Pass]
    branches: Sequence["Branch"] = ()
    network: int | None = None  # the index of the network that it feeds
    batch: int = 1  # frames in each of that network's calls

    def walk(self) -> Iterator["Branch"]:
        """This branch, and all after it."""
        yield self
        for branch in self.branches:
            yield from branch.walk()


class _Frame(Struct, frozen=True):
    arrival: float
    number: int  # among those that the branch takes


class CameraRun(Struct):
    """Delivers a camera's frames, and keeps their record."""

    root: Branch
    period_cycles: float
    chip: Chip
    networks: Sequence[NetworkRun]
    drops: list[float] = field(default_factory=list)  # when each lost frame arrived
    _in_flight: int = 0

    def deliver(self) -> Process:
        """A frame arrives when it is whole in DDR."""
        env = self.chip.env
        for number, tick in enumerate(self.chip.ticks(self.period_cycles)):
            yield tick
            frame = _Frame(env.now, number)
            if self._in_flight < _FRAME_BUFFERS:
                env.process(self._carry(frame))
            else:
                self.drops.append(env.now)
                self._lose(self.root, frame)

    def _carry(self, frame: _Frame) -> Process:
        self._in_flight += 1
        yield from self._follow(self.root, frame)
        self._in_flight -= 1

    def _follow(self, branch: Branch, frame: _Frame) -> Process:
        env = self.chip.env
        for one in branch.passes:
            yield from self._run(one)
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].offer(frame.arrival)
        children = [env.process(self._follow(child, taken)) for child, taken in _takers(branch, frame)]
        yield from children

    def _lose(self, branch: Branch, frame: _Frame) -> None:
        if branch.network is not None and _fills_batch(branch, frame):
            self.networks[branch.network].drops.append(frame.arrival)
        for child, taken in _takers(branch, frame):
            self._lose(child, taken)

    def _run(self, one: Pass) -> Process:
        chip = self.chip
        activity = Activity(one.cycles, one.ddr_bytes / one.cycles)
        if one.block == "arm":
            activity.arm_threads = 1
            yield chip.sharing.run(activity)
        else:
            with chip.blocks[one.block].request() as turn:
                yield turn
                yield chip.sharing.run(activity)
        chip.ddr_bytes[one.block] += one.ddr_bytes


def _fills_batch(branch: Branch, frame: _Frame) -> bool:
    return (frame.number + 1) % branch.batch == 0


def _takers(parent: Branch, frame: _Frame) -> Iterator[tuple[Branch, _Frame]]:
    """Each branch takes the first frame, and then others as evenly as its rate allows."""
    for child in parent.branches:
        share = child.fps / parent.fps
        taken_before = ceil(frame.number * share - _ROUNDING)
        if ceil((frame.number + 1) * share - _ROUNDING) > taken_before:
            yield child, _Frame(frame.arrival, taken_before)
