"""Does the plan fit the device's memories?"""

from collections.abc import Iterator, Sequence
from math import ceil

from c7xsim.base.units import KIB, MIB, bytes_text, counted
from c7xsim.findings.finding import Finding
from c7xsim.planner.heaps import Demand, heap_demands
from c7xsim.planner.plan import Plan
from c7xsim.results.build import Build
from c7xsim.results.simulation import MemoryUse
from c7xsim.targets.schema import Device

_MARGIN = 0.9
_SOURCE = "vision_apps memory maps; TI's note on TIDL's memory records"


def heap_bytes(device: Device, heap: str) -> int:
    return int(getattr(device.heaps, f"{heap}_mib") * MIB)


def memory_use(build: Build) -> dict[str, MemoryUse]:
    plan, device = build.plan, build.target.device
    return {
        "l2": MemoryUse(plan.l2_peak_bytes, device.l2.size_kib * KIB),
        "l3": MemoryUse(plan.l3_peak_bytes, device.l3.usable_bytes),
        **{
            f"ddr_{heap}": MemoryUse(_total(demands), heap_bytes(device, heap))
            for heap, demands in heap_demands(plan, build.target).items()
        },
    }


def _total(demands: Sequence[Demand]) -> int:
    return sum(demand.size_bytes for demand in demands)


def memory_findings(build: Build) -> Iterator[Finding]:
    plan, device = build.plan, build.target.device
    for heap, demands in heap_demands(plan, build.target).items():
        used, capacity = _total(demands), heap_bytes(device, heap)
        if used <= _MARGIN * capacity:
            continue
        largest = sorted((demand for demand in demands if demand.size_bytes), key=lambda demand: -demand.size_bytes)[:3]
        filling = ", ".join(f"{demand.what} ({bytes_text(demand.size_bytes)})" for demand in largest)
        over = f"{bytes_text(used - capacity)} too much" if used > capacity else "within 10% of its size"
        message = (
            f"The {heap} heap needs {bytes_text(used)} of {bytes_text(capacity)}: {over}. It is filled by {filling}."
        )
        status = device.figures[f"heaps.{heap}_mib"].status
        # That the non-cacheable heaps hold the intermediate tensors is derived, and was never seen.
        known = status == "given" or (status != "assumed" and not heap.startswith("nc_"))
        certain_bytes = sum(demand.size_bytes for demand in demands if status == "given" or not demand.assumed)
        fails = known and certain_bytes > capacity
        if used > capacity and not fails:
            message += " The overflow rests on an assumption: TI does not publish what this heap holds."
        fix = (
            "Rebuild the firmware with a larger heap; "
            f"try it with --set heaps.{heap}_mib={ceil(used / _MARGIN / MIB) + 1}."
        )
        nodes = tuple(dict.fromkeys(name for demand in largest for name in demand.nodes))
        rule = "heap-overflow" if used > capacity else "heap-nearly-full"
        yield Finding(rule, "error" if fails else "warning", "computed", message, fix, _SOURCE, nodes, risk=not fails)
    yield from _spill_note(plan, device)


def fits_heaps(build: Build) -> bool:
    """With the margin that the verdict asks for."""
    uses = memory_use(build)
    return all(use.used <= _MARGIN * use.capacity for name, use in uses.items() if name.startswith("ddr"))


def could_fit_when_smaller(build: Build) -> bool:
    """False if some heap is too full with what no size changes, such as the weights."""
    for heap, demands in heap_demands(build.plan, build.target).items():
        fixed_bytes = _total([demand for demand in demands if not demand.follows_size])
        if fixed_bytes > _MARGIN * heap_bytes(build.target.device, heap):
            return False
    return True


def spilled_layers(plan: Plan) -> list[str]:
    return [step.layer.name for step in plan.steps if plan.buffer_of(step.layer.outputs[0]).memory == "ddr"]


def _spill_note(plan: Plan, device: Device) -> Iterator[Finding]:
    if names := spilled_layers(plan):
        largest = max(buffer.size_bytes for buffer in plan.buffers.values() if buffer.memory == "ddr")
        message = (
            f"L3 ({bytes_text(device.l3.usable_bytes)}) has no room for the output of {counted(len(names), 'layer')}, "
            f"the largest {bytes_text(largest)}. Spilling to DDR costs time, but is no failure."
        )
        yield Finding(
            "l3-spill",
            "note",
            "computed",
            message,
            "Try --high-res or a smaller size; `c7xsim advise` ranks them.",
            "",
            tuple(names),
        )
