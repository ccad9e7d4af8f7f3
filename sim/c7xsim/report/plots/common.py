"""Plots and axes that several reports use."""

from collections.abc import Mapping, Sequence
from typing import Any

from c7xsim.report.figure import Plot, figure

LATENCY_AXIS = {"title": "Latency (ms)", "rangemode": "tozero"}


def bar_plot(
    name: str,
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[Any]],
    x_title: str,
    row_height: int = 30,
) -> Plot:
    """A row for each label, with a bar from each series. Pass users' names through `text` first."""
    traces = []
    for series_name, values in series.items():
        traces.append({"type": "bar", "orientation": "h", "name": series_name, "x": list(values), "y": list(labels)})
    y_axis = {"autorange": "reversed", "type": "category", "ticksuffix": " "}
    return Plot(name, title, "", figure(traces, x_title, y_axis, 110 + row_height * len(labels)))
