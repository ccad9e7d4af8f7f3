"""The links that one core's transfers contend for: its share of DDR, its DMA engine and its L3 port."""

from functools import lru_cache
from typing import Literal

from c7xsim.cost.transfers import Rates, Route

# A stage moves bytes by a route, spends cycles that no link can slow, or waits for another stage.
Activity = Route | Literal["delay", "wait"]


@lru_cache(maxsize=4096)
def fair_rates(activities: tuple[Activity, ...], rates: Rates) -> tuple[float, ...]:
    """Return max-min fair rates: all transfers speed up together, and each stops when a link that it crosses is full.

    An activity that crosses no link is measured in cycles, so its rate is 1.
    """
    crossed = [_links_crossed(activity, rates) for activity in activities]
    spare = {link: getattr(rates, link) for links in crossed for link in links}
    shares = [0.0 if links else 1.0 for links in crossed]
    rising = [index for index, links in enumerate(crossed) if links]
    while rising:
        demand: dict[str, float] = {}
        for index in rising:
            for link, weight in crossed[index].items():
                demand[link] = demand.get(link, 0) + weight
        full = min(demand, key=lambda link: spare[link] / demand[link])
        rise = spare[full] / demand[full]
        for link, weight in demand.items():
            spare[link] -= rise * weight
        for index in rising:
            shares[index] += rise
        rising = [index for index in rising if full not in crossed[index]]
    return tuple(shares)


def _links_crossed(activity: Activity, rates: Rates) -> dict[str, float]:
    """Return what one byte takes of each link, by its field in `Rates`. All DDR traffic crosses the L3 port too."""
    match activity:
        case "l3_read" | "l3_write":
            return {"l3_port": 1}
        case "ddr_read":
            return {"l3_port": 1, "ddr": 1, "dma_ddr": 1}
        case "ddr_write":
            return {"l3_port": 1, "ddr": rates.ddr_write_factor, "dma_ddr": rates.dma_write_factor}
        case "ddr_fetch":
            return {"l3_port": 1, "ddr": 1, "ddr_fetch": 1}
        case "delay" | "wait":
            return {}
