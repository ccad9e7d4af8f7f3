"""The links that transfers contend for: DDR, shared by the whole chip, and each core's DMA engine and L3 port."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import simpy

from c7xsim.planner.plan import Route
from c7xsim.targets.schema import Device

# Derived: on AM68A the DMA copies 16.1 GB/s into DDR, and 12.0 GB/s out of it.
_DMA_WRITE_COST = 0.75
_LEAST_DDR_SHARE = 0.02  # left to the C7x, however heavy the other traffic


class Rates(NamedTuple):
    """Bytes for each C7x cycle."""

    ddr: float
    dma_ddr: float
    l3_port: float
    ddr_write_factor: float = 1

    @staticmethod
    def of(device: Device, other_traffic_gb_s: float = 0) -> "Rates":
        """Other traffic (cameras, display) is assumed to have priority, so it comes off the top."""
        per_gb_s = 1e3 / device.core.clock_mhz
        sustained = device.sustained_ddr_gb_s
        left = max(sustained - other_traffic_gb_s, _LEAST_DDR_SHARE * sustained)
        timing = device.timing
        return Rates(
            left * per_gb_s, timing.dma_ddr_gb_s * per_gb_s, timing.l3_port_bytes_per_cycle, timing.ddr_write_factor
        )


@dataclass(slots=True)
class _Flow:
    path: tuple[int, Route]
    left: float
    done: simpy.Event
    rate: float = 0


class Fabric:
    """Transfers are fluids: those under way share each link fairly, and the shares change as they come and go."""

    def __init__(self, env: simpy.Environment, rates: Rates) -> None:
        self._env, self._rates = env, rates
        self._flows: list[_Flow] = []
        self._since = 0.0
        self._timer: simpy.Event | None = None

    def transfer(self, core: int, route: Route, size_bytes: float) -> simpy.Event:
        self._advance()
        flow = _Flow((core, route), size_bytes, self._env.event())
        self._flows.append(flow)
        self._reschedule()
        return flow.done

    def set_rates(self, rates: Rates) -> None:
        """From this moment on, also for the transfers under way."""
        self._advance()
        self._rates = rates
        if self._flows:
            self._reschedule()

    def _advance(self) -> None:
        elapsed, self._since = self._env.now - self._since, self._env.now
        for flow in self._flows:
            flow.left -= flow.rate * elapsed

    def _reschedule(self) -> None:
        for flow, rate in zip(
            self._flows, fair_rates(tuple(flow.path for flow in self._flows), self._rates), strict=True
        ):
            flow.rate = rate
        first = min(self._flows, key=lambda flow: flow.left / flow.rate)
        self._timer = self._env.timeout(max(0.0, first.left / first.rate), first)
        self._timer.callbacks.append(self._finish)

    def _finish(self, timer: simpy.Event) -> None:
        if timer is not self._timer:
            return  # the shares changed after this was set
        self._advance()
        finished = [flow for flow in self._flows if flow is timer.value or flow.left < 1e-6]
        for flow in finished:
            flow.done.succeed()
        self._flows = [flow for flow in self._flows if not flow.done.triggered]
        if self._flows:
            self._reschedule()


@lru_cache(maxsize=4096)
def fair_rates(paths: tuple[tuple[int, Route], ...], rates: Rates) -> tuple[float, ...]:
    """Max-min fairness: all flows speed up together, and each stops when a link that it crosses is full."""
    costs: list[dict[tuple[str, int], float]] = []
    for core, route in paths:
        on_bus, in_dma = (rates.ddr_write_factor, _DMA_WRITE_COST) if route == "ddr_write" else (1.0, 1.0)
        through_ddr = {("ddr", 0): on_bus, ("dma_ddr", core): in_dma}
        costs.append({("l3_port", core): 1.0, **({} if route == "l3_read" else through_ddr)})
    spare: dict[tuple[str, int], float] = {link: getattr(rates, link[0]) for cost in costs for link in cost}
    result = [0.0] * len(paths)
    rising = set(range(len(paths)))
    while rising:
        load = {link: total for link in spare if (total := sum(costs[flow].get(link, 0) for flow in rising))}
        full = min(load, key=lambda link: spare[link] / load[link])
        rise = spare[full] / load[full]
        for link, total in load.items():
            spare[link] -= rise * total
        for flow in rising:
            result[flow] += rise
        rising = {flow for flow in rising if full not in costs[flow]}
    return tuple(result)
