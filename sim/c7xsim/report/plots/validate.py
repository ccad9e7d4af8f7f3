"""The plots of `validate`."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.report.figure import Plot, Trace, figure, log_axis, rule_line, text
from c7xsim.results.validation import ScoredPoint, Validation

_HEIGHT = 420
_MARGIN = 1.2  # around the points, on logarithmic axes


def scatter(groups: dict[str, list[tuple[float, float, str]]], measured: str, simulated: str) -> dict[str, object]:
    """Each group's points are (measured, simulated, label). The last two arguments title the axes."""
    traces: list[Trace] = []
    values: list[float] = []
    for name, points in groups.items():
        x, y, labels = zip(*points, strict=True)
        traces.append(_markers(text(name), list(x), list(y), list(labels)))
        values += [value for value in x + y if value > 0]
    ends = [min(values, default=1) / _MARGIN, max(values, default=1) * _MARGIN]
    return figure([rule_line("Equal", ends, ends), *traces], log_axis(measured), log_axis(simulated), _HEIGHT)


def plots(validation: Validation) -> Iterator[Plot]:
    """Each point against its measurement, and the errors by family."""
    by_device: dict[str, list[tuple[float, float, str]]] = {}
    for point in validation.points:
        by_device.setdefault(point.device, []).append((point.measured_ms, point.simulated_ms, _label(point)))
    times = scatter(by_device, "Measured (ms)", "Simulated (ms)")
    yield Plot("scatter", "Simulated against measured", "", times, wide=False)

    families = [text(point.family) for point in validation.points]
    labels = [_label(point) for point in validation.points]
    traces = [_markers("Fitted", [100 * point.error for point in validation.points], families, labels)]
    left_out = [100 * point.cross_error for point in validation.points if point.cross_error is not None]
    if left_out:
        traces.append(_markers("Left out", left_out, families, labels))
    error_axis = {"title": "Error (%)", "zeroline": True, "zerolinecolor": "#56606b"}
    errors = figure(traces, error_axis, {"type": "category"}, _HEIGHT, showlegend=True)
    yield Plot("errors", "Error by family", "", errors, wide=False)


def _markers(name: str, x: list[float], y: list[float] | list[str], labels: list[str]) -> Trace:
    marker = {"size": 8, "opacity": 0.8}
    return {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "hovertext": labels, "marker": marker}


def _label(point: ScoredPoint) -> str:
    return text(f"{Path(point.model).stem}, {point.device}, {point.bits} bits, {point.timer}")
