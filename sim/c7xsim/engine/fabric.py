"""The links that transfers contend for: DDR, shared by the whole chip, and each core's DMA engine and L3 port."""

from functools import lru_cache

import simpy
from msgspec import Struct

from c7xsim.cost.transfers import Rates, Route

Path = tuple[int, Route]  # a core, and the way that it moves data
Link = tuple[str, int]  # a field of Rates, and whose it is
_CHIP = -1
_DONE_BYTES = 1e-6


class _Flow(Struct):
    path: Path
    left_bytes: float
    done: simpy.Event
    rate: float = 0


class Fabric:
    """Transfers are fluids: those under way share each link fairly, and the shares change as they come and go."""

    def __init__(self, env: simpy.Environment, rates: Rates) -> None:
        self._env = env
        self._rates = rates
        self._flows: list[_Flow] = []
        self._since = 0.0
        self._timer: simpy.Event | None = None

    def transfer(self, core: int, route: Route, size_bytes: float) -> simpy.Event:
        """Start one. The event is its end."""
        self._advance()
        flow = _Flow((core, route), size_bytes, simpy.Event(self._env))
        self._flows.append(flow)
        self._reschedule()
        return flow.done

    def set_rates(self, rates: Rates) -> None:
        """From this moment on, also for the transfers under way."""
        if rates == self._rates:
            return
        self._advance()
        self._rates = rates
        if self._flows:
            self._reschedule()

    def _advance(self) -> None:
        now = self._env.now
        elapsed = now - self._since
        self._since = now
        for flow in self._flows:
            flow.left_bytes -= flow.rate * elapsed

    def _reschedule(self) -> None:
        """Share the links out again, and wake when the first flow ends."""
        first = self._flows[0]
        if len(self._flows) == 1:
            first.rate = self._rates.alone(first.path[1])
        else:
            first = self._share()
        self._timer = simpy.Timeout(self._env, max(0.0, first.left_bytes / first.rate), first)
        self._timer.callbacks.append(self._finish)

    def _share(self) -> _Flow:
        """Returns the flow that will end first."""
        flows = self._flows
        rates = fair_rates(tuple([flow.path for flow in flows]), self._rates)
        first = flows[0]
        soonest = float("inf")
        for index, flow in enumerate(flows):
            flow.rate = rates[index]
            if flow.left_bytes < soonest * flow.rate:
                first = flow
                soonest = flow.left_bytes / flow.rate
        return first

    def _finish(self, timer: simpy.Event) -> None:
        if timer is not self._timer:
            return  # the shares changed after this was set
        first = timer.value
        if len(self._flows) == 1:
            self._flows.pop().done.succeed()
            return
        self._advance()
        going_on = []
        for flow in self._flows:
            if flow is first or flow.left_bytes < _DONE_BYTES:
                flow.done.succeed()
            else:
                going_on.append(flow)
        self._flows = going_on
        if going_on:
            self._reschedule()


@lru_cache(maxsize=4096)
def fair_rates(paths: tuple[Path, ...], rates: Rates) -> tuple[float, ...]:
    """Max-min fairness: all flows speed up together, and each stops when a link that it crosses is full."""
    crossed = [_links_crossed(path, rates) for path in paths]
    spare: dict[Link, float] = {}
    for links in crossed:
        for link in links:
            spare[link] = getattr(rates, link[0])

    flow_rates = [0.0] * len(paths)
    rising = list(range(len(paths)))
    while rising:
        demand: dict[Link, float] = {}
        for flow in rising:
            for link, weight in crossed[flow].items():
                demand[link] = demand.get(link, 0) + weight
        full = min(demand, key=lambda link: spare[link] / demand[link])
        rise = spare[full] / demand[full]
        for link, weight in demand.items():
            spare[link] -= rise * weight
        for flow in rising:
            flow_rates[flow] += rise
        rising = [flow for flow in rising if full not in crossed[flow]]
    return tuple(flow_rates)


def _links_crossed(path: Path, rates: Rates) -> dict[Link, float]:
    """With what one byte takes of each. All DDR traffic crosses the L3 port too."""
    core, route = path
    links: dict[Link, float] = {("l3_port", core): 1}
    if route == "ddr_read":
        links["ddr", _CHIP] = 1
        links["dma_ddr", core] = 1
    elif route == "ddr_write":
        links["ddr", _CHIP] = rates.ddr_write_factor
        links["dma_ddr", core] = rates.dma_write_factor
    elif route == "ddr_fetch":
        links["ddr", _CHIP] = 1
        links["ddr_fetch", core] = 1
    return links
