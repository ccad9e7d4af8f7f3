"""The links that transfers contend for: DDR, shared by the whole chip, and each core's DMA engine and L3 port."""

from collections.abc import Collection
from functools import lru_cache

from c7xsim.cost.transfers import Rates, Route, rates_alone
from c7xsim.engine.clock import Clock
from c7xsim.engine.fluid import Fluid, FluidModel

Path = tuple[int, Route]  # a core, and the way that it moves data
Link = tuple[str, int]  # a field of Rates, and the core that the link belongs to
_CHIP = -1  # stands for the core of a link that all cores share


class Flow(Fluid, eq=False):
    """A transfer under way, measured in bytes."""

    path: Path


class Fabric(FluidModel[Flow]):
    """Shares each link fairly among the transfers that cross it."""

    negligible = 1e-6

    def __init__(self, clock: Clock, rates: Rates) -> None:
        super().__init__(clock)
        self._rates = rates
        self._rates_alone = rates_alone(rates)

    def _set_rates(self) -> None:
        flows = self._under_way
        if len(flows) == 1:
            (flow,) = flows
            flow.rate = self._rates_alone[flow.path[1]]
        elif flows:
            share_links(flows, self._rates)


def share_links(flows: Collection[Flow], rates: Rates) -> None:
    """Give each flow its fair rate."""
    flow_rates = fair_rates(tuple([flow.path for flow in flows]), rates)
    for index, flow in enumerate(flows):
        flow.rate = flow_rates[index]


@lru_cache(maxsize=4096)
def fair_rates(paths: tuple[Path, ...], rates: Rates) -> tuple[float, ...]:
    """Return max-min fair rates: all flows speed up together, and each stops when a link that it crosses is full."""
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
    """Return what one byte takes of each link on the path. All DDR traffic crosses the L3 port too."""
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
