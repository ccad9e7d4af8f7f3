"""What a product asks of each resource and heap in the long run, against its capacity. No queue hides any of it."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from c7xsim.products.engine.chip import MEDIA_BLOCKS, Processor, units_of
from c7xsim.products.engine.network import Call
from c7xsim.products.product import Estimate, Placement, Product, ProductNetwork
from c7xsim.results.system import HeapUse

_SHARED_HEAP = "ddr_shared"
_SCRATCH_HEAPS = ("ddr_scratch", "ddr_nc_scratch")
_NOT_CORE_HEAPS = ("l2", "l3", _SHARED_HEAP)


class CallCost(Struct, frozen=True):
    """What one call takes of the chip, in cycles."""

    core_cycles: float
    arm_cycles: float
    context_bus_cycles: float = 0


class Loads(Struct, frozen=True):
    """The long-run demand on each resource, as a share of its capacity. Above 1, a backlog grows for ever."""

    cores: Sequence[float]
    ddr: float
    processors: dict[Processor, float]
    networks: Sequence[float]  # a call's own work over the time between calls, since only one is in flight

    @property
    def highest(self) -> float:
        return max(*self.cores, self.ddr, *self.processors.values(), *self.networks)


def call_cost(network: ProductNetwork, estimate: Estimate, calls: Sequence[Call] = ()) -> CallCost:
    """Return the mean cost of the simulated calls, or, if there are none, that of a call with the chip to itself."""
    if calls:
        return CallCost(
            core_cycles=fmean(call.core_cycles for call in calls),
            arm_cycles=fmean(call.arm_cycles for call in calls),
            context_bus_cycles=fmean(call.context_bus_cycles for call in calls),
        )
    slowdown = network.slowdown(estimate)
    arm_cycles = sum(phase.cycles for phase in network.compiled.arm_phases)
    return CallCost(network.compiled.core_cycles * slowdown, arm_cycles * slowdown)


def loads_of(product: Product, placement: Placement, costs: Sequence[CallCost], estimate: Estimate) -> Loads:
    """Return the product's loads, given the cost of a call of each network."""
    device = product.device
    cores = [0.0] * device.core.count
    own_loads = []
    busy_units = dict.fromkeys((*MEDIA_BLOCKS, "arm"), 0.0)
    bus_load = 0.0  # the C7x cores' load on DDR
    bytes_per_s = sum(product.frames.steady_gb_s.values()) * 1e9  # all other masters' DDR traffic

    for network, first_core, cost in zip(product.networks, placement, costs, strict=True):
        calls_per_cycle = network.calls_per_s / product.cycles_per_s
        own_loads.append(calls_per_cycle * (cost.core_cycles + cost.arm_cycles))
        for core in network.cores_from(first_core):
            cores[core] += calls_per_cycle * cost.core_cycles
        bus_cycles = sum(segment.bus_cycles for segment in network.compiled.segments)
        bus_load += calls_per_cycle * (bus_cycles + cost.context_bus_cycles)
        for phase in network.compiled.arm_phases:
            threads = min(phase.threads, device.arm.count)
            busy_units["arm"] += calls_per_cycle * phase.cycles * threads * network.slowdown(estimate)
            bytes_per_s += network.calls_per_s * phase.ddr_bytes

    for root in product.frames.cameras:
        for branch in root.walk():
            for frame_pass in branch.passes:
                busy_units[frame_pass.processor] += branch.fps * frame_pass.cycles / product.cycles_per_s
                bytes_per_s += branch.fps * frame_pass.ddr_bytes

    processors = {name: busy_units[name] / count for name, count in units_of(device).items()}
    return Loads(cores, bus_load + bytes_per_s / 1e9 / device.sustained_ddr_gb_s, processors, own_loads)


def uncontended_loads(product: Product, placement: Placement, estimate: Estimate = "central") -> Loads:
    """Return the loads without contention, which needs no run. What is overloaded here is overloaded in any run."""
    costs = [call_cost(network, estimate) for network in product.networks]
    return loads_of(product, placement, costs, estimate)


def starvable_networks(networks: Sequence[ProductNetwork], product: Product, slowdown: float = 1) -> int:
    """Count the networks of one core that could drop a frame, should their calls meet at the worst moment."""
    count = 0
    for network in networks:
        # Its call then ends after one of every network that it does not outrank.
        rivals = [other for other in networks if other.stream.priority >= network.stream.priority]
        worst_s = slowdown * sum(other.compiled.core_cycles for other in rivals) / product.cycles_per_s
        if worst_s > (network.stream.queue + 1) / network.calls_per_s:
            count += 1
    return count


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
    memories = [network.compiled.result.memory for network in networks if network.compiled.result.memory]
    if not memories:
        return []
    uses = []
    for heap in heaps:
        sizes = [memory[heap].used for memory in memories]
        used = max(sizes) if heap in _SCRATCH_HEAPS else sum(sizes)
        uses.append(HeapUse(heap, core, used, memories[0][heap].capacity))
    return uses
