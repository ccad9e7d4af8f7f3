"""Plots are plain Plotly JSON, so that writing a page does not import Plotly.

Backgrounds are clear and colours are mid-tones, so one figure serves the light theme and the dark.
"""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from msgspec import Struct

Trace = dict[str, Any]
Axis = dict[str, Any]

_BLUE = "#3f83cf"
_ORANGE = "#e08a1e"
_TEAL = "#2a9d8f"
_PURPLE = "#9a6bc4"
_RED = "#d9434f"
_GREY = "#7d8793"
COLOURS = {
    # What bounds a layer
    "compute": _BLUE,
    "ddr": _ORANGE,
    "on_chip": _TEAL,
    "overhead": "#9aa3ae",
    # Where it runs
    "arm": _PURPLE,
    "mma": _BLUE,
    "c7x": _TEAL,
    "dma": _ORANGE,
    "refused": _RED,
    # Verdicts
    "runs": "#2e9960",
    "runs_partly_on_arm": _PURPLE,
    "at_risk": "#d09000",
    "fails": _RED,
    # Lines and backgrounds
    "line": _GREY,
    "grid": "rgba(125, 135, 147, 0.18)",
    "band": "rgba(63, 131, 207, 0.2)",
    "clear": "rgba(0, 0, 0, 0)",
}
SERIES = (_BLUE, _ORANGE, _TEAL, _PURPLE, _RED, _GREY, "#b5a01e", "#d36ba6", "#5bb5e0", "#a5764d")
SERIES_WITHOUT_RED = tuple(colour for colour in SERIES if colour != _RED)  # for a plot in which red marks a fault
_HOVER_DIGITS = ",.4~r"
_TITLE_WITH_UNIT = re.compile(r"(?P<quantity>.*) \((?P<unit>[^()]*)\)")
LATENCY_AXIS = {"title": "Latency (ms)", "rangemode": "tozero"}


class Plot(Struct, frozen=True):
    """A plot is a Plotly figure, with the words that the page sets around it."""

    name: str
    title: str
    caption: str
    figure: dict[str, Any]
    wide: bool = True


def text(name: object) -> str:
    """Escape a user's name for a label, in which Plotly would read markup."""
    return escape(str(name), quote=False)


def figure(traces: list[Trace], x: Axis | str, y: Axis | str, height: int = 320, **layout: Any) -> dict[str, Any]:
    """Return a figure in the pages' style. An axis is its title, as in "Latency (ms)", or Plotly's settings with one.

    A trace that does not say how it hovers shows its values rounded, in the axes' units.
    """
    x_axis = _axis(x)
    y_axis = _axis(y)
    return {
        "data": [_with_hover(trace, x_axis, y_axis) for trace in traces],
        "layout": {
            "height": height,
            "margin": {"l": 48, "r": 12, "t": 10, "b": 42},
            "font": {"family": "system-ui, sans-serif", "size": 12},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
            "paper_bgcolor": COLOURS["clear"],
            "plot_bgcolor": COLOURS["clear"],
            "hovermode": "closest",
            "hoverlabel": {"align": "left"},
            "colorway": list(SERIES),
            "xaxis": x_axis,
            "yaxis": y_axis,
            **layout,
        },
    }


def log_axis(title: str) -> Axis:
    """Return a logarithmic axis whose ticks are written out in full."""
    return {"title": title, "type": "log", "nticks": 8, "tickformat": "~r"}


def rule_line(name: str, x: list[Any], y: list[float]) -> Trace:
    """Return a dashed line to read the data against: a capacity, a target or a peak."""
    line = {"color": COLOURS["line"], "dash": "dash", "width": 1}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line}


def _axis(given: Axis | str) -> Axis:
    settings = {"title": given} if isinstance(given, str) else given
    title = {"text": settings.get("title", ""), "standoff": 8}
    return {"gridcolor": COLOURS["grid"], "zeroline": False, "automargin": True, **settings, "title": title}


def _with_hover(trace: Trace, x_axis: Axis, y_axis: Axis) -> Trace:
    if "hovertemplate" in trace or trace.get("hoverinfo") in ("skip", "none", "text"):
        return trace
    lines = []
    if "hovertext" in trace:
        lines.append("<b>%{hovertext}</b>")
    if "name" in trace:
        lines.append("%{fullData.name}")
    length_axis = "x" if trace.get("orientation") == "h" else "y"
    for letter, axis in (("x", x_axis), ("y", y_axis)):
        lines.append(_hover_line(letter, axis, is_range="base" in trace and letter == length_axis))
    return {**trace, "hovertemplate": "<br>".join(lines) + "<extra></extra>"}


def _hover_line(letter: str, axis: Axis, is_range: bool) -> str:
    """Return the template of one line of a hover label, as in "Latency: 9.412 ms"."""
    title = axis["title"]["text"]
    if axis.get("type") == "category" or not title:
        value = f"%{{{letter}}}"
    elif is_range:
        value = f"%{{base:{_HOVER_DIGITS}}} to %{{{letter}:{_HOVER_DIGITS}}}"
    else:
        value = f"%{{{letter}:{_HOVER_DIGITS}}}"
    parts = _TITLE_WITH_UNIT.fullmatch(title)
    if parts:
        return f"{parts['quantity']}: {value} {parts['unit']}"
    return f"{title}: {value}" if title else value


def bar_plot(
    name: str,
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[Any]],
    x_title: str,
    row_height: int = 30,
) -> Plot:
    """Plot a row for each label, with a bar from each series. Pass users' names through `text` first."""
    traces = []
    for series_name, values in series.items():
        traces.append({"type": "bar", "orientation": "h", "name": series_name, "x": list(values), "y": list(labels)})
    y_axis = {"autorange": "reversed", "type": "category", "ticksuffix": " "}
    return Plot(name, title, "", figure(traces, x_title, y_axis, 110 + row_height * len(labels)))
