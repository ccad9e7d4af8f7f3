"""The plots of one simulation. Every mark carries its layer's index, so that choosing it shows that layer."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from c7xsim.base.units import MIB, bytes_text
from c7xsim.diagnostics.layer_table import bound_of
from c7xsim.planner.plan import Plan
from c7xsim.report.activities import UNITS, Activity, activities
from c7xsim.report.content import BOUND_WORDS
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, rule_line, text
from c7xsim.report.plots.graph import graph_plot
from c7xsim.results.simulation import LayerResult, Result
from c7xsim.targets.schema import Device

_PARTS = {
    "compute": ("Compute", "compute_cycles"),
    "ddr": ("Waiting for DDR", "ddr_wait_cycles"),
    "on_chip": ("On-chip moves", "on_chip_wait_cycles"),
    "overhead": ("Overhead", "overhead_cycles"),
}
_TIME_BINS = 240
_MOST_BARS = 6000
_TIME_AXIS = "Time in the call (ms)"


def plots(result: Result) -> Iterator[Plot]:
    detail = result.detail
    if detail and detail.plan and detail.timeline and result.layers:
        device = detail.request.target.device
        spans = list(activities(detail.plan, detail.timeline, device))
        yield _layer_times(result.layers, device)
        yield _roofline(result.layers, device, result.cores)
        yield _bandwidth(spans, device)
        yield _timeline(spans)
        yield _l3_map(detail.plan, spans, device)
    if detail and detail.plan and detail.plan.steps:
        yield graph_plot(detail.plan)


def _marks(layers: Sequence[LayerResult], indices: Sequence[int]) -> Trace:
    return {"customdata": list(indices), "hovertext": [text(layers[index].name) for index in indices]}


def _layer_times(layers: Sequence[LayerResult], device: Device) -> Plot:
    series = {
        key: (name, [1e3 * device.to_ms(getattr(x, field)) for x in layers]) for key, (name, field) in _PARTS.items()
    }
    series["arm"] = "On the Arm", [1e3 * layer.time_ms * (layer.unit == "arm") for layer in layers]
    marks = {**_marks(layers, range(len(layers))), "hovertemplate": "%{hovertext}<br>%{y:.1f} µs"}
    traces = [
        {"type": "bar", "name": name, "y": times, "marker": {"color": COLOURS[key]}, **marks}
        for key, (name, times) in series.items()
        if any(times)
    ]
    caption = "Waiting counts only the time that compute does not hide. Choose a layer here, or in any plot, to see it."
    return Plot(
        "layers",
        "Time for each layer",
        caption,
        figure(traces, "Layer, in execution order", "Time (µs)", barmode="stack", bargap=0.15),
    )


def _roofline(layers: Sequence[LayerResult], device: Device, cores: int) -> Plot:
    work = [layer.macs or prod(layer.output_shape) for layer in layers]
    moved = [layer.ddr_read_bytes + layer.ddr_write_bytes for layer in layers]
    peak, bandwidth = cores * device.mma.panel**2 * device.core.clock_mhz / 1e3, device.ddr.peak_gb_s
    known = [ops / size for ops, size in zip(work, moved, strict=True) if size] or [1.0]
    left, right = min(*known, peak / bandwidth) / 2, 3 * max(*known, peak / bandwidth)
    traces = [rule_line("Peak, 8 bits", [left, peak / bandwidth, right], [left * bandwidth, peak, peak])]
    for bound, word in BOUND_WORDS.items():
        if indices := [i for i, x in enumerate(layers) if bound_of(x) == bound and x.time_ms]:
            points = {
                "x": [work[i] / moved[i] if moved[i] else right for i in indices],
                "y": [work[i] / layers[i].time_ms / 1e6 for i in indices],
            }
            marker = {"color": COLOURS[bound], "size": 8, "opacity": 0.8}
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": word,
                    "marker": marker,
                    "hoverinfo": "text",
                    **points,
                    **_marks(layers, indices),
                }
            )
    axes = (
        {"title": title, "type": "log", "dtick": 1, "tickformat": ",~g"}
        for title in ("Operations for each DDR byte", "Giga-operations a second")
    )
    caption = (
        "Coloured by bound. An operation is a MAC, or else an output element. "
        "Layers with no DDR traffic are at the right edge."
    )
    return Plot("roofline", "Roofline", caption, figure(traces, next(axes), next(axes)), wide=False)


def _bandwidth(spans: Sequence[Activity], device: Device) -> Plot:
    edges = np.linspace(0, max(span.end_ms for span in spans), _TIME_BINS + 1)
    traces: list[Trace] = []
    for name, field, colour in (
        ("Read", "ddr_read_bytes", COLOURS["ddr"]),
        ("Write", "ddr_write_bytes", COLOURS["arm"]),
    ):
        moved = np.zeros(len(edges))  # by each edge
        for span in spans:
            if size := getattr(span, field) * span.cores:
                moved += np.interp(edges, (span.start_ms, span.end_ms), (0, size))
        rates = (np.diff(moved) / np.diff(edges) / 1e6).round(3).tolist()
        line = {"color": colour, "width": 0, "shape": "hv"}
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "stackgroup": "ddr",
                "name": name,
                "x": edges[:-1].tolist(),
                "y": rates,
                "line": line,
                "fillcolor": colour,
            }
        )
    traces.append(rule_line("Most that DDR sustains", [0, float(edges[-1])], [device.sustained_ddr_gb_s] * 2))
    return Plot(
        "bandwidth",
        "DDR bandwidth",
        f"Averaged over {_TIME_BINS} equal intervals.",
        figure(traces, _TIME_AXIS, "GB/s"),
        wide=False,
    )


def _timeline(spans: Sequence[Activity]) -> Plot:
    if len(spans) > _MOST_BARS:  # one bar for each layer on each unit
        merged: dict[tuple[str, int | None, bool], Activity] = {}
        for span in (span for span in spans if not span.is_overhead):
            key = (span.unit, span.layer, span.start_ms > 0)
            merged[key] = merged.get(key, span)._replace(end_ms=span.end_ms) if span.layer is not None else span
        spans = list(merged.values())
    colours = dict(zip(UNITS, (COLOURS[key] for key in ("arm", "c7x", "mma", "dma", "dma")), strict=True))
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [span.unit for span in spans],
        "base": [round(span.start_ms, 6) for span in spans],
        "x": [round(span.end_ms - span.start_ms, 6) for span in spans],
        "customdata": [span.layer for span in spans],
        "hovertext": [text(span.name) + (": set-up or finish" if span.is_overhead else "") for span in spans],
        "hoverinfo": "text",
        "marker": {
            "color": [COLOURS["overhead"] if span.is_overhead else colours[span.unit] for span in spans],
            "line": {"width": 0},
        },
    }
    units = {"categoryorder": "array", "categoryarray": list(UNITS[::-1])}
    caption = "Grey is a layer's set-up and finish. Drag to zoom in on the blocks; double-click to zoom out."
    return Plot(
        "timeline", "Timeline", caption, figure([bars], _TIME_AXIS, units, 230, barmode="overlay", showlegend=False)
    )


def _l3_map(plan: Plan, spans: Sequence[Activity], device: Device) -> Plot:
    times: dict[int | None, tuple[float, float]] = {}
    for span in spans:
        times[span.layer] = (times.get(span.layer, (span.start_ms,))[0], span.end_ms)
    capacity_mib = device.l3.usable_bytes / MIB
    traces = [rule_line("Capacity", [0, spans[-1].end_ms], [capacity_mib] * 2)]
    for name, memory, role, colour in (
        ("Tensors", "l3", "tensor", "compute"),
        ("Weights and staging", "l3", "work", "on_chip"),
        ("Spilled to DDR", "ddr", "tensor", "refused"),
    ):
        buffers = [buffer for buffer in plan.buffers.values() if (buffer.memory, buffer.role) == (memory, role)]
        lives = [(times[buffer.first_step][0], times[buffer.last_step][1]) for buffer in buffers]
        hover = [f"{text(plan.steps[x.first_step].layer.name)}<br>{bytes_text(x.size_bytes)}" for x in buffers]
        marks = {
            "name": name,
            "customdata": [buffer.first_step for buffer in buffers],
            "hovertext": hover,
            "hoverinfo": "text",
        }
        if memory == "ddr":
            marker = {"symbol": "triangle-up", "size": 9, "color": COLOURS[colour]}
            shape = {
                "type": "scatter",
                "mode": "markers",
                "x": [start for start, _ in lives],
                "y": [1.06 * capacity_mib] * len(lives),
                "marker": marker,
            }
        else:
            shape = {
                "type": "bar",
                "x": [(start + end) / 2 for start, end in lives],
                "width": [end - start for start, end in lives],
                "base": [buffer.address / MIB for buffer in buffers],
                "y": [buffer.size_bytes / MIB for buffer in buffers],
                "marker": {"color": COLOURS[colour], "opacity": 0.6, "line": {"color": "white", "width": 0.5}},
            }
        traces += [{**shape, **marks}] if buffers else []
    caption = "Each box is a buffer. Boxes overlap where a layer writes in place."
    return Plot("l3", "L3 addresses over time", caption, figure(traces, _TIME_AXIS, "Address (MiB)", barmode="overlay"))
