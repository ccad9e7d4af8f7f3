"""The one mechanism by which work shares hardware: it drains like a fluid, at rates that depend on what else runs."""

from abc import ABC, abstractmethod
from math import inf
from typing import Generic, TypeVar

import simpy
from msgspec import Struct


class Fluid(Struct, eq=False, kw_only=True):
    """Work under way. `left` is in the model's own unit, and `rate` in that unit a cycle."""

    left: float
    rate: float = 0


AnyFluid = TypeVar("AnyFluid", bound=Fluid)


class FluidModel(ABC, Generic[AnyFluid]):
    """Drains all work under way, and wakes when the first piece ends. A subclass says how the rates are shared out."""

    negligible: float  # work with less than this left has ended

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._under_way: dict[AnyFluid, simpy.Event] = {}
        self._drained_until = 0.0
        self._timer: simpy.Event | None = None

    def start(self, fluid: AnyFluid) -> simpy.Event:
        """Start the work, and return the event of its end."""
        self._drain()
        done = self._under_way[fluid] = simpy.Event(self._env)
        self._on_change()
        return done

    @abstractmethod
    def _set_rates(self) -> None:
        """Give each piece of work under way its rate."""

    def _drain(self) -> None:
        now = self._env.now
        elapsed = now - self._drained_until
        self._drained_until = now
        for fluid in self._under_way:
            fluid.left -= fluid.rate * elapsed

    def _on_change(self) -> None:
        """Share out the rates again, and set the timer for the work that will now end first."""
        self._set_rates()
        first = None
        wait_cycles = inf
        for fluid in self._under_way:
            if fluid.left < wait_cycles * fluid.rate:
                first = fluid
                wait_cycles = fluid.left / fluid.rate
        self._timer = None
        if first is not None:
            self._timer = simpy.Timeout(self._env, max(0.0, wait_cycles), first)
            self._timer.callbacks.append(self._finish)

    def _finish(self, timer: simpy.Event) -> None:
        if timer is not self._timer:
            return  # The rates changed after this timer was set.
        if len(self._under_way) == 1:  # This is the usual case, and there is nothing else to drain.
            _, done = self._under_way.popitem()
            done.succeed()
        else:
            self._drain()
            first = timer.value
            for fluid in list(self._under_way):
                if fluid is first or fluid.left < self.negligible:
                    self._under_way.pop(fluid).succeed()
        self._on_change()
