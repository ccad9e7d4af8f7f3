"""Plot one call against time: what each unit does, the DDR traffic, and where each buffer lies in L3."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from c7xsim.base.units import MIB, bytes_text, counted
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.report.activities import UNITS, Activity, layer_intervals
from c7xsim.report.content import ms
from c7xsim.report.explorer.axes import call_length_ms, hover_name, stacked_figure, time_axis
from c7xsim.report.figure import COLOURS, Plot, Trace, rule_line
from c7xsim.targets.schema import Device

_MOST_BARS = 5000  # a browser redraws more too slowly
_FINEST_GRAIN = 1 / 8000  # of the call
_SET_UP = "Set-up"  # with a layer's finish; drawn in the C7x's row
_COLOUR_KEYS = {"Arm": "arm", "C7x": "c7x", "MMA": "mma", _SET_UP: "overhead"}
_INTERVALS = 600
_SPILL_ROW = 1.08  # times L3's capacity
_OUTLINE = "#14202e"
_MAP_CAPTION = "A box is a buffer; boxes overlap where a layer writes in place. A chosen layer's buffers are outlined."


def timeline_plot(call: Sequence[Activity]) -> Plot:
    length_ms = call_length_ms(call)
    grain_ms = length_ms * _FINEST_GRAIN
    bars = _bars(call, grain_ms)
    while len(bars) > _MOST_BARS and grain_ms < length_ms:
        grain_ms *= 2
        bars = _bars(call, grain_ms)

    series: dict[str, list[Activity]] = {name: [] for name in (*UNITS, _SET_UP)}
    for bar in bars:
        series[_SET_UP if bar.is_overhead else bar.unit].append(bar)
    traces = []
    totals = []
    for name, own_bars in series.items():
        if own_bars:
            traces.append(_trace(name, own_bars))
            busy_ms = sum(bar.busy_ms for bar in own_bars)
            totals.append(f"{name} {ms(busy_ms)} ms ({busy_ms / length_ms:.0%})")
    rows = {
        "type": "category",
        "categoryorder": "array",
        "categoryarray": list(UNITS),
        "range": [len(UNITS) - 0.5, -0.5],
    }
    caption = f"Busy: {', '.join(totals)}."
    if any(activity.cores > 1 for activity in call):
        caption += " One core is shown: the others run in step."
    drawn = stacked_figure(traces, time_axis(call), rows, 150, barmode="overlay", showlegend=False)
    return Plot("timeline", "Timeline", caption, drawn)


def _bars(call: Sequence[Activity], grain_ms: float) -> list[Activity]:
    """Make bars about `grain_ms` long, by cutting long runs of blocks and joining short blocks."""
    bars: list[Activity] = []
    latest: dict[str, int] = {}  # each unit's last bar
    for activity in call:
        for piece in activity.pieces(ceil((activity.end_ms - activity.start_ms) / grain_ms)):
            place = latest.get(piece.unit)
            if place is not None and _can_join(bars[place], piece, grain_ms):
                bars[place] = _joined(bars[place], piece)
            else:
                latest[piece.unit] = len(bars)
                bars.append(piece)
    return bars


def _can_join(bar: Activity, piece: Activity, grain_ms: float) -> bool:
    same_work = (bar.layer, bar.name, bar.is_overhead) == (piece.layer, piece.name, piece.is_overhead)
    return same_work and piece.end_ms - bar.start_ms <= grain_ms


def _joined(bar: Activity, piece: Activity) -> Activity:
    return replace(bar, end_ms=piece.end_ms, busy_ms=bar.busy_ms + piece.busy_ms, blocks=bar.blocks + piece.blocks)


def _trace(name: str, bars: Sequence[Activity]) -> Trace:
    colour = COLOURS[_COLOUR_KEYS.get(name, "dma")]
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": [bar.unit for bar in bars],
        "base": [round(bar.start_ms, 7) for bar in bars],
        "x": [round(bar.busy_ms, 7) for bar in bars],
        "customdata": [bar.layer for bar in bars],
        "hovertext": [_hover(name, bar) for bar in bars],
        "hoverinfo": "text",
        # Plotly widens a bar without an outline to a whole pixel, which makes a unit look busier than it is.
        "marker": {"color": colour, "line": {"color": COLOURS["clear"], "width": 0.02}},
    }


def _hover(series: str, bar: Activity) -> str:
    line = f"{series}: {bar.busy_ms * 1e3:,.1f} µs"
    if bar.blocks:
        line += f" for {counted(bar.blocks, 'block')}"
    return f"{hover_name(bar.layer, bar.name)}<br>{line}"


def bandwidth_plot(call: Sequence[Activity], device: Device) -> Plot:
    length_ms = call_length_ms(call)
    edges_ms = np.linspace(0, length_ms, _INTERVALS + 1)
    read_so_far = np.zeros(len(edges_ms))
    written_so_far = np.zeros(len(edges_ms))
    for activity in call:
        if activity.ddr_read_bytes or activity.ddr_write_bytes:
            done = np.interp(edges_ms, (activity.start_ms, activity.end_ms), (0, activity.cores))
            read_so_far += done * activity.ddr_read_bytes
            written_so_far += done * activity.ddr_write_bytes
    traces = [
        _area("Read", edges_ms, read_so_far, COLOURS["ddr"]),
        _area("Write", edges_ms, written_so_far, COLOURS["arm"]),
        rule_line("Most that DDR sustains", [0, length_ms], [device.sustained_ddr_gb_s] * 2),
    ]
    drawn = stacked_figure(traces, time_axis(call), {"title": "GB/s"}, 140, hovermode="x unified")
    drawn["layout"]["xaxis"]["hoverformat"] = ".3f"
    return Plot("bandwidth", "DDR bandwidth", f"The mean over each {length_ms / _INTERVALS * 1e3:,.1f} µs.", drawn)


def _area(name: str, edges_ms: NDArray[np.float64], bytes_so_far: NDArray[np.float64], colour: str) -> Trace:
    rates_gb_s = (np.diff(bytes_so_far) / np.diff(edges_ms) / 1e6).round(3).tolist()
    return {
        "type": "scatter",
        "mode": "lines",
        "stackgroup": "ddr",
        "name": name,
        "x": edges_ms.round(6).tolist(),
        "y": [*rates_gb_s, rates_gb_s[-1]],  # a step needs a point at its far end
        "line": {"color": colour, "width": 0, "shape": "hv"},
        "fillcolor": colour,
        "hovertemplate": "%{y:.2f} GB/s",
    }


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
    capacity = f"Capacity {bytes_text(device.l3.usable_bytes)}"
    traces.append(rule_line(capacity, [0, call_length_ms(call)], [capacity_mib] * 2))
    addresses = {"title": "Address (MiB)", "range": [0, 1.16 * capacity_mib]}
    drawn = stacked_figure(traces, time_axis(call), addresses, 210, barmode="overlay")
    return Plot("l3", "L3 memory map", _MAP_CAPTION, drawn)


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
