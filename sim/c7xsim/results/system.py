"""The result of `system`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row

NOTE = "No board measurement covers several networks sharing a chip. The Arm is assumed never to be short of cores."


@dataclass(frozen=True)
class StreamResult:
    name: str
    core: int
    priority: int
    verdict: str
    wanted_fps: float
    fps: float
    alone_ms: float
    mean_ms: float | None  # None if no frame finished
    p99_ms: float | None
    dropped: int
    preemptions: int


@dataclass(frozen=True)
class HeapUse:
    heap: str
    core: int | None  # None for the region that the whole chip shares
    used: int
    capacity: int


@dataclass(frozen=True, repr=False)
class SystemResult(Answer):
    report: ClassVar[str] = "system"

    device: str
    sdk: str
    duration_s: float
    networks: tuple[StreamResult, ...]
    core_load: tuple[float, ...]
    ddr_gb_s: float  # with the background traffic
    background_ddr_gb_s: float
    ddr_load: float  # of what DDR can sustain
    heaps: tuple[HeapUse, ...]
    calls_ms: tuple[tuple[tuple[float, float, float], ...], ...] = field(
        default=(), compare=False
    )  # arrival, start, end

    @property
    def fits(self) -> bool:
        return all(heap.used <= heap.capacity for heap in self.heaps)

    def to_dict(self) -> dict[str, Any]:
        networks = self.rows()
        for row in networks:
            row["latency_ms"] = {"mean": row.pop("mean_ms"), "p99": row.pop("p99_ms")}
        own = {key: value for key, value in vars(self).items() if key != "calls_ms"}
        lists = {
            "networks": networks,
            "core_load": list(self.core_load),
            "heaps": [dict(vars(heap)) for heap in self.heaps],
        }
        return {"schema": SCHEMA, **own, **lists, "fits": self.fits, "note": NOTE}

    def rows(self) -> list[Row]:
        return [dict(vars(network)) for network in self.networks]
