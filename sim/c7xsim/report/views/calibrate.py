"""The view of `calibrate`."""

from c7xsim.report.content import Table, Tile, View
from c7xsim.report.views.validate import error_tiles
from c7xsim.results.calibration import Calibration


def view(calibration: Calibration) -> View:
    rows = [
        (x.name, " ".join(x.generations), f"{x.start:g}", f"{x.value:g}", "at bound" * x.at_bound)
        for x in calibration.constants
    ]
    pressed = any(constant.at_bound for constant in calibration.constants)
    return View(
        f"Constants fitted from the {'priors' if calibration.start == 'priors' else 'shipped values'}",
        tiles=[Tile("Before", f"{calibration.before.mean_error:.1%}", "mean error"), *error_tiles(calibration.after)],
        tables=[Table("Constants", ("Constant", "~Cores", ">Start", ">Fitted", "Note"), rows)],
        notes=[
            *["A constant at its bound stands in for something else. Check the board's clock and DDR rate."] * pressed,
            "--out DIR writes the device files; use one with --device FILE.",
        ],
    )
