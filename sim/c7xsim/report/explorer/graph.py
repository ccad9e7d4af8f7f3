"""Draw the network in execution order, like a history of commits: each live tensor has a lane."""

import heapq
from collections.abc import Sequence

from c7xsim.report.explorer.axes import hover_name, order_axis, stacked_figure
from c7xsim.report.explorer.layers import FLAG_WORDS, UNIT_WORDS, ShownLayer
from c7xsim.report.figure import COLOURS, Plot, Trace, markers, text

_LANE_PIXELS = 24
_MOST_PIXELS = 220
_FLAG_MARKERS = {
    "fails": {"symbol": "square-open", "size": 15, "color": COLOURS["fails"], "line": {"width": 2.5}},
    "at_risk": {"symbol": "diamond-open", "size": 13, "color": COLOURS["at_risk"], "line": {"width": 2}},
    "warning": {"symbol": "circle-open", "size": 14, "color": COLOURS["at_risk"], "line": {"width": 1.5}},
    "spilled": {"symbol": "triangle-down", "size": 7, "color": COLOURS["ddr"]},
}
_SPILL_DROP = 0.42  # lanes below its layer


def graph_plot(layers: Sequence[ShownLayer]) -> Plot:
    lanes = assign_lanes(layers)
    traces = [_edges(layers, lanes)]
    for unit in UNIT_WORDS:
        on_unit = [layer for layer in layers if layer.unit == unit]
        if on_unit:
            traces.append(_nodes(unit, on_unit, lanes))
    for flag in FLAG_WORDS:
        flagged = [layer for layer in layers if flag in layer.flags]
        if flagged:
            traces.append(_flags(flag, flagged, lanes))

    lane_count = max(lanes) + 1
    lane_axis = {"visible": False, "range": [lane_count - 0.2, -1]}
    height = min(_MOST_PIXELS, 80 + _LANE_PIXELS * lane_count)
    x_axis = order_axis(len(layers), is_timed=layers[0].timing is not None)
    title = "The file's graph" if layers[0].unit == "uncompiled" else "The compiled graph"
    caption = "Left to right in execution order. Zoom in to see the types."
    return Plot("graph", title, caption, stacked_figure(traces, x_axis, lane_axis, height))


def assign_lanes(layers: Sequence[ShownLayer]) -> list[int]:
    """Give each layer a lane. It holds the lane until its last reader, so that no edge runs through another layer."""
    last_reader = {}
    for layer in layers:
        for source in layer.sources:
            last_reader[source] = layer.index
    lanes: list[int] = []
    free: list[int] = []  # a heap
    lane_count = 0
    for layer in layers:
        ending = sorted(lanes[source] for source in layer.sources if last_reader[source] == layer.index)
        if ending:
            lane = ending.pop(0)
        elif free:
            lane = heapq.heappop(free)
        else:
            lane = lane_count
            lane_count += 1
        lanes.append(lane)
        if layer.index not in last_reader:
            ending.append(lane)
        for freed in ending:
            heapq.heappush(free, freed)
    return lanes


def _edges(layers: Sequence[ShownLayer], lanes: Sequence[int]) -> Trace:
    """Draw each edge along its source's lane, and across in the last step. A None breaks Plotly's line."""
    xs: list[float | None] = []
    ys: list[float | None] = []
    for layer in layers:
        for source in layer.sources:
            xs += [source, layer.index - 0.8, layer.index, None]
            ys += [lanes[source], lanes[source], lanes[layer.index], None]
    line = {"color": COLOURS["line"], "width": 1}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": xs,
        "y": ys,
        "line": line,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _nodes(unit: str, layers: Sequence[ShownLayer], lanes: Sequence[int]) -> Trace:
    indices = [layer.index for layer in layers]
    return markers(
        UNIT_WORDS[unit],
        indices,
        [lanes[index] for index in indices],
        {"color": COLOURS.get(unit, COLOURS["line"]), "size": 7},
        customdata=indices,
        text=[text(layer.type) for layer in layers],  # the page shows it once there is room
        textposition="top center",
        textfont={"size": 11},
        hovertext=[_hover(layer) for layer in layers],
        hoverinfo="text",
    )


def _flags(flag: str, layers: Sequence[ShownLayer], lanes: Sequence[int]) -> Trace:
    drop = _SPILL_DROP if flag == "spilled" else 0
    indices = [layer.index for layer in layers]
    heights = [lanes[index] + drop for index in indices]
    return markers(FLAG_WORDS[flag], indices, heights, _FLAG_MARKERS[flag], hoverinfo="skip")


def _hover(layer: ShownLayer) -> str:
    facts = [text(layer.type), layer.output_shape, *layer.flag_words]
    return f"{hover_name(layer.index, layer.name)}<br>{', '.join(filter(None, facts))}"
