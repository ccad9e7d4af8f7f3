"""A simulation's plots share these two axes, and the margins that line them up one above another."""

from collections.abc import Sequence
from typing import Any

from c7xsim.report.activities import Activity
from c7xsim.report.content import HAND_OVER
from c7xsim.report.figure import Axis, Trace, figure, name_end, text
from c7xsim.results.simulation import SHORTEST_CALL_MS

_MARGIN = {"l": 60, "r": 8, "t": 6, "b": 20}
_HOVER_NAME_LENGTH = 48
_ROOM_AT_THE_END = 0.005  # of the axis, for the outline of the last bar


def call_length_ms(call: Sequence[Activity]) -> float:
    return max(SHORTEST_CALL_MS, *(activity.end_ms for activity in call))


def time_axis(call: Sequence[Activity]) -> Axis:
    """Return an axis of time, from the start of `invoke` to its end."""
    return {"range": [0, call_length_ms(call)], "ticksuffix": " ms"}


def order_axis(layer_count: int, is_timed: bool) -> Axis:
    """Return an axis of layers by their number, in execution order. A timed call has one more place, its hand-over."""
    end = layer_count + 0.5 + _ROOM_AT_THE_END * layer_count if is_timed else layer_count - 0.5
    axis = {"range": [-0.5, end], "tickprefix": "#", "showgrid": False, "labelalias": {f"#{layer_count}": HAND_OVER}}
    if layer_count < 12:  # Plotly would tick at halves
        return {**axis, "dtick": 1}
    return axis


def stacked_figure(traces: list[Trace], x: Axis, y: Axis, height: int, **layout: Any) -> dict[str, Any]:
    """Return a figure that lines up with those above and below it. Only their shared axis zooms."""
    x = {**x, "automargin": False}
    y = {**y, "fixedrange": True, "automargin": False}
    return figure(traces, x, y, height, **{"margin": _MARGIN, "showlegend": True, **layout})


def hover_name(index: int | None, name: str) -> str:
    """Name a layer in a hover label."""
    number = "" if index is None else f"#{index} "
    return f"<b>{number}{text(name_end(name, _HOVER_NAME_LENGTH))}</b>"
