"""What each unit does through the call. However many blocks a bar stands for, it is as long as their busy time."""

from collections.abc import Sequence
from math import ceil

from msgspec.structs import replace

from c7xsim.base.units import counted
from c7xsim.report.activities import UNITS, Activity
from c7xsim.report.content import ms
from c7xsim.report.figure import COLOURS, Plot, Trace
from c7xsim.report.plots.run.axes import call_length_ms, hover_name, stacked_figure, time_axis

_MOST_BARS = 5000  # a browser redraws more too slowly
_FINEST_GRAIN = 1 / 8000  # of the call
_SET_UP = "Set-up"  # with a layer's finish; drawn in the C7x's row
_COLOUR_KEYS = {"Arm": "arm", "C7x": "c7x", "MMA": "mma", _SET_UP: "overhead"}


def timeline_plot(call: Sequence[Activity]) -> Plot:
    length_ms = call_length_ms(call)
    grain_ms = length_ms * _FINEST_GRAIN
    bars = _bars(call, grain_ms)
    while len(bars) > _MOST_BARS and grain_ms < length_ms:
        grain_ms *= 2
        bars = _bars(call, grain_ms)

    series: dict[str, list[Activity]] = {name: [] for name in (*UNITS, _SET_UP)}
    for bar in bars:
        series[_SET_UP if bar.is_overhead else bar.unit].append(bar)
    traces = []
    totals = []
    for name, own_bars in series.items():
        if own_bars:
            traces.append(_trace(name, own_bars))
            busy_ms = sum(bar.busy_ms for bar in own_bars)
            totals.append(f"{name} {ms(busy_ms)} ms ({busy_ms / length_ms:.0%})")
    rows = {
        "type": "category",
        "categoryorder": "array",
        "categoryarray": list(UNITS),
        "range": [len(UNITS) - 0.5, -0.5],
        "ticksuffix": " ",
    }
    caption = f"Busy: {', '.join(totals)}."
    if any(activity.cores > 1 for activity in call):
        caption += " One core is shown: the others run in step."
    drawn = stacked_figure(traces, time_axis(call), rows, 150, barmode="overlay", showlegend=False)
    return Plot("timeline", "Timeline", caption, drawn)


def _bars(call: Sequence[Activity], grain_ms: float) -> list[Activity]:
    """Long runs of blocks are cut to about the grain, and short blocks are joined up to it."""
    bars: list[Activity] = []
    latest: dict[str, int] = {}  # each unit's last bar
    for activity in call:
        for piece in activity.pieces(ceil((activity.end_ms - activity.start_ms) / grain_ms)):
            place = latest.get(piece.unit)
            if place is not None and _can_join(bars[place], piece, grain_ms):
                bars[place] = _joined(bars[place], piece)
            else:
                latest[piece.unit] = len(bars)
                bars.append(piece)
    return bars


def _can_join(bar: Activity, piece: Activity, grain_ms: float) -> bool:
    same_work = (bar.layer, bar.name, bar.is_overhead) == (piece.layer, piece.name, piece.is_overhead)
    return same_work and piece.end_ms - bar.start_ms <= grain_ms


def _joined(bar: Activity, piece: Activity) -> Activity:
    return replace(bar, end_ms=piece.end_ms, busy_ms=bar.busy_ms + piece.busy_ms, blocks=bar.blocks + piece.blocks)


def _trace(name: str, bars: Sequence[Activity]) -> Trace:
    colour = COLOURS[_COLOUR_KEYS.get(name, "dma")]
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": [bar.unit for bar in bars],
        "base": [round(bar.start_ms, 7) for bar in bars],
        "x": [round(bar.busy_ms, 7) for bar in bars],
        "customdata": [bar.layer for bar in bars],
        "hovertext": [_hover(name, bar) for bar in bars],
        "hoverinfo": "text",
        # Plotly widens a bar without an outline to a whole pixel, which makes a unit look busier than it is.
        "marker": {"color": colour, "line": {"color": COLOURS["clear"], "width": 0.02}},
    }


def _hover(series: str, bar: Activity) -> str:
    line = f"{series}: {bar.busy_ms * 1e3:,.1f} µs"
    if bar.blocks:
        line += f" for {counted(bar.blocks, 'block')}"
    return f"{hover_name(bar.layer, bar.name)}<br>{line}"
