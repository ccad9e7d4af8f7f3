"""The view of `validate`."""

from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import Table, Tile, View, ms, signed
from c7xsim.results.validation import Validation


def error_tiles(validation: Validation) -> list[Tile]:
    tiles = [Tile("Mean error", f"{validation.mean_error:.1%}", f"over {counted(len(validation.points), 'point')}")]
    if validation.cross_mean_error is not None:
        tiles.append(
            Tile("Left out", f"{validation.cross_mean_error:.1%}", "each family, with constants fitted without it")
        )
    return tiles


def view(validation: Validation) -> View:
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
    return View("Simulated against measured", tiles=error_tiles(validation), tables=[*groups, table])
