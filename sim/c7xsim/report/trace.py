"""One call in Chrome's trace format, for Perfetto."""

from typing import Any

from c7xsim.engine.call import Timeline
from c7xsim.planner.plan import Plan
from c7xsim.report.activities import UNITS, Activity, activities
from c7xsim.targets.schema import Device

Event = dict[str, Any]
_ARM_PROCESS = 1
_FIRST_CORE_PROCESS = 2
_MOST_PIECES = 16  # of a run of blocks that the engine skipped over


def chrome_trace(plan: Plan, timeline: Timeline, device: Device) -> dict[str, Any]:
    """A process for the Arm and for each core, and a thread for each unit. Slices sum to the unit's busy time."""
    slices = []
    for activity in activities(plan, timeline, device):
        for piece in activity.pieces(_MOST_PIECES):
            slices += _slices(piece)
    overrides = {key: figure.value for key, figure in device.figures.items() if figure.source == "--set"}
    about = {"device": device.name, "overrides": overrides}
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
