"""DDR's arbiter among the C7x cores, transfer by transfer: those with one under way get equal shares."""

from collections import Counter

import simpy
from msgspec.structs import replace

from c7xsim.cost.transfers import DDR_ROUTES, Rates, Route
from c7xsim.engine.fabric import Fabric


class Arbiter:
    """Each core has its own fabric, whose DDR rate is its share of the moment."""

    def __init__(self, env: simpy.Environment, rates: Rates, core_count: int) -> None:
        self._full_rates = rates
        self._rates = rates  # what other masters leave to the cores
        self._transfers: Counter[int] = Counter()  # under way through DDR, by core
        self.fabrics = [_CoreFabric(env, rates, self) for _ in range(core_count)]

    def set_share(self, share: float) -> None:
        """The share of DDR's time that the cores have from here on."""
        self._rates = self._full_rates.with_ddr_share(share)
        self._divide()

    def count(self, core: int, change: int) -> None:
        """One of a core's DDR transfers starts (1) or ends (-1)."""
        self._transfers += Counter({core: change})  # which also drops a count of 0
        self._divide()

    def _divide(self) -> None:
        for core in self._transfers:
            self.fabrics[core].set_rates(replace(self._rates, ddr=self._rates.ddr / len(self._transfers)))


class _CoreFabric(Fabric):
    def __init__(self, env: simpy.Environment, rates: Rates, arbiter: Arbiter) -> None:
        super().__init__(env, rates)
        self._arbiter = arbiter

    def transfer(self, core: int, route: Route, size_bytes: float) -> simpy.Event:
        if route not in DDR_ROUTES:
            return super().transfer(core, route, size_bytes)
        self._arbiter.count(core, 1)
        done = super().transfer(core, route, size_bytes)
        done.callbacks.append(lambda _: self._arbiter.count(core, -1))
        return done
