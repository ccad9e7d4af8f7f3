"""Break one call into activities on the units that do the work, for the page's timeline and the Chrome trace."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.engine.call import Timeline
from c7xsim.planner.plan import Plan
from c7xsim.targets.schema import Device

UNITS = ("Arm", "C7x", "MMA", "DMA in", "DMA out")
_UNIT_OF_TRACK = {"overhead": "C7x", "compute": "C7x", "dma_in": "DMA in", "dma_out": "DMA out"}
Event = dict[str, Any]
_ARM_PROCESS = 1
_FIRST_CORE_PROCESS = 2
_MOST_PIECES = 16  # of a run of blocks that the engine skipped over


class Activity(Struct, frozen=True):
    """An activity is an interval of work on one unit. Its bytes are one core's; the cores of a layer run in step."""

    unit: str
    name: str
    layer: int | None  # None for a hand-over between the Arm and the C7x
    start_ms: float
    end_ms: float
    busy_ms: float  # less than its length where it stands for many blocks, with waits between them
    blocks: int = 0
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0
    cores: int = 1
    is_overhead: bool = False

    def pieces(self, most: int) -> Iterator["Activity"]:
        """Cut the activity into at most `most` runs of whole blocks, each with its share of the time and the bytes."""
        count = min(most, self.blocks)
        if count <= 1:
            yield self
            return
        block_ms = (self.end_ms - self.start_ms) / self.blocks
        for piece in range(count):
            first_block = piece * self.blocks // count
            end_block = (piece + 1) * self.blocks // count
            share = (end_block - first_block) / self.blocks
            yield replace(
                self,
                start_ms=self.start_ms + first_block * block_ms,
                end_ms=self.start_ms + end_block * block_ms,
                busy_ms=self.busy_ms * share,
                blocks=end_block - first_block,
                ddr_read_bytes=self.ddr_read_bytes * share,
                ddr_write_bytes=self.ddr_write_bytes * share,
            )


def activities(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Activity]:
    """Yield every activity that the `invoke` timer covers, with times from its start."""
    entries = [entry for entry in timeline.entries if entry.task.timer != "python"]
    for entry in entries:
        task = entry.task
        start_ms = device.to_ms(entry.start - entries[0].start)
        if entry.run is None or task.job is None or task.step is None:
            length_ms = device.to_ms(entry.cycles)
            yield Activity(
                unit="Arm",
                name=task.name,
                layer=task.step,
                start_ms=start_ms,
                end_ms=start_ms + length_ms,
                busy_ms=length_ms,
                ddr_read_bytes=task.arm_read_bytes,
                ddr_write_bytes=task.arm_write_bytes,
            )
            continue
        on_mma = plan.steps[task.step].layer.unit == "mma"
        for span in entry.run.spans:
            yield Activity(
                unit="MMA" if on_mma and span.track == "compute" else _UNIT_OF_TRACK[span.track],
                name=task.name,
                layer=task.step,
                start_ms=start_ms + device.to_ms(span.start),
                end_ms=start_ms + device.to_ms(span.end),
                busy_ms=device.to_ms(span.busy_cycles),
                blocks=span.blocks,
                ddr_read_bytes=span.ddr_read_bytes,
                ddr_write_bytes=span.ddr_write_bytes,
                cores=task.job.cores,
                is_overhead=span.track == "overhead",
            )


def layer_intervals(call: Iterable[Activity]) -> dict[int, list[list[float]]]:
    """Return when each layer runs, as starts and ends in ms. A super-tiled layer runs once for each slice."""
    intervals: dict[int, list[list[float]]] = {}
    previous_layer = None
    for activity in call:
        if activity.layer is not None:
            end_ms = round(activity.end_ms, 6)
            own = intervals.setdefault(activity.layer, [])
            if activity.layer == previous_layer:
                own[-1][1] = max(own[-1][1], end_ms)
            else:
                own.append([round(activity.start_ms, 6), end_ms])
        previous_layer = activity.layer
    return intervals


def chrome_trace(plan: Plan, timeline: Timeline, device: Device, overrides: Mapping[str, float]) -> dict[str, Any]:
    """Write one call in Chrome's trace format, for Perfetto.

    The Arm and each core are processes, and each unit is a thread. A thread's slices sum to its unit's busy time.
    """
    slices = []
    for activity in activities(plan, timeline, device):
        for piece in activity.pieces(_MOST_PIECES):
            slices += _slices(piece)
    about = {"device": device.name, "overrides": dict(overrides)}
    return {"displayTimeUnit": "ms", "otherData": about, "traceEvents": [*_track_names(slices), *slices]}


def _slices(activity: Activity) -> list[Event]:
    # Whole nanoseconds, so that rounding cannot make neighbours on a track overlap.
    start_ns = round(activity.start_ms * 1e6)
    end_ns = round(min(activity.start_ms + activity.busy_ms, activity.end_ms) * 1e6)
    event = {
        "ph": "X",
        "name": _label(activity),
        "tid": UNITS.index(activity.unit) + 1,
        "ts": start_ns / 1e3,
        "dur": (end_ns - start_ns) / 1e3,
        "args": {
            "layer": activity.layer,
            "blocks": activity.blocks,
            "ddr_read_bytes": round(activity.ddr_read_bytes),
            "ddr_write_bytes": round(activity.ddr_write_bytes),
        },
    }
    if activity.unit == "Arm":
        return [{**event, "pid": _ARM_PROCESS}]
    return [{**event, "pid": _FIRST_CORE_PROCESS + core} for core in range(activity.cores)]


def _label(activity: Activity) -> str:
    if activity.is_overhead:
        return f"{activity.name} (overhead)"
    if activity.blocks > 1:
        return f"{activity.name} ({activity.blocks} blocks)"
    return activity.name


def _track_names(slices: list[Event]) -> list[Event]:
    names = []
    for process, thread in sorted({(event["pid"], event["tid"]) for event in slices}):
        process_name = "Arm" if process == _ARM_PROCESS else f"C7x core {process - _FIRST_CORE_PROCESS}"
        track = {"ph": "M", "pid": process, "tid": thread}
        names.append({**track, "name": "process_name", "args": {"name": process_name}})
        names.append({**track, "name": "thread_name", "args": {"name": UNITS[thread - 1]}})
    return names
