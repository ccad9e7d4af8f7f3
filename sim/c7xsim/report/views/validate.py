"""The view of `validate`."""

from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import Table, Tile, View, ms, signed
from c7xsim.results.validation import ScoredPoint, Validation

POINT_HEADINGS = ("~Model", "Device", ">Bits", "Timer", ">Board ms", ">Sim. ms")


def view(validation: Validation) -> View:
    """The errors by device, by family and for each point."""
    left_out = [">Left out"] if validation.cross_mean_error is not None else []
    rows = []
    for point in validation.points:
        rows.append([*point_cells(point), *error_cells(point)])
    points = Table("Points", (*POINT_HEADINGS, ">Error", *left_out), rows, wraps=False)
    return View(
        "Simulated against measured",
        summary=" ".join(map(str, validation.suspects)),
        tiles=error_tiles(validation),
        tables=[_grouped(validation, "device", left_out), _grouped(validation, "family", left_out), points],
    )


def error_tiles(validation: Validation) -> list[Tile]:
    """The mean errors."""
    tiles = [Tile("Mean error", f"{validation.mean_error:.1%}", f"over {counted(len(validation.points), 'point')}")]
    left_out = validation.cross_mean_error
    if left_out is not None:
        tiles.append(Tile("Left out", f"{left_out:.1%}", "each family, with constants fitted without it"))
    return tiles


def point_cells(point: ScoredPoint) -> list[str]:
    """Under POINT_HEADINGS."""
    name = point.model if point.timer == "layer" else Path(point.model).stem
    return [name, point.device, str(point.bits), point.timer, ms(point.measured_ms), ms(point.simulated_ms)]


def error_cells(point: ScoredPoint) -> list[str]:
    """Its error, and that with its family left out if there is one."""
    if point.cross_error is None:
        return [signed(point.error)]
    return [signed(point.error), signed(point.cross_error)]


def _grouped(validation: Validation, column: str, left_out: list[str]) -> Table:
    rows = []
    for name, means in validation.by(column).items():
        row = [name, f"{means['points']:g}", f"{means['mean_error']:.1%}"]
        if left_out:
            row.append(f"{means['cross_mean_error']:.1%}")
        rows.append(row)
    return Table(f"By {column}", (column.title(), ">Points", ">Mean error", *left_out), rows)
