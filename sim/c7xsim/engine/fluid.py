"""The one mechanism by which work shares hardware: it drains like a fluid, at rates that depend on what else runs."""

from abc import ABC, abstractmethod
from functools import partial
from math import inf
from typing import Generic, TypeVar

from msgspec import Struct

from c7xsim.engine.clock import Clock, Then


class Fluid(Struct, eq=False, kw_only=True):
    """Work under way. `left` is in the model's own unit, and `rate` in that unit a cycle."""

    left: float
    rate: float = 0


AnyFluid = TypeVar("AnyFluid", bound=Fluid)


class FluidModel(ABC, Generic[AnyFluid]):
    """Drains all work under way, and wakes when the first piece ends. A subclass says how the rates are shared out."""

    negligible: float  # work with less than this left has ended

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._under_way: dict[AnyFluid, Then] = {}
        self._drained_until = 0.0
        self._changes = 0

    def follow_with(self, fluid: AnyFluid, then: Then) -> None:
        """Start the work, and call `then` at its end.

        Call this from a `then` of this model. The rates are shared out once that returns, however much it started.
        """
        self._under_way[fluid] = then

    def after(self, cycles: float, then: Then) -> None:
        """Call `then`, which may start work, once so many cycles have passed."""
        self.clock.after(cycles, partial(self._wake, then))

    @abstractmethod
    def _set_rates(self) -> None:
        """Give each piece of work under way its rate."""

    def _drain(self) -> None:
        now = self.clock.now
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
        self._changes += 1
        if first is not None:
            self.clock.after(wait_cycles if wait_cycles > 0 else 0, partial(self._finish, first, self._changes))

    def _wake(self, then: Then) -> None:
        pieces = len(self._under_way)
        then()
        if len(self._under_way) > pieces:
            self._drain()  # New work has no rate yet, so this leaves it whole.
            self._on_change()

    def _finish(self, first: AnyFluid, changes: int) -> None:
        if changes != self._changes:
            return  # The rates changed after this timer was set.
        self._drain()
        for fluid in list(self._under_way):
            if fluid is first or fluid.left < self.negligible:
                then = self._under_way.pop(fluid)
                then()
        self._on_change()
