"""The plots of `compare`."""

from collections.abc import Iterator

from c7xsim.report.figure import Plot, figure, text
from c7xsim.report.plots.validate import scatter
from c7xsim.results.comparison import Comparison


def plots(comparison: Comparison) -> Iterator[Plot]:
    whose = "Board" if comparison.from_board else "TI's estimator"
    names = [text(pair.name) for pair in comparison.layers]
    sides = ((whose, "reference_cycles"), ("Simulated", "cycles"))
    bars = [
        {"type": "bar", "name": name, "y": [getattr(pair, key) for pair in comparison.layers], "hovertext": names}
        for name, key in sides
    ]
    yield Plot("layers", "Cycles of each layer", "", figure(bars, "Matched layer", "Cycles"))
    by_type: dict[str, list[tuple[float, float, str]]] = {}
    for pair, name in zip(comparison.layers, names, strict=True):
        by_type.setdefault(pair.type, []).append((pair.reference_cycles / 1e3, pair.cycles / 1e3, name))
    yield Plot(
        "scatter",
        "Layer against layer",
        "",
        scatter(by_type, f"{whose} (thousand cycles)", "Simulated (thousand cycles)"),
    )
