"""The plots of `validate`."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.report.figure import Plot, Trace, figure, log_axis, rule_line, text
from c7xsim.results.validation import Validation


def scatter(groups: dict[str, list[tuple[float, float, str]]], measured: str, simulated: str) -> dict[str, object]:
    values = [value for points in groups.values() for point in points for value in point[:2] if value > 0] or [1]
    ends = [min(values) / 1.2, max(values) * 1.2]
    traces: list[Trace] = [rule_line("Equal", ends, ends)]
    for name, points in groups.items():
        x, y, labels = map(list, zip(*points, strict=True))
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": text(name),
                "x": x,
                "y": y,
                "hovertext": labels,
                "marker": {"size": 8, "opacity": 0.8},
            }
        )
    return figure(traces, log_axis(measured), log_axis(simulated), 420)


def plots(validation: Validation) -> Iterator[Plot]:
    by_device: dict[str, list[tuple[float, float, str]]] = {}
    labels = [text(f"{Path(x.model).stem}, {x.device}, {x.bits} bits, {x.timer}") for x in validation.points]
    for point, label in zip(validation.points, labels, strict=True):
        by_device.setdefault(point.device, []).append((point.measured_ms, point.simulated_ms, label))
    yield Plot(
        "scatter", "Simulated against measured", "", scatter(by_device, "Measured (ms)", "Simulated (ms)"), wide=False
    )
    kinds = (("Fitted", "error"), ("Left out", "cross_error"))[: 1 + (validation.cross_mean_error is not None)]
    marks = {
        "type": "scatter",
        "mode": "markers",
        "y": [text(point.family) for point in validation.points],
        "hovertext": labels,
    }
    traces = [
        {
            **marks,
            "name": name,
            "x": [100 * getattr(x, key) for x in validation.points],
            "marker": {"size": 8, "opacity": 0.7},
        }
        for name, key in kinds
    ]
    errors = figure(
        traces,
        {"title": "Error (%)", "zeroline": True, "zerolinecolor": "#56606b"},
        {"type": "category"},
        420,
        showlegend=True,
    )
    yield Plot("errors", "Error by family", "", errors, wide=False)
