"""Simulated time in cycles, and the processes that wait in it.

These are SimPy's ideas, but an event wakes its processes at once, without a turn in the queue. docs/timing.md says why.
"""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Any, Protocol

from msgspec import Struct

Then = Callable[[], Any]  # what to do when something ends


class Event(Struct):
    """Something that processes can wait for."""

    has_happened: bool = False
    waiting: tuple[Then, ...] = ()

    def succeed(self) -> None:
        """Note that it has happened, and wake the processes that wait."""
        self.has_happened = True
        for wake in self.waiting:
            wake()


Process = Iterator[Event]


def resume(process: Process) -> None:
    """Run the process until it yields an event that is still to happen, which will then resume it."""
    for event in process:
        if not event.has_happened:
            event.waiting += (partial(resume, process),)
            return


class Clock(Protocol):
    """All that the engine needs of a simulation's environment."""

    @property
    def now(self) -> float:
        """The present time."""

    def after(self, cycles: float, then: Then) -> None:
        """Call `then` once so many cycles have passed. Calls that fall together are made in the order given."""


class EventQueue:
    """The clock of a layer that runs alone."""

    def __init__(self) -> None:
        self.now = 0.0
        self._events: list[tuple[float, int, Then]] = []
        self._numbers = count()

    def after(self, cycles: float, then: Then) -> None:
        heappush(self._events, (self.now + cycles, next(self._numbers), then))

    def run(self) -> None:
        """Make every call in turn, until none is left."""
        while self._events:
            self.now, _, then = heappop(self._events)
            then()
