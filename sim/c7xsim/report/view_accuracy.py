"""The views of `compare`, `validate` and `calibrate`, and of the listings."""

from pathlib import Path

from c7xsim.analysis.calibration.calibrate import Calibration
from c7xsim.analysis.calibration.validation import Validation
from c7xsim.analysis.catalogue import Listing
from c7xsim.analysis.compare import Comparison, LayerPair
from c7xsim.base.units import counted
from c7xsim.report.view import Table, Tile, View, Viewers, ms, signed

_PARTING_LAYERS = 8


def comparison_view(comparison: Comparison) -> View:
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


def _error_tiles(validation: Validation) -> list[Tile]:
    tiles = [Tile("Mean error", f"{validation.mean_error:.1%}", f"over {counted(len(validation.points), 'point')}")]
    if validation.cross_mean_error is not None:
        tiles.append(
            Tile("Left out", f"{validation.cross_mean_error:.1%}", "each family, with constants fitted without it")
        )
    return tiles


def validation_view(validation: Validation) -> View:
    crossed = validation.cross_mean_error is not None
    extra = [">Left out"] * crossed
    points = [
        (
            Path(x.model).stem,
            x.device,
            str(x.bits),
            x.timer,
            ms(x.measured_ms),
            ms(x.simulated_ms),
            signed(x.error),
            *[signed(x.cross_error)] * crossed,
        )
        for x in validation.points
    ]
    groups = [
        Table(
            f"By {column}",
            (column.title(), ">Points", ">Mean error", *extra),
            [
                (name, f"{x['points']:g}", *(f"{x[key]:.1%}" for key in x if key != "points"))
                for name, x in validation.by(column).items()
            ],
        )
        for column in ("device", "family")
    ]
    table = Table(
        "Points", ("~Model", "Device", ">Bits", "Timer", ">Board ms", ">Sim. ms", ">Error", *extra), points, wraps=False
    )
    return View("Simulated against measured", tiles=_error_tiles(validation), tables=[*groups, table])


def calibration_view(calibration: Calibration) -> View:
    rows = [
        (x.name, " ".join(x.generations), f"{x.start:g}", f"{x.value:g}", "at bound" * x.at_bound)
        for x in calibration.constants
    ]
    pressed = any(constant.at_bound for constant in calibration.constants)
    return View(
        f"Constants fitted from the {'priors' if calibration.start == 'priors' else 'shipped values'}",
        tiles=[Tile("Before", f"{calibration.before.mean_error:.1%}", "mean error"), *_error_tiles(calibration.after)],
        tables=[Table("Constants", ("Constant", "~Cores", ">Start", ">Fitted", "Note"), rows)],
        notes=[
            *["A constant at its bound stands in for something else. Check the board's clock and DDR rate."] * pressed,
            "--out DIR writes the device files; use one with --device FILE.",
        ],
    )


def listing_view(listing: Listing) -> View:
    entries = listing.entries
    if listing.kind == "devices":
        sizes = [
            [x["name"], *(f"{x[key]:g}" for key in ("cores", "clock_mhz", "tops", "l2_kib", "l3_kib", "ddr_gb_s"))]
            for x in entries
        ]
        tables = [
            Table("", ("Device", ">Cores", ">MHz", ">TOPS", ">L2 KiB", ">L3 KiB", ">DDR GB/s"), sizes),
            Table("", ("Device", "~Also known as"), [(x["name"], ", ".join(x["aliases"])) for x in entries]),
        ]
        return View(
            "Built-in devices", tables=tables, notes=["`c7xsim devices NAME` lists every figure with its source."]
        )
    if listing.kind == "figures":
        figures = [
            (
                x["key"],
                f"{x['value']:g} {x['unit']}".removesuffix(" flag"),
                f"{x['meaning']} ({x['status']}: {x['source']})",
            )
            for x in entries
        ]
        return View(listing.title, tables=[Table("", ("Key", ">Value", "~Meaning and source"), figures)])
    networks = [(x["name"], x["task"], x["size"], f"{x['macs'] / 1e9:.2f}") for x in entries]
    return View(
        "Built-in networks",
        tables=[Table("", ("Name", "Task", "Size", ">GMAC"), networks)],
        notes=["Each takes any --size."],
    )


VIEWS: Viewers = {
    Comparison: comparison_view,
    Validation: validation_view,
    Calibration: calibration_view,
    Listing: listing_view,
}
