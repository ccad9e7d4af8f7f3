"""The view of `compare`."""

from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import Table, Tile, View, signed
from c7xsim.results.comparison import Comparison, LayerPair

_PARTING_LAYERS = 8


def view(comparison: Comparison) -> View:
    def row(pair: LayerPair) -> tuple[str, ...]:
        ratio = f"{pair.cycles / pair.reference_cycles:.2f}" if pair.reference_cycles else "-"
        return (
            str(pair.reference_layer),
            pair.name,
            pair.type,
            f"{pair.reference_cycles:,}",
            f"{pair.cycles:,}",
            ratio,
            pair.matched_by,
        )

    whose = "Board" if comparison.from_board else "Estimator"
    headings = (">#", "~Layer", "Type", f">{whose}", ">Simulated", ">Ratio", "Matched by")
    theirs, ours = (sum(getattr(pair, side) for pair in comparison.layers) for side in ("reference_cycles", "cycles"))
    parting = sorted(comparison.layers, key=lambda pair: -abs(pair.difference))[:_PARTING_LAYERS]
    unmatched = [(layer.side, layer.name, f"{layer.cycles:,}") for layer in comparison.unmatched]
    return View(
        f"{comparison.model} on {comparison.device}, SDK {comparison.sdk}, beside {Path(comparison.reference).name}",
        tiles=[
            Tile("Matched", counted(len(comparison.layers), "layer"), f"{len(unmatched)} without a partner"),
            Tile(whose, f"{theirs / 1e6:.2f} M cycles", "over the matched layers"),
            Tile("Simulated", f"{ours / 1e6:.2f} M cycles", signed(ours / theirs - 1 if theirs else None)),
        ],
        tables=[
            *[Table("Where they part most", headings, list(map(row, parting)), wraps=False)]
            * (len(comparison.layers) > _PARTING_LAYERS),
            Table("Cycles of every matched layer", headings, list(map(row, comparison.layers)), wraps=False),
            *[Table("Without a partner", ("Side", "~Layer", ">Cycles"), unmatched, wraps=False)] * bool(unmatched),
        ],
        notes=[comparison.caveat] * bool(comparison.caveat),
    )
