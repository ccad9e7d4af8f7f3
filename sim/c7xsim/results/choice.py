"""The result of `choose`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from c7xsim.results.answer import SCHEMA, Answer, Row, overrides_cell
from c7xsim.results.system import SystemResult


@dataclass(frozen=True)
class Candidate:
    """The product on one chip, with its best placement."""

    system: SystemResult
    description: str
    tops: float
    rate_scale: float | None  # the share of every rate at which it holds, up to 1; None if a network cannot run

    @property
    def device(self) -> str:
        return self.system.device

    @property
    def can_run(self) -> bool:
        """Whether every network runs on this chip at all."""
        return self.rate_scale is not None

    @property
    def will_do(self) -> bool:
        """Whether the product holds, and fits the heaps."""
        return self.system.holds and self.system.fits

    @property
    def reachable_fps(self) -> dict[str, float]:
        """Each network's rate, if all cameras and networks slow down alike until the product holds."""
        scale = self.rate_scale or 0
        return {network.name: round(network.wanted_fps * scale, 3) for network in self.system.networks}

    @property
    def loads(self) -> dict[str, float]:
        """The load on each kind of resource. `c7x` is the busiest core, and `heaps` the fullest heap."""
        loads: dict[str, float] = {}
        for resource in self.system.resources:
            loads[resource.kind] = max(loads.get(resource.kind, 0), resource.load)
        for heap in self.system.heaps:
            loads["heaps"] = max(loads.get("heaps", 0), round(heap.share, 4))
        return loads

    def to_dict(self) -> dict[str, Any]:
        """Return the chip's entry in the JSON."""
        reach = {"rate_scale": self.rate_scale, "reachable_fps": self.reachable_fps}
        return {**self.system.to_dict(), "tops": self.tops, **reach}

    def row(self) -> Row:
        """Return the chip's row in the table."""
        system = self.system
        return {
            "device": self.device,
            "tops": self.tops,
            "holds": system.holds,
            "holds_at_worst": system.holds_at_worst,
            "fits": system.fits,
            "rate_scale": self.rate_scale,
            **{f"{kind}_load": load for kind, load in self.loads.items()},
            "ddr_gb_s": system.ddr_gb_s,
            "placement": ", ".join(f"{network.name}: {network.core}" for network in system.networks),
            "limit": system.limit,
            **overrides_cell(system.overrides),
        }


@dataclass(frozen=True, repr=False)
class Choice(Answer):
    """A product on every built-in chip, from the smallest to the largest by TOPS, then L3, then DDR."""

    workload: str
    devices: tuple[Candidate, ...]
    overrides: Mapping[str, float] = field(default_factory=dict, hash=False)

    @property
    def least(self) -> str | None:
        """The smallest chip on which the product holds and fits."""
        return next((candidate.device for candidate in self.devices if candidate.will_do), None)

    @property
    def least_at_worst(self) -> str | None:
        """The smallest chip on which the product also holds with every network at the slow end of its range."""
        sure = (candidate for candidate in self.devices if candidate.will_do and candidate.system.holds_at_worst)
        return next((candidate.device for candidate in sure), None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "least": self.least,
            "least_at_worst": self.least_at_worst,
            "overrides": dict(self.overrides),
            "devices": [candidate.to_dict() for candidate in self.devices],
        }

    def rows(self) -> list[Row]:
        return [candidate.row() for candidate in self.devices]
