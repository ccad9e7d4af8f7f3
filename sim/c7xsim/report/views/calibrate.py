"""The report of `calibrate`."""

from collections.abc import Iterator

from c7xsim.base.errors import Option
from c7xsim.report.content import Table, Tile, View, signed
from c7xsim.report.figure import Plot
from c7xsim.report.views import validate
from c7xsim.report.views.validate import POINT_HEADINGS, error_cells, error_tiles, point_cells
from c7xsim.results.calibration import Calibration, FittedConstant
from c7xsim.targets.figure import GENERATIONS

_BARELY_CONSTRAINED = 0.05  # of a constant's prior variance


def view(calibration: Calibration) -> View:
    """Show each timing's error before and after the fit, and then the constants."""
    suspects = [f"{suspect} It was left out." for suspect in calibration.after.suspects]
    notes = [f"{Option('out', 'DIR')} writes the device files; use one with {Option('device', 'FILE')}."]
    if any(constant.at_bound for constant in calibration.constants):
        notes.insert(
            0, "A constant at its bound is making up for some other error. Check the board's clock and DDR rate."
        )
    start = "priors" if calibration.start == "priors" else "shipped values"
    before = Tile("Error before", f"{calibration.before.mean_error:.1%}", "the mean, with the starting values")
    return View(
        f"Constants fitted to the timings, starting from the {start}",
        summary=" ".join(suspects),
        tiles=[before, *error_tiles(calibration.after, "Error after")],
        tables=[_timings(calibration), _constants(calibration)],
        notes=notes,
    )


def _timings(calibration: Calibration) -> Table:
    rows = []
    for before, after in zip(calibration.before.points, calibration.after.points, strict=True):
        rows.append([*point_cells(after), signed(before.error), *error_cells(after)])
    headings = [*POINT_HEADINGS, ">Before", ">After"]
    if calibration.after.cross_mean_error is not None:
        headings.append(">Left out")
    return Table("Error of each timing", headings, rows, wraps=False)


def _constants(calibration: Calibration) -> Table:
    rows = []
    for constant in calibration.constants:
        cores = "all" if constant.generations == GENERATIONS else " ".join(constant.generations)
        rows.append([constant.name, cores, f"{constant.start:g}", f"{constant.value:g}", _note(constant)])
    caption = (
        f"A constant is barely constrained if these timings remove under {_BARELY_CONSTRAINED:.0%} of its prior "
        "variance. It rests on a family of networks if that family gives most of what is known of it."
    )
    return Table("Constants", ("Constant", "~Cores", ">Start", ">Fitted", "~Note"), rows, caption)


def _note(constant: FittedConstant) -> str:
    if constant.at_bound:
        return "at bound"
    if constant.determined < _BARELY_CONSTRAINED:
        return "barely constrained"
    return f"rests on {constant.rests_on}" if constant.rests_on else ""


def plots(calibration: Calibration) -> Iterator[Plot]:
    """Yield the plots of `validate`, with the fitted constants in force."""
    return validate.plots(calibration.after)
