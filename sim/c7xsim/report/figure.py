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
_BROWN = "#a5764d"
_PINK = "#d36ba6"
_SKY = "#5bb5e0"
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
    "hand_over": _BROWN,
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
SERIES = (_BLUE, _ORANGE, _TEAL, _PURPLE, _RED, _GREY, "#b5a01e", _PINK, _SKY, _BROWN)
SERIES_WITHOUT_RED = tuple(colour for colour in SERIES if colour != _RED)  # for a plot in which red marks a fault
SERIES_UNLIKE_VERDICTS = (_BLUE, _PURPLE, _TEAL, _BROWN, _PINK, _SKY)  # for lines that carry marks of outcomes
_HOVER_DIGITS = ",.4~r"
_TITLE_WITH_UNIT = re.compile(r"(?P<quantity>.*) \((?P<unit>[^()]*)\)")
LONGEST_ROW_LABEL = 44  # characters that fit across a phone
_AGREEMENT_MARGIN = 1.2  # around the points, on logarithmic axes
LATENCY_AXIS = {"title": "Latency (ms)", "rangemode": "tozero"}
ROWS_AXIS = {"type": "category", "autorange": "reversed"}  # the first row is at the top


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


def name_end(name: str, length: int) -> str:
    """Cut a long name at its start, since the names of layers differ at their ends."""
    return name if len(name) <= length else "…" + name[1 - length :]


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


def markers(name: str, x: Sequence[Any], y: Sequence[Any], marker: Mapping[str, Any], **more: Any) -> Trace:
    """Return points with no line between them."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": list(x),
        "y": list(y),
        "marker": dict(marker),
        **more,
    }


def rule_line(name: str, x: list[Any], y: list[float]) -> Trace:
    """Return a dashed line to read the data against: a capacity, a target or a peak."""
    line = {"color": COLOURS["line"], "dash": "dash", "width": 1}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def full_load_line(axis: str) -> dict[str, Any]:
    """Return the shape that crosses a plot at 100% on its "x" or "y" axis, where a load becomes an overload."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": 100, f"{axis}1": 100, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return {"type": "line", **ends, "line": {"color": COLOURS["fails"], "dash": "dash", "width": 1.5}}


def _axis(given: Axis | str) -> Axis:
    settings = {"title": given} if isinstance(given, str) else given
    title = {"text": settings.get("title", ""), "standoff": 8}
    style = {"gridcolor": COLOURS["grid"], "zeroline": False, "automargin": True, "ticklabelstandoff": 4}
    return {**style, **settings, "title": title}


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
    caption: str = "",
) -> Plot:
    """Plot a row for each label, with a bar from each series. Another trace names a row by `text(label)`."""
    rows = [text(label) for label in labels]
    traces = []
    for series_name, values in series.items():
        traces.append({"type": "bar", "orientation": "h", "name": series_name, "x": list(values), "y": rows})
    y_axis = {**ROWS_AXIS, "tickvals": rows, "ticktext": [text(name_end(each, LONGEST_ROW_LABEL)) for each in labels]}
    drawn = figure(traces, x_title, y_axis, 110 + row_height * len(rows), meta={"labelsMayMove": True})
    return Plot(name, title, caption, drawn)


def agreement_figure(traces: list[Trace], measured: str, simulated: str, height: int) -> dict[str, Any]:
    """Plot simulated values against measured ones, about the line on which they agree. The two words title the axes."""
    values = [value for trace in traces for value in (*trace["x"], *trace["y"]) if value > 0]
    ends = [min(values, default=1) / _AGREEMENT_MARGIN, max(values, default=1) * _AGREEMENT_MARGIN]
    axis = {"type": "log", "nticks": 5, "tickformat": "~r"}
    x_axis = {**axis, "title": measured}
    y_axis = {**axis, "title": simulated}
    return figure([rule_line("Equal", ends, ends), *traces], x_axis, y_axis, height)
