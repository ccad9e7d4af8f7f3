"""The view of `system`."""

from msgspec.structs import replace

from c7xsim.base.units import bytes_text, listed
from c7xsim.report.content import MEMORY_WORDS, Gauge, Tile, View
from c7xsim.report.views.products import (
    NEARLY_FULL,
    cameras_table,
    caveats,
    contents,
    hardware_settings,
    networks_table,
    rates_table,
    resource_words,
    verdict_of,
    with_overrides,
)
from c7xsim.results.system import HeapUse, SystemResult


def view(system: SystemResult) -> View:
    """Show the verdict and its cause, and then each resource, network and camera."""
    tables = []
    if system.networks:
        tables += [
            replace(rates_table(system, "Frame rates and latency"), first=True),
            networks_table(system, "Networks"),
        ]
    if system.cameras:
        tables.append(cameras_table(system))
    title = f"{contents(system)} on {system.device}, SDK {system.sdk}, for {system.duration_s:g} s"
    return View(
        with_overrides(title, system.overrides),
        verdict=verdict_of(system),
        summary=_summary(system),
        tiles=[_rates_tile(system), _heaps_tile(system), _traffic_tile(system)],
        gauges=_load_gauges(system) + _heap_gauges(system),
        gauges_title="Load and memory",
        tables=tables,
        notes=_untimed_notes(system) + caveats(system),
        settings=hardware_settings(system),
    )


def _summary(system: SystemResult) -> str:
    sentences = [system.limit]
    if not system.fits:
        sentences.insert(0, "The networks do not fit the heaps together.")
    if system.holds and not system.holds_at_worst:
        sentences.append(f"The rates would not hold at worst. In that case: {system.limit_at_worst}")
    return " ".join(filter(None, [*sentences, system.advice, system.risk]))


def _untimed_notes(system: SystemResult) -> list[str]:
    names = [network.name for network in system.networks if network.mean_ms is None]
    if not names:
        return []
    return [f"No call of {listed(names)} ended in {system.duration_s:g} s. Raise `duration_s` to get a latency."]


def _rates_tile(system: SystemResult) -> Tile:
    if system.holds:
        note = "even at worst" if system.holds_at_worst else "as estimated, but not at worst"
        return Tile("Frame rates", "held", note)
    behind = [network.name for network in system.networks if not network.keeps_up]
    behind = behind or [camera.name for camera in system.cameras if not camera.keeps_up]
    return Tile("Frame rates", "not held", f"frames are dropped by {listed(behind)}" if behind else "")


def _heaps_tile(system: SystemResult) -> Tile:
    return Tile("Heaps", "fit" if system.fits else "overflow", "with all the networks loaded")


def _traffic_tile(system: SystemResult) -> Tile:
    own_gb_s = system.ddr_traffic_gb_s.get("c7x", 0)
    return Tile("DDR traffic", f"{system.ddr_gb_s:.2f} GB/s", f"of which the C7x moves {own_gb_s:.2f} GB/s")


def _load_gauges(system: SystemResult) -> list[Gauge]:
    gauges = []
    for resource in system.resources:
        if not resource.load and resource.name in system.block_load:
            continue
        words = f"{resource.load:.0%}"
        if f"{resource.load_at_worst:.0%}" != words:
            words += f", at worst {resource.load_at_worst:.0%}"
        gauges.append(Gauge(resource_words(resource.name), words, resource.load, resource.load > NEARLY_FULL))
    return gauges


def _heap_gauges(system: SystemResult) -> list[Gauge]:
    """Show the fullest heap of each core, and any other that overflows."""
    fullest: dict[int | None, HeapUse] = {}
    for heap in sorted(system.heaps, key=lambda heap: heap.share):
        fullest[heap.core] = heap
    gauges = []
    for heap in system.heaps:
        if heap is fullest[heap.core] or heap.overflows:
            label = f"{MEMORY_WORDS[heap.heap]} heap"
            if heap.core is not None and len(system.core_load) > 1:
                label += f", core {heap.core}"
            words = f"{bytes_text(heap.used)} of {bytes_text(heap.capacity)}"
            gauges.append(Gauge(label, words, heap.share, heap.share > NEARLY_FULL))
    return gauges
