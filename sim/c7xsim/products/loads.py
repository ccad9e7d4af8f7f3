"""What a product asks of each resource and heap in the long run, against its capacity. No queue hides any of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import asdict

from c7xsim.base.units import MIB
from c7xsim.products.engine.chip import Processor, units_of
from c7xsim.products.engine.network import QueueEntry
from c7xsim.products.product import Estimate, Placement, Product, ProductNetwork, ProductRun
from c7xsim.results.system import HeapUse

_SHARED_HEAP = "ddr_shared"
_SCRATCH_HEAPS = ("ddr_scratch", "ddr_nc_scratch")
_NOT_CORE_HEAPS = ("l2", "l3", _SHARED_HEAP)


class _EntryCost(Struct, frozen=True):
    """What one entry of a network's queue takes of the chip, in cycles."""

    core_cycles: float
    other_cycles: float  # on the Arm, and in making its crops
    context_bus_cycles: float = 0


class Loads(Struct, frozen=True):
    """The long-run demand on each resource, as a share of its capacity. Above 1, a backlog grows for ever."""

    cores: Sequence[float]
    ddr: float
    processors: dict[Processor, float]
    networks: Sequence[float]  # an entry's own work over the time between entries, since only one is in flight

    @property
    def highest(self) -> float:
        return max(*self.cores, self.ddr, *self.processors.values(), *self.networks)


def _entry_cost(network: ProductNetwork, estimate: Estimate, entries: Sequence[QueueEntry]) -> _EntryCost:
    """Return the mean cost of the simulated entries, or, if there are none, that of one with the chip to itself."""
    if entries:
        return _EntryCost(
            core_cycles=fmean(entry.core_cycles for entry in entries),
            other_cycles=fmean(entry.arm_cycles + entry.crop_cycles for entry in entries),
            context_bus_cycles=fmean(entry.context_bus_cycles for entry in entries),
        )
    calls = network.calls_per_entry * network.slowdown(estimate)
    arm_cycles = calls * sum(part.cycles for part in network.compiled.arm_parts)
    crop_cycles = network.results_per_entry * sum(frame_pass.cycles for frame_pass in network.crop_passes)
    return _EntryCost(calls * network.compiled.core_cycles, arm_cycles + crop_cycles)


def loads_of(
    product: Product, placement: Placement, estimate: Estimate = "central", run: ProductRun | None = None
) -> Loads:
    """Return the product's loads, with each entry of a queue as costly as they were in the run.

    Without a run, they are the loads without contention. What is overloaded then is overloaded in any run.
    """
    device = product.device
    units = units_of(device)
    cores = [0.0] * device.core.count
    own_loads = []
    busy_units = dict.fromkeys(units, 0.0)
    bus_load = 0.0  # the C7x cores' load on DDR
    bytes_per_s = sum(product.media.steady_gb_s.values()) * 1e9  # all other masters' DDR traffic
    passes = []  # each with its rate

    for index, network in enumerate(product.networks):
        cost = _entry_cost(network, estimate, run.networks[index].ended if run else ())
        entries_per_cycle = network.entries_per_s / product.cycles_per_s
        calls_per_cycle = network.calls_per_s / product.cycles_per_s
        own_loads.append(entries_per_cycle * (cost.core_cycles + cost.other_cycles))
        for core in network.cores_from(placement[index]):
            cores[core] += entries_per_cycle * cost.core_cycles
        bus_load += calls_per_cycle * network.compiled.bus_cycles + entries_per_cycle * cost.context_bus_cycles
        for part in network.compiled.arm_parts:
            threads = min(part.threads, device.arm.count)
            busy_units["arm"] += calls_per_cycle * part.cycles * threads * network.slowdown(estimate)
            bytes_per_s += network.calls_per_s * part.ddr_bytes
        busy_units["arm"] += network.stream.results_per_s * network.stream.arm_ms / 1e3
        passes += [(frame_pass, network.stream.fps) for frame_pass in network.crop_passes]

    for root in product.media.cameras:
        passes += [(frame_pass, branch.fps) for branch in root.walk() for frame_pass in branch.passes]
    for frame_pass, fps in passes:
        busy_units[frame_pass.processor] += fps * frame_pass.cycles / product.cycles_per_s
        bytes_per_s += fps * frame_pass.ddr_bytes

    processors = {name: busy_units[name] / count for name, count in units.items()}
    return Loads(cores, bus_load + bytes_per_s / 1e9 / device.sustained_ddr_gb_s, processors, own_loads)


def starvable_networks(networks: Sequence[ProductNetwork], product: Product, slowdown: float = 1) -> int:
    """Count the networks of one core that could drop a frame, should their calls meet at the worst moment."""
    cycles_by_priority: dict[int, float] = defaultdict(float)
    for network in networks:
        cycles_by_priority[network.stream.priority] += network.core_cycles_per_entry
    count = 0
    for network in networks:
        # Its entry then ends after one of every network that it does not outrank.
        rivals = (cycles for priority, cycles in cycles_by_priority.items() if priority >= network.stream.priority)
        if slowdown * sum(rivals) > (network.stream.queue + 1) * product.period_cycles(network):
            count += 1
    return count


def ddr_capacity_bytes(product: Product, heaps: Sequence[HeapUse]) -> dict[str, int]:
    """Return the DDR that the product takes, by part. The firmware sets its heaps aside even if they are not used."""
    device = product.device
    heaps_mib = {name: size for name, size in asdict(device.heaps).items() if size}
    reserved_mib = heaps_mib.pop("shared_mib", 0) + device.core.count * sum(heaps_mib.values())
    networks = sum(heap.used for heap in heaps)
    unused = max(0, int(reserved_mib * MIB) - networks)
    return {"networks": networks, "frame_buffers": product.media.buffer_bytes, "unused_heaps": unused}


def heap_use(product: Product, placement: Placement) -> tuple[HeapUse, ...]:
    """Return the use of each core's heaps, and then of the heap that the whole chip shares."""
    uses = []
    for core in range(product.device.core.count):
        uses += core_heap_use(list(product.on_core(core, placement).values()), core)
    return (*uses, *_combined_use(product.networks, [_SHARED_HEAP], None))


def core_heap_use(networks: Sequence[ProductNetwork], core: int) -> list[HeapUse]:
    """Return the use of a core's heaps with these networks loaded on it."""
    if not networks:
        return []
    memories = networks[0].compiled.result.memory or {}
    return _combined_use(networks, [name for name in memories if name not in _NOT_CORE_HEAPS], core)


def _combined_use(networks: Sequence[ProductNetwork], heaps: Iterable[str], core: int | None) -> list[HeapUse]:
    """Networks on one core are assumed to reuse its scratch heaps; everything else adds up."""
    loaded = [network.compiled.result for network in networks if not network.stream.loaded_by]
    memories = [result.memory for result in loaded if result.memory]
    if not memories:
        return []
    uses = []
    for heap in heaps:
        sizes = [memory[heap].used for memory in memories]
        used = max(sizes) if heap in _SCRATCH_HEAPS else sum(sizes)
        uses.append(HeapUse(heap, core, used, memories[0][heap].capacity))
    return uses
