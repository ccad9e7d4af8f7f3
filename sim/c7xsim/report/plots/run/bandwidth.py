"""DDR traffic through the call."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from c7xsim.report.activities import Activity
from c7xsim.report.figure import COLOURS, Plot, Trace, rule_line
from c7xsim.report.plots.run.axes import call_length_ms, stacked_figure, time_axis
from c7xsim.targets.schema import Device

_INTERVALS = 600


def bandwidth_plot(call: Sequence[Activity], device: Device) -> Plot:
    length_ms = call_length_ms(call)
    edges_ms = np.linspace(0, length_ms, _INTERVALS + 1)
    read_so_far = np.zeros(len(edges_ms))
    written_so_far = np.zeros(len(edges_ms))
    for activity in call:
        if activity.ddr_read_bytes or activity.ddr_write_bytes:
            done = np.interp(edges_ms, (activity.start_ms, activity.end_ms), (0, activity.cores))
            read_so_far += done * activity.ddr_read_bytes
            written_so_far += done * activity.ddr_write_bytes
    limit = rule_line("Most that DDR sustains", [0, length_ms], [device.sustained_ddr_gb_s] * 2)
    traces = [
        _area("Read", edges_ms, read_so_far, COLOURS["ddr"]),
        _area("Write", edges_ms, written_so_far, COLOURS["arm"]),
        {**limit, "hoverinfo": "skip"},
    ]
    drawn = stacked_figure(traces, time_axis(call), {"title": "GB/s"}, 140, hovermode="x unified")
    drawn["layout"]["xaxis"]["hoverformat"] = ".3f"
    return Plot("bandwidth", "DDR bandwidth", f"The mean over each {length_ms / _INTERVALS * 1e3:,.1f} µs.", drawn)


def _area(name: str, edges_ms: NDArray[np.float64], bytes_so_far: NDArray[np.float64], colour: str) -> Trace:
    rates_gb_s = (np.diff(bytes_so_far) / np.diff(edges_ms) / 1e6).round(3).tolist()
    return {
        "type": "scatter",
        "mode": "lines",
        "stackgroup": "ddr",
        "name": name,
        "x": edges_ms.round(6).tolist(),
        "y": [*rates_gb_s, rates_gb_s[-1]],  # a step needs a point at its far end
        "line": {"color": colour, "width": 0, "shape": "hv"},
        "fillcolor": colour,
        "hovertemplate": "%{y:.2f} GB/s",
    }
