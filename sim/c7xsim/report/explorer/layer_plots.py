"""Plot each layer's time, and its place under the roofline."""

from collections.abc import Sequence
from math import prod

from c7xsim.diagnostics.summary import bound_of
from c7xsim.report.content import BOUND_WORDS, HAND_OVER, ms
from c7xsim.report.explorer.axes import hover_name, order_axis, stacked_figure
from c7xsim.report.explorer.details import PART_WORDS, cycle_parts
from c7xsim.report.figure import COLOURS, Axis, Plot, Trace, figure, markers, rule_line
from c7xsim.results.simulation import LayerResult
from c7xsim.targets.schema import Device

_WORDS = {**PART_WORDS, "arm": "On the Arm"}
_HAND_OVER = HAND_OVER.capitalize()
_ROOFLINE_CAPTION = (
    "Coloured by bound. An operation is a MAC, or else an output element. "
    "Layers with no DDR traffic are at the right edge."
)


def layer_times_plot(layers: Sequence[LayerResult], invoke_ms: float, device: Device) -> Plot:
    """Plot a bar for each layer, and a last one for the hand-over, so that the bars add up to the call."""
    parts_us = [_parts_us(layer, device) for layer in layers]
    traces: list[Trace] = []
    for part, word in _WORDS.items():
        heights = [parts.get(part, 0) for parts in parts_us]
        if any(heights):
            marker = {"color": COLOURS[part], "line": {"width": 0}}
            traces.append({"type": "bar", "name": word, "y": heights, "marker": marker, "hoverinfo": "skip"})
    layers_ms = sum(layer.time_ms for layer in layers)
    hand_over_ms = invoke_ms - layers_ms
    traces.append(_hand_over_bar(len(layers), hand_over_ms))

    # One unseen point on each bar answers for its whole column, so that a short bar is as easy to hit as a tall one.
    hovers = [_times_hover(index, layer, parts_us[index]) for index, layer in enumerate(layers)]
    hovers.append(f"<b>{_HAND_OVER}</b><br>{hand_over_ms * 1e3:,.1f} µs, all through the call")
    tops_us = [*(layer.time_ms * 1e3 for layer in layers), hand_over_ms * 1e3]
    unseen = {"type": "scatter", "mode": "markers", "marker": {"color": COLOURS["clear"]}, "showlegend": False}
    places = list(range(len(tops_us)))
    traces.append({**unseen, "y": tops_us, "customdata": places, "hovertext": hovers, "hoverinfo": "text"})

    y_axis = {"title": "Time (µs)", "rangemode": "nonnegative", "tickformat": ",~r"}
    layout = {"barmode": "stack", "bargap": 0.15, "hovermode": "x", "hoverdistance": -1}
    drawn = stacked_figure(traces, order_axis(len(layers), is_timed=True), y_axis, 210, **layout)
    caption = (
        f"The layers take {ms(layers_ms)} ms. The last bar is the {ms(hand_over_ms)} ms of hand-over between the Arm "
        "and the C7x. Waiting counts only the time that compute does not hide."
    )
    return Plot("layers", "Time for each layer", caption, drawn)


def _hand_over_bar(place: int, time_ms: float) -> Trace:
    # The outline keeps it in sight among hundreds of layers.
    marker = {"color": COLOURS["hand_over"], "line": {"color": COLOURS["hand_over"], "width": 2}}
    return {
        "type": "bar",
        "name": _HAND_OVER,
        "x": [place],
        "y": [time_ms * 1e3],
        "marker": marker,
        "hoverinfo": "skip",
    }


def _parts_us(layer: LayerResult, device: Device) -> dict[str, float]:
    if layer.unit == "arm":
        return {"arm": layer.time_ms * 1e3}
    return {part: round(device.to_ms(cycles) * 1e3, 3) for part, cycles in cycle_parts(layer).items()}


def _times_hover(index: int, layer: LayerResult, parts_us: dict[str, float]) -> str:
    lines = [hover_name(index, layer.name), f"{layer.type}: {layer.time_ms * 1e3:,.1f} µs"]
    for part, time_us in parts_us.items():
        if time_us:
            lines.append(f"{_WORDS[part]}: {time_us:,.1f} µs")
    return "<br>".join(lines)


def roofline_plot(layers: Sequence[LayerResult], device: Device, cores: int) -> Plot:
    peak_gops = cores * device.mma.panel**2 * device.core.clock_mhz / 1e3
    ridge = peak_gops / device.ddr.peak_gb_s
    intensities = [ridge, *filter(None, map(_intensity, layers))]
    left = min(intensities) / 2
    right = max(intensities) * 3

    traces = [rule_line("Peak, 8 bits", [left, ridge, right], [left * device.ddr.peak_gb_s, peak_gops, peak_gops])]
    for bound in BOUND_WORDS:
        bound_layers = {index: each for index, each in enumerate(layers) if bound_of(each) == bound and each.time_ms}
        if bound_layers:
            traces.append(_points(bound, bound_layers, right))
    drawn = figure(traces, _decades("Intensity (operations a DDR byte)"), _decades("Speed (GOP/s)"))
    return Plot("roofline", "Roofline", _ROOFLINE_CAPTION, drawn)


def _points(bound: str, layers: dict[int, LayerResult], right_edge: float) -> Trace:
    return markers(
        BOUND_WORDS[bound],
        [_intensity(layer) or right_edge for layer in layers.values()],
        [_gops(layer) for layer in layers.values()],
        {"color": COLOURS[bound], "size": 8, "opacity": 0.8},
        customdata=list(layers),
        hovertext=[_roofline_hover(index, layer) for index, layer in layers.items()],
        hoverinfo="text",
    )


def _operations(layer: LayerResult) -> int:
    return layer.macs or prod(layer.output_shape)


def _gops(layer: LayerResult) -> float:
    return _operations(layer) / layer.time_ms / 1e6


def _intensity(layer: LayerResult) -> float | None:
    return _operations(layer) / layer.ddr_bytes if layer.ddr_bytes else None


def _roofline_hover(index: int, layer: LayerResult) -> str:
    intensity = _intensity(layer)
    traffic = "No DDR traffic" if intensity is None else f"{intensity:,.1f} operations a DDR byte"
    return f"{hover_name(index, layer.name)}<br>{_gops(layer):,.1f} GOP/s<br>{traffic}"


def _decades(title: str) -> Axis:
    return {"title": title, "type": "log", "dtick": 1, "tickformat": ",~g"}
