"""Plots are plain Plotly JSON, so that writing a page does not import Plotly."""

from html import escape
from typing import Any, NamedTuple

Trace = dict[str, Any]
COLOURS = {
    "compute": "#2f6fb3", "ddr": "#e08a1e", "on_chip": "#2a9d8f", "overhead": "#aab2bd", "arm": "#8e5bb5",
    "mma": "#2f6fb3", "c7x": "#2a9d8f", "dma": "#e08a1e", "refused": "#c62f3e", "line": "#56606b",
    "runs": "#238551", "runs_partly_on_arm": "#8e5bb5", "at_risk": "#d08700", "fails": "#c62f3e",
}  # fmt: skip
SERIES = ("#2f6fb3", "#e08a1e", "#2a9d8f", "#8e5bb5", "#c62f3e", "#56606b", "#b5a01e", "#d36ba6", "#5bb5e0", "#7a5230")


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    figure: dict[str, Any]
    wide: bool = True


def text(name: object) -> str:
    """Plotly reads markup in labels, and users' names must stay text."""
    return escape(str(name), quote=False)


def figure(
    traces: list[Trace], x: dict[str, Any] | str, y: dict[str, Any] | str, height: int = 320, **layout: Any
) -> dict[str, Any]:
    def axis(given: dict[str, Any] | str) -> dict[str, Any]:
        own = {"title": given} if isinstance(given, str) else given
        title = {"text": own.get("title", ""), "standoff": 8}
        return {"gridcolor": "#eceff3", "zeroline": False, "automargin": True, **own, "title": title}

    return {
        "data": traces,
        "layout": {
            "height": height,
            "margin": {"l": 48, "r": 12, "t": 10, "b": 42},
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#27303a"},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
            "plot_bgcolor": "white",
            "hovermode": "closest",
            "colorway": list(SERIES),
            "xaxis": axis(x),
            "yaxis": axis(y),
            **layout,
        },
    }


def log_axis(title: str) -> dict[str, Any]:
    return {"title": title, "type": "log", "dtick": "D2", "tickformat": "~r"}


def rule_line(name: str, x: list[Any], y: list[float]) -> Trace:
    line = {"color": COLOURS["line"], "dash": "dash", "width": 1}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": line, "hoverinfo": "name+y"}
