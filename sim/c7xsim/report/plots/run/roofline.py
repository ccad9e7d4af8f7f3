"""Each layer's speed against its DDR traffic, under the chip's two limits."""

from collections.abc import Sequence
from math import prod

from c7xsim.diagnostics.layer_table import bound_of
from c7xsim.report.content import BOUND_WORDS
from c7xsim.report.figure import COLOURS, Axis, Plot, Trace, figure, rule_line
from c7xsim.report.plots.run.axes import hover_name
from c7xsim.results.simulation import LayerResult
from c7xsim.targets.schema import Device

_CAPTION = (
    "Coloured by bound. An operation is a MAC, or else an output element. "
    "Layers with no DDR traffic are at the right edge."
)


def roofline_plot(layers: Sequence[LayerResult], device: Device, cores: int) -> Plot:
    peak_gops = cores * device.mma.panel**2 * device.core.clock_mhz / 1e3
    ridge = peak_gops / device.ddr.peak_gb_s
    intensities = [ridge]
    for layer in layers:
        intensities.append(_intensity(layer) or ridge)
    left = min(intensities) / 2
    right = max(intensities) * 3

    traces = [rule_line("Peak, 8 bits", [left, ridge, right], [left * device.ddr.peak_gb_s, peak_gops, peak_gops])]
    for bound in BOUND_WORDS:
        bound_layers = {index: x for index, x in enumerate(layers) if bound_of(x) == bound and x.time_ms}
        if bound_layers:
            traces.append(_points(bound, bound_layers, right))
    drawn = figure(traces, _decades("Intensity (operations a DDR byte)"), _decades("Speed (GOP/s)"))
    return Plot("roofline", "Roofline", _CAPTION, drawn)


def _points(bound: str, layers: dict[int, LayerResult], right_edge: float) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": BOUND_WORDS[bound],
        "marker": {"color": COLOURS[bound], "size": 8, "opacity": 0.8},
        "x": [_intensity(layer) or right_edge for layer in layers.values()],
        "y": [_gops(layer) for layer in layers.values()],
        "customdata": list(layers),
        "hovertext": [_hover(index, layer) for index, layer in layers.items()],
        "hoverinfo": "text",
    }


def _operations(layer: LayerResult) -> int:
    return layer.macs or prod(layer.output_shape)


def _gops(layer: LayerResult) -> float:
    return _operations(layer) / layer.time_ms / 1e6


def _intensity(layer: LayerResult) -> float | None:
    return _operations(layer) / layer.ddr_bytes if layer.ddr_bytes else None


def _hover(index: int, layer: LayerResult) -> str:
    intensity = _intensity(layer)
    traffic = "No DDR traffic" if intensity is None else f"{intensity:,.1f} operations a DDR byte"
    return f"{hover_name(index, layer.name)}<br>{_gops(layer):,.1f} GOP/s<br>{traffic}"


def _decades(title: str) -> Axis:
    return {"title": title, "type": "log", "dtick": 1, "tickformat": ",~g"}
