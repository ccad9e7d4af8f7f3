"""A bar for each layer, split by what its time goes to."""

from collections.abc import Sequence

from c7xsim.report.explorer.details import PART_WORDS, cycle_parts
from c7xsim.report.figure import COLOURS, Plot, Trace
from c7xsim.report.plots.run.axes import hover_name, order_axis, stacked_figure
from c7xsim.results.simulation import LayerResult
from c7xsim.targets.schema import Device

_WORDS = {**PART_WORDS, "arm": "On the Arm"}


def layer_times_plot(layers: Sequence[LayerResult], device: Device) -> Plot:
    parts_us = [_parts_us(layer, device) for layer in layers]
    traces: list[Trace] = []
    for part, word in _WORDS.items():
        heights = [parts.get(part, 0) for parts in parts_us]
        if any(heights):
            marker = {"color": COLOURS[part], "line": {"width": 0}}
            traces.append({"type": "bar", "name": word, "y": heights, "marker": marker, "hoverinfo": "skip"})
    # One unseen point on each bar answers for its whole column, so that a short bar is as easy to hit as a tall one.
    traces.append(
        {
            "type": "scatter",
            "mode": "markers",
            "y": [layer.time_ms * 1e3 for layer in layers],
            "marker": {"color": COLOURS["clear"]},
            "customdata": list(range(len(layers))),
            "hovertext": [_hover(index, layer, parts_us[index]) for index, layer in enumerate(layers)],
            "hoverinfo": "text",
            "showlegend": False,
        }
    )
    y_axis = {"title": "Time (µs)", "rangemode": "nonnegative", "tickformat": ",~r"}
    layout = {"barmode": "stack", "bargap": 0.15, "hovermode": "x", "hoverdistance": -1}
    drawn = stacked_figure(traces, order_axis(len(layers)), y_axis, 170, **layout)
    return Plot("layers", "Time for each layer", "Waiting counts only the time that compute does not hide.", drawn)


def _parts_us(layer: LayerResult, device: Device) -> dict[str, float]:
    if layer.unit == "arm":
        return {"arm": layer.time_ms * 1e3}
    return {part: round(device.to_ms(cycles) * 1e3, 3) for part, cycles in cycle_parts(layer).items()}


def _hover(index: int, layer: LayerResult, parts_us: dict[str, float]) -> str:
    lines = [hover_name(index, layer.name), f"{layer.type}: {layer.time_ms * 1e3:,.1f} µs"]
    for part, time_us in parts_us.items():
        if time_us:
            lines.append(f"{_WORDS[part]}: {time_us:,.1f} µs")
    return "<br>".join(lines)
