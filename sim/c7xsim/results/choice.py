"""The result of `choose`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from c7xsim.results.answer import SCHEMA, Answer, Row, overrides_cell
from c7xsim.results.system import SystemResult


@dataclass(frozen=True)
class Candidate:
    """The product on one chip, with its best alternatives and placement."""

    system: SystemResult
    description: str
    tops: float
    rate_scale: float | None  # the share of every rate at which it holds, up to 1; None if a network cannot run
    price: float | None = None
    limit_at_reach: str = ""  # what stops it just above `rate_scale`, where its overload does not explain that share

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
        return self.system.will_do

    @property
    def is_as_written(self) -> bool:
        """Whether no network had to take one of its alternatives."""
        return not any(network.alternative for network in self.system.networks)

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
        return {
            **self.system.to_dict(),
            "tops": self.tops,
            "price": self.price,
            "rate_scale": self.rate_scale,
            "reachable_fps": self.reachable_fps,
            "limit_at_reach": self.limit_at_reach,
        }

    def row(self) -> Row:
        """Return the chip's row in the table."""
        system = self.system
        loads = {f"{kind}_load": load for kind, load in self.loads.items()}
        # Only some chips have these blocks, so their columns come last.
        encoders: Row = {key: loads.pop(key) for key in ("encoder_load", "jpeg_encoder_load") if key in loads}
        return {
            "device": self.device,
            "tops": self.tops,
            "holds": system.holds,
            "holds_at_worst": system.holds_at_worst,
            "fits": system.fits,
            "rate_scale": self.rate_scale,
            **loads,
            "ddr_gb_s": system.ddr_gb_s,
            "placement": ", ".join(f"{network.name}: {network.core}" for network in system.networks),
            "limit": system.limit,
            **overrides_cell(system.overrides),
            "price": self.price,
            "alternatives": ", ".join(f"{network.name}: {network.alternative}" for network in system.networks),
            "margin": system.margin,
            "at_risk": bool(system.risk),
            "ddr_needed_bytes": system.ddr_needed_bytes,
            **encoders,
        }


@dataclass(frozen=True)
class FixedCandidate:
    """The product on a chip that holds it once `fix` has rewritten some networks."""

    system: SystemResult
    commands: Mapping[str, str | None] = field(hash=False)  # by network; None for a model in memory


@dataclass(frozen=True, repr=False)
class Choice(Answer):
    """A product on several chips, from the smallest to the largest by TOPS, then L3, then DDR."""

    workload: str
    devices: tuple[Candidate, ...]
    overrides: Mapping[str, float] = field(default_factory=dict, hash=False)
    with_fix: FixedCandidate | None = None  # a better answer that `fix` would give
    interrupted: bool = False

    @property
    def by_preference(self) -> list[Candidate]:
        """The chips from the cheapest to the dearest. Those without a price follow, from the smallest."""
        return sorted(self.devices, key=lambda candidate: inf if candidate.price is None else candidate.price)

    @property
    def chosen(self) -> Candidate | None:
        """The first chip in order of preference that holds and fits, among those with the fewest risks."""
        return _safest(candidate for candidate in self.by_preference if candidate.will_do)

    @property
    def least(self) -> str | None:
        """The name of the chosen chip."""
        return _name(self.chosen)

    @property
    def least_at_worst(self) -> str | None:
        """The chip to choose if it must also hold with every network at the slow end of its range."""
        return _name(_safest(each for each in self.by_preference if each.will_do and each.system.holds_at_worst))

    @property
    def least_as_written(self) -> str | None:
        """The chip to choose if no network may take an alternative."""
        return _name(_safest(each for each in self.by_preference if each.will_do and each.is_as_written))

    def is_improved_by(self, fixed: FixedCandidate) -> bool:
        """Return whether the fixed product has fewer risks than every answer so far, or as few on a preferred chip."""
        order = [candidate.device for candidate in self.by_preference]

        def rank(system: SystemResult) -> tuple[int, int]:
            return _risk_count(system), order.index(system.device)

        answers = [answer.system for answer in (self.chosen, self.with_fix) if answer]
        return fixed.system.holds and all(rank(fixed.system) < rank(system) for system in answers)

    def to_dict(self) -> dict[str, Any]:
        with_fix = None
        if self.with_fix:
            with_fix = {**self.with_fix.system.to_dict(), "commands": dict(self.with_fix.commands)}
        return {
            "schema": SCHEMA,
            "least": self.least,
            "least_at_worst": self.least_at_worst,
            "least_as_written": self.least_as_written,
            "with_fix": with_fix,
            "overrides": dict(self.overrides),
            "devices": [candidate.to_dict() for candidate in self.devices],
            "interrupted": self.interrupted,
        }

    def rows(self) -> list[Row]:
        return [candidate.row() for candidate in self.devices]


def _risk_count(system: SystemResult) -> int:
    """Count the kinds of risk of each network, so that one which every chip has does not hide another."""
    at_risk = [network for network in system.networks if network.verdict == "at_risk"]
    return sum(len({risk.id for risk in network.risks}) or 1 for network in at_risk)


def _safest(candidates: Iterable[Candidate]) -> Candidate | None:
    return min(candidates, key=lambda candidate: _risk_count(candidate.system), default=None)


def _name(candidate: Candidate | None) -> str | None:
    return candidate.device if candidate else None
