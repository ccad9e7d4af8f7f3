"""One call as spans on the units that do the work, and as a Chrome trace for Perfetto."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from c7xsim.engine.call import Timeline
from c7xsim.planner.plan import Plan
from c7xsim.targets.schema import Device

UNITS = ("Arm", "C7x", "MMA", "DMA in", "DMA out")


class Activity(NamedTuple):
    unit: str
    name: str
    layer: int | None
    start_ms: float
    end_ms: float
    blocks: int = 0
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0
    cores: int = 1
    is_overhead: bool = False


def activities(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Activity]:
    """All that `invoke` times, from its start."""
    entries = [entry for entry in timeline.entries if entry.task.timer != "python"]
    for task, start, cycles, run in entries:
        begin_ms = device.to_ms(start - entries[0].start)
        if run is None or task.job is None or task.step is None:
            yield Activity(
                "Arm",
                task.name,
                task.step,
                begin_ms,
                begin_ms + device.to_ms(cycles),
                0,
                task.arm_read_bytes,
                task.arm_write_bytes,
            )
            continue
        units = {
            "overhead": "C7x",
            "dma_in": "DMA in",
            "dma_out": "DMA out",
            "compute": "MMA" if plan.steps[task.step].layer.unit == "mma" else "C7x",
        }
        for span in run.spans:
            times = begin_ms + device.to_ms(span.start), begin_ms + device.to_ms(span.end)
            moved = span.ddr_read_bytes, span.ddr_write_bytes
            yield Activity(
                units[span.track],
                task.name,
                task.step,
                *times,
                span.blocks,
                *moved,
                task.job.cores,
                span.track == "overhead",
            )


def chrome_trace(plan: Plan, timeline: Timeline, device: Device) -> dict[str, Any]:
    spans: list[dict[str, Any]] = []
    for x in activities(plan, timeline, device):
        name = x.name + (" (overhead)" if x.is_overhead else f" ({x.blocks} blocks)" if x.blocks > 1 else "")
        # Whole nanoseconds, so that rounding cannot make neighbours on a track overlap.
        start_ns, end_ns = round(x.start_ms * 1e6), round(x.end_ms * 1e6)
        details = {
            "layer": x.layer,
            "blocks": x.blocks,
            "ddr_read_bytes": round(x.ddr_read_bytes),
            "ddr_write_bytes": round(x.ddr_write_bytes),
        }
        span = {
            "ph": "X",
            "name": name,
            "tid": UNITS.index(x.unit) + 1,
            "ts": start_ns / 1e3,
            "dur": (end_ns - start_ns) / 1e3,
            "args": details,
        }
        spans += [{**span, "pid": 1 if x.unit == "Arm" else 2 + core} for core in range(x.cores)]
    names = []
    for pid, tid in sorted({(span["pid"], span["tid"]) for span in spans}):
        for kind, name in (
            ("process_name", "Arm" if pid == 1 else f"C7x core {pid - 2}"),
            ("thread_name", UNITS[tid - 1]),
        ):
            names.append({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}})
    return {"displayTimeUnit": "ms", "traceEvents": [*names, *spans]}
