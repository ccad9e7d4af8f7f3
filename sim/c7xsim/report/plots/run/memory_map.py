"""Where each buffer lies in L3, and for how long."""

from collections.abc import Sequence

from msgspec import Struct

from c7xsim.base.units import MIB, bytes_text
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.report.activities import Activity
from c7xsim.report.explorer.details import layer_intervals
from c7xsim.report.figure import COLOURS, Plot, Trace, rule_line
from c7xsim.report.plots.run.axes import call_length_ms, hover_name, stacked_figure, time_axis
from c7xsim.targets.schema import Device

_SPILL_ROW = 1.08  # times L3's capacity
_OUTLINE = "#14202e"
_CAPTION = "A box is a buffer; boxes overlap where a layer writes in place. A chosen layer's buffers are outlined."


class _Box(Struct, frozen=True):
    buffer: Buffer
    start_ms: float
    end_ms: float
    hover: str
    users: list[int]  # the layers that read or write it


def memory_map_plot(plan: Plan, call: Sequence[Activity], device: Device) -> Plot:
    capacity_mib = device.l3.usable_bytes / MIB
    tensors, work, spilled = [], [], []
    for box in _boxes(plan, call):
        if box.buffer.memory == "ddr" and box.buffer.role == "tensor":
            spilled.append(box)
        elif box.buffer.memory == "l3" and box.buffer.role == "tensor":
            tensors.append(box)
        elif box.buffer.memory == "l3":
            work.append(box)

    traces = []
    if tensors:
        traces.append(_box_trace("Tensors", tensors, COLOURS["compute"]))
    if work:
        traces.append(_box_trace("Weights and staging", work, COLOURS["on_chip"]))
    if spilled:
        traces.append(_spill_trace(spilled, _SPILL_ROW * capacity_mib))
    capacity = rule_line(
        f"Capacity {bytes_text(device.l3.usable_bytes)}", [0, call_length_ms(call)], [capacity_mib] * 2
    )
    traces.append({**capacity, "hoverinfo": "skip"})
    addresses = {"title": "Address (MiB)", "range": [0, 1.16 * capacity_mib]}
    return Plot(
        "l3", "L3 memory map", _CAPTION, stacked_figure(traces, time_axis(call), addresses, 210, barmode="overlay")
    )


def _boxes(plan: Plan, call: Sequence[Activity]) -> list[_Box]:
    users: dict[str, list[int]] = {}
    for index, step in enumerate(plan.steps):
        for value in (*step.layer.inputs, *step.layer.outputs):
            users.setdefault(plan.buffer_of(value).name, []).append(index)
    intervals = layer_intervals(call)
    boxes = []
    for buffer in plan.buffers.values():
        own_users = users.get(buffer.name, [buffer.first_step])
        start_ms = intervals[buffer.first_step][0][0]
        end_ms = intervals[buffer.last_step][-1][1]
        writer = hover_name(own_users[0], plan.steps[own_users[0]].layer.name)
        hover = f"{writer}<br>{bytes_text(buffer.size_bytes)}, live from {start_ms:.3f} to {end_ms:.3f} ms"
        boxes.append(_Box(buffer, start_ms, end_ms, hover, own_users))
    return boxes


def _marks(name: str, boxes: Sequence[_Box]) -> Trace:
    return {
        "name": name,
        "customdata": [box.users[0] for box in boxes],
        "hovertext": [box.hover for box in boxes],
        "hoverinfo": "text",
    }


def _box_trace(name: str, boxes: Sequence[_Box], colour: str) -> Trace:
    return {
        **_marks(name, boxes),
        "type": "bar",
        "x": [round((box.start_ms + box.end_ms) / 2, 7) for box in boxes],
        "width": [round(box.end_ms - box.start_ms, 7) for box in boxes],
        "base": [box.buffer.address / MIB for box in boxes],
        "y": [box.buffer.size_bytes / MIB for box in boxes],
        "meta": {"users": [box.users for box in boxes]},
        "marker": {"color": colour, "opacity": 0.6, "line": {"color": _OUTLINE, "width": 0.6}},
    }


def _spill_trace(boxes: Sequence[_Box], height_mib: float) -> Trace:
    return {
        **_marks("Spilled to DDR", boxes),
        "type": "scatter",
        "mode": "markers",
        "x": [box.start_ms for box in boxes],
        "y": [height_mib] * len(boxes),
        "marker": {"symbol": "triangle-down", "size": 8, "color": COLOURS["ddr"]},
    }
