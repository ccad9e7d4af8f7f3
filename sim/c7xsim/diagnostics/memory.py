"""Check that a plan fits the device's memories, and explain why a tensor spills from L3 to DDR."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import heappop, heappush
from math import ceil

from c7xsim.base.units import KIB, MIB, bytes_text, counted
from c7xsim.findings import memory as kinds
from c7xsim.findings.finding import Finding
from c7xsim.planner.heaps import Demand, heap_demands
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.results.simulation import Build, MemoryUse
from c7xsim.targets.schema import Device

_SAFE_SHARE = 0.9  # of a heap; a fuller one is a risk
_DEMANDS_NAMED = 3


def heap_bytes(device: Device, heap: str) -> int:
    """Return the size of a heap. `heap` is its key in the device file, without `_mib`."""
    return int(getattr(device.heaps, f"{heap}_mib") * MIB)


def memory_use(build: Build) -> dict[str, MemoryUse]:
    """Return the use and capacity of L2, L3 and each DDR heap."""
    plan = build.plan
    device = build.target.device
    uses = {
        "l2": MemoryUse(plan.l2_peak_bytes, device.l2.size_kib * KIB),
        "l3": MemoryUse(plan.l3_peak_bytes, device.l3.usable_bytes),
    }
    for heap, demands in heap_demands(plan, build.target).items():
        uses[f"ddr_{heap}"] = MemoryUse(_total_bytes(demands), heap_bytes(device, heap))
    return uses


def _total_bytes(demands: Iterable[Demand]) -> int:
    return sum(demand.size_bytes for demand in demands)


def _is_safe(demands: Iterable[Demand], device: Device, heap: str) -> bool:
    return _total_bytes(demands) <= _SAFE_SHARE * heap_bytes(device, heap)


def memory_findings(build: Build) -> Iterator[Finding]:
    """Report heaps that are full or nearly so, and tensors that spill from L3."""
    device = build.target.device
    for heap, demands in heap_demands(build.plan, build.target).items():
        if not _is_safe(demands, device, heap):
            yield _full_heap(heap, demands, device)
    yield from _spill_note(build.plan, device)


def _full_heap(heap: str, demands: list[Demand], device: Device) -> Finding:
    used_bytes = _total_bytes(demands)
    capacity_bytes = heap_bytes(device, heap)
    by_size = sorted(demands, key=lambda demand: demand.size_bytes, reverse=True)
    largest = [demand for demand in by_size[:_DEMANDS_NAMED] if demand.size_bytes]
    nodes: dict[str, None] = {}
    for demand in largest:
        nodes |= dict.fromkeys(demand.nodes)
    values = {
        "heap": heap,
        "used": bytes_text(used_bytes),
        "capacity": bytes_text(capacity_bytes),
        "filling": ", ".join(f"{demand.what} ({bytes_text(demand.size_bytes)})" for demand in largest),
        "enough_mib": ceil(used_bytes / _SAFE_SHARE / MIB) + 1,
    }
    if used_bytes <= capacity_bytes:
        return kinds.HEAP_NEARLY_FULL.raised(nodes, **values)
    doubt = _doubt(heap, demands, device)
    excess = bytes_text(used_bytes - capacity_bytes)
    return kinds.HEAP_OVERFLOW.as_error(not doubt).raised(nodes, excess=excess, doubt=doubt, **values)


def _doubt(heap: str, demands: list[Demand], device: Device) -> str:
    """Return a sentence on why the heap may not really overflow, or nothing if the overflow is certain."""
    status = device.figures[f"heaps.{heap}_mib"].status
    if status == "given":
        return ""
    if heap.startswith("nc_"):
        return kinds.NON_CACHEABLE_DOUBT
    if status == "assumed":
        return kinds.HEAP_SIZE_DOUBT
    certain = [demand for demand in demands if not demand.assumed]
    if _total_bytes(certain) <= heap_bytes(device, heap):
        return kinds.HEAP_CONTENT_DOUBT
    return ""


def fits_heaps(build: Build) -> bool:
    """Tell whether every heap keeps the margin that the verdict `runs` requires."""
    by_heap = heap_demands(build.plan, build.target)
    return all(_is_safe(demands, build.target.device, heap) for heap, demands in by_heap.items())


def could_fit_when_smaller(build: Build) -> bool:
    """Tell whether the heaps have room for all that a smaller input would not shrink, such as the weights."""
    for heap, demands in heap_demands(build.plan, build.target).items():
        fixed = [demand for demand in demands if not demand.follows_size]
        if not _is_safe(fixed, build.target.device, heap):
            return False
    return True


def spilled_layers(plan: Plan) -> list[str]:
    """Return the names of the layers whose output goes to DDR because L3 has no room."""
    return [step.layer.name for step in plan.steps if plan.buffer_of(step.layer.outputs[0]).memory == "ddr"]


def _spill_note(plan: Plan, device: Device) -> Iterator[Finding]:
    names = spilled_layers(plan)
    if not names:
        return
    largest_bytes = max(buffer.size_bytes for buffer in plan.buffers.values() if buffer.memory == "ddr")
    capacity = bytes_text(device.l3.usable_bytes)
    yield kinds.L3_SPILL.raised(
        names, capacity=capacity, layers=counted(len(names), "layer"), largest=bytes_text(largest_bytes)
    )


class Spills:
    """Explains why tensors of a plan are in DDR."""

    def __init__(self, plan: Plan, l3_bytes: int) -> None:
        self._plan = plan
        self._l3_bytes = l3_bytes

    def reason(self, value: str) -> str:
        """Return why the value is in DDR, as a clause that can follow "because"."""
        buffer = self._plan.buffer_of(value)
        name = self._name(buffer)
        if buffer.memory == "shared":
            return f"the Arm must be able to reach {name}"
        if buffer.size_bytes > self._l3_bytes:
            return f"{name} is larger than L3 ({bytes_text(self._l3_bytes)})"
        rivals = filter(None, self._largest_in_l3[buffer.first_step : buffer.last_step + 1])
        rival = max(rivals, key=lambda other: other.size_bytes, default=None)
        if rival is None:
            return f"{name} would take L3 ({bytes_text(self._l3_bytes)}) from weights or shorter-lived tensors"
        held = f"{self._name(rival)} ({bytes_text(rival.size_bytes)})"
        return f"L3 ({bytes_text(self._l3_bytes)}) holds {held} while {name} is needed"

    def _name(self, buffer: Buffer) -> str:
        return self._plan.program.values[buffer.name].origin

    @cached_property
    def _largest_in_l3(self) -> list[Buffer | None]:
        """List the largest tensor that is live in L3 at each step."""
        born_at: list[list[Buffer]] = [[] for _ in self._plan.steps]
        for buffer in self._plan.buffers.values():
            if buffer.memory == "l3" and buffer.role == "tensor":
                born_at[buffer.first_step].append(buffer)
        live: list[tuple[int, str, Buffer]] = []  # a heap, with the largest on top
        largest: list[Buffer | None] = []
        for step, born in enumerate(born_at):
            for buffer in born:
                heappush(live, (-buffer.size_bytes, buffer.name, buffer))
            while live and live[0][-1].last_step < step:
                heappop(live)
            largest.append(live[0][-1] if live else None)
        return largest
