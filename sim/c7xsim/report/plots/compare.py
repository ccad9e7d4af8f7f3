"""The plots of `compare`."""

from collections.abc import Iterator

from c7xsim.report.figure import Plot, figure, text
from c7xsim.report.plots.validate import scatter
from c7xsim.results.comparison import Comparison


def plots(comparison: Comparison) -> Iterator[Plot]:
    """Each matched layer's cycles beside the reference's, in order and then one against the other."""
    reference = "Board" if comparison.from_board else "TI's estimator"
    pairs = comparison.layers
    names = [text(pair.name) for pair in pairs]
    bars = [
        {"type": "bar", "name": reference, "y": [pair.reference_cycles for pair in pairs], "hovertext": names},
        {"type": "bar", "name": "Simulated", "y": [pair.cycles for pair in pairs], "hovertext": names},
    ]
    yield Plot("layers", "Cycles of each layer", "", figure(bars, "Matched layer", "Time (cycles)"))

    by_type: dict[str, list[tuple[float, float, str]]] = {}
    for pair in pairs:
        by_type.setdefault(pair.type, []).append((pair.reference_cycles / 1e3, pair.cycles / 1e3, text(pair.name)))
    drawn = scatter(by_type, f"{reference} (thousand cycles)", "Simulated (thousand cycles)")
    yield Plot("scatter", "Layer against layer", "", drawn)
