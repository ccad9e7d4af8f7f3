"""The compiled graph, drawn in execution order."""

from math import ceil

from c7xsim.planner.plan import Plan
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, text

_PER_ROW = 40
_MOST_ROWS = 12
_UNITS = {"mma": "MMA", "c7x": "C7x", "dma": "DMA", "arm": "Arm", "refused": "Refused"}


def graph_plot(plan: Plan) -> Plot:
    """Layers are set in rows like text. A tensor that skips layers is an arc over them."""
    layers, values = [step.layer for step in plan.steps], plan.program.values
    per_row = max(_PER_ROW, ceil(len(layers) / _MOST_ROWS))
    places = [(index % per_row, -(index // per_row)) for index in range(len(layers))]
    near: tuple[list[float | None], list[float | None]] = ([], [])
    far: tuple[list[float | None], list[float | None]] = ([], [])
    last_writer: dict[str, int] = {}
    for index, layer in enumerate(layers):
        for source in {last_writer[values[name].origin] for name in layer.inputs if values[name].origin in last_writer}:
            (x0, y0), (x1, y1) = places[source], places[index]
            lift = min(0.55, 0.12 + 0.05 * (x1 - x0)) if y0 == y1 and x1 - x0 > 1 else 0
            xs, ys = near if y0 == y1 else far
            xs += [x0, (x0 + x1) / 2, x1, None]
            ys += [y0, (y0 + y1) / 2 + lift, y1, None]
        last_writer.update({values[name].origin: index for name in layer.outputs})
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": xs,
            "y": ys,
            "line": {"color": colour, "width": 1, "shape": "spline"},
            "hoverinfo": "skip",
            "showlegend": False,
        }
        for (xs, ys), colour in ((far, "#dde2e8"), (near, "#8d97a3"))
    ]
    for unit, word in _UNITS.items():
        if indices := [
            index for index, layer in enumerate(layers) if ("refused" if layer.refused else layer.unit) == unit
        ]:
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": word,
                    "x": [places[index][0] for index in indices],
                    "y": [places[index][1] for index in indices],
                    "customdata": indices,
                    "hovertext": [f"{text(layers[index].name)}<br>{text(layers[index].type)}" for index in indices],
                    "hoverinfo": "text",
                    "marker": {
                        "color": COLOURS[unit],
                        "size": 13 if unit == "refused" else 9,
                        "symbol": "x" if unit == "refused" else "circle",
                    },
                }
            )
    rows = 1 - places[-1][1]
    caption = "Layers in execution order, read like lines of text, and coloured by where they run."
    axes = {"visible": False}, {"visible": False, "range": [0.6 - rows, 0.7]}
    return Plot(
        "graph",
        "The compiled graph",
        caption,
        figure(traces, *axes, 90 + 60 * rows, showlegend=True, margin={"l": 8, "r": 8, "t": 10, "b": 8}),
    )
