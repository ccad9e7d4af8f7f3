"""The plots of `diff`."""

from collections.abc import Iterator
from itertools import accumulate

from c7xsim.report.figure import COLOURS, Plot, Trace, figure, text
from c7xsim.results.diff import Diff

_LAYER_AXIS = "Layer, in execution order"
_STATUS_COLOURS = {"same": "overhead", "changed": "compute", "added": "ddr", "removed": "on_chip"}


def plots(diff: Diff) -> Iterator[Plot]:
    """Where in the network the time was won or lost."""
    if diff.layers:
        yield _changes_plot(diff)
        yield _running_plot(diff)


def _changes_plot(diff: Diff) -> Plot:
    traces = []
    for status, colour in _STATUS_COLOURS.items():
        layers = {place: layer for place, layer in enumerate(diff.layers) if layer.status == status}
        if layers:
            bars = {
                "type": "bar",
                "name": status,
                "x": list(layers),
                "y": [layer.change_ms for layer in layers.values()],
                "width": 0.85,
                "hovertext": [text(layer.name) for layer in layers.values()],
                "marker": {"color": COLOURS[colour], "line": {"width": 0}},
            }
            traces.append(bars)
    y_axis = {"title": "Change (ms)", "zeroline": True, "zerolinecolor": COLOURS["line"]}
    drawn = figure(traces, _LAYER_AXIS, y_axis, 280, barmode="overlay", showlegend=True)
    return Plot("changes", "Change in each layer", "Above the line is slower.", drawn)


def _running_plot(diff: Diff) -> Plot:
    names = [text(layer.name) for layer in diff.layers]

    def curve(name: str, times_ms: list[float], colour: str) -> Trace:
        line = {"color": COLOURS[colour], "shape": "hv"}
        totals_ms = list(accumulate(times_ms))
        return {"type": "scatter", "mode": "lines", "name": name, "y": totals_ms, "hovertext": names, "line": line}

    traces = [
        curve("Before", [layer.before_ms or 0 for layer in diff.layers], "line"),
        curve("After", [layer.after_ms or 0 for layer in diff.layers], "compute"),
    ]
    drawn = figure(traces, _LAYER_AXIS, {"title": "Time so far (ms)", "rangemode": "tozero"}, 280)
    return Plot("running", "Time so far", "The lines part where the models do.", drawn)
