"""Two ways to run C7x layers: block by block against the one DDR, or a stretch at a time at a computed pace."""

from bisect import bisect_right
from collections.abc import Generator, Sequence
from typing import Any, Protocol

import simpy

from c7xsim.engine.pipeline import Pipeline
from c7xsim.products.engine.arbiter import Arbiter
from c7xsim.products.engine.layers import Stretch
from c7xsim.products.engine.sharing import Activity, Sharing

Progress = Generator[simpy.Event, Any, int]


class Executor(Protocol):
    """Runs one network's layers on the cores that it holds."""

    def run(self, stretch: Stretch, first: int, last: int) -> Progress:
        """Run from layer `first`, at least one and at most to `last`. Returns the index of the next to run."""

    def stop_soon(self) -> None:
        """End `run` with the layer that is under way."""


class ExactExecutor:
    """Every block's transfers contend with those of the other cores."""

    def __init__(self, env: simpy.Environment, arbiter: Arbiter, cores: Sequence[int]) -> None:
        self._env = env
        self._arbiter = arbiter
        self._cores = cores

    def run(self, stretch: Stretch, first: int, last: int) -> Progress:
        job = stretch.layers[first].job
        processes = []
        for core in self._cores[: job.cores]:
            pipeline = Pipeline(self._env, self._arbiter.fabrics[core], core, job)
            processes.append(self._env.process(pipeline.run()))
        yield self._env.all_of(processes)
        return first + 1

    def stop_soon(self) -> None:
        """It runs one layer at a time as it is."""


class PacedExecutor:
    """A stretch is one activity, which is cut short if the cores are needed."""

    def __init__(self, sharing: Sharing, slowdown: float) -> None:
        self._sharing = sharing
        self._top_pace = 1 / slowdown
        self._activity: Activity | None = None
        self._first = 0
        self._end = 0  # the index after the activity's last layer

    def run(self, stretch: Stretch, first: int, last: int) -> Progress:
        self._first = first
        self._end = last + 1
        cycles = stretch.cycles_before[self._end] - stretch.cycles_before[first]
        self._activity = Activity(cycles, stretch=stretch, top_pace=self._top_pace)
        yield self._sharing.run(self._activity)
        self._activity = None
        return self._end

    def stop_soon(self) -> None:
        activity = self._activity
        if not activity or not activity.stretch:
            return
        self._sharing.interrupt()
        boundaries = activity.stretch.cycles_before
        reached = boundaries[self._end] - activity.left_cycles
        self._end = bisect_right(boundaries, reached, self._first + 1, self._end)
        activity.left_cycles = boundaries[self._end] - reached
