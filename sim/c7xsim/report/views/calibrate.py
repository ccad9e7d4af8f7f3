"""The report of `calibrate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from c7xsim.base.errors import Option
from c7xsim.base.units import counted, listed
from c7xsim.report.content import NextStep, Table, Tile, View, ms, signed
from c7xsim.report.figure import Plot, bar_plot
from c7xsim.report.views import validate
from c7xsim.results.calibration import Calibration, FittedConstant
from c7xsim.results.commands import shell_line
from c7xsim.targets.figure import GENERATIONS, MEASURED

_MOST_BARS = 24
_FEW_TIMINGS = 20
_LARGE_NOISE = 0.04  # repeated timings of one board agree far better
_OFF_THROUGHOUT = 0.1


def view(calibration: Calibration) -> View:
    """Show the errors, what is not explained, the constants and each timing."""
    before, after = calibration.before, calibration.after
    start = "priors" if calibration.start == "priors" else "device's own values"
    tiles = [
        Tile("Error before", f"{before.mean_error:.1%}", f"the mean over {counted(len(after.points), 'timing')}"),
        Tile("Error after", f"{after.mean_error:.1%}", f"with a usual scatter of {calibration.noise:.1%}"),
        *validate.held_out_tiles(after),
    ]
    tables = [
        _unexplained(calibration),
        validate.left_out_table(after),
        validate.checks_table(after, before),
        _constants(calibration),
        *validate.grouped_tables(after, before),
        validate.points_table(after, before),
    ]
    files = listed(_device_files(calibration))
    return View(
        f"Calibration against a board's timings, starting from the {start}",
        summary=" ".join(_summary(calibration)),
        tiles=tiles,
        tables=[table for table in tables if table.rows],
        notes=[*after.notes, *_notes(calibration)],
        next_step=NextStep(f"Next, save the result, and give its {files} to any command as {Option('device')}."),
    )


def saved_step(calibration: Calibration, folder: Path) -> NextStep:
    """Name the device file that was written."""
    names = _device_files(calibration)
    path = folder / names[0]
    words = f"The result is in {listed(names)}. Give {Option('device', path)} to any command. This lists its figures."
    return NextStep(words, [shell_line("devices", [str(path)], ())])


def _changed(calibration: Calibration) -> list[FittedConstant]:
    return [constant for constant in calibration.constants if constant.status != "unchanged"]


def _device_files(calibration: Calibration) -> list[str]:
    return [name for name in calibration.documents if name != "constants.yaml"]


def _summary(calibration: Calibration) -> Iterator[str]:
    changed, after = _changed(calibration), calibration.after
    measured = sum(constant.status == MEASURED for constant in changed)
    if not changed:
        yield "These timings give no reason to change any constant."
    elif calibration.start == "priors":
        yield f"The timings set {counted(len(changed), 'constant')}; the rest are held at their priors."
    else:
        yield (
            f"The timings set {counted(len(changed), 'constant')}, and measure {measured} of those well. "
            f"The other {len(calibration.constants) - len(changed)} are as they were."
        )
    if calibration.unexplained:
        names = list(dict.fromkeys(each.point.name for each in calibration.unexplained))
        yield f"The model does not explain {listed(names)}, so the range is wider for networks like them."
    yield from validate.disagreement(after)
    yield from (f"{suspect} It was left out." for suspect in after.suspects)


def _notes(calibration: Calibration) -> Iterator[str]:
    if calibration.start == "priors":
        return
    if len(calibration.after.points) < _FEW_TIMINGS and _changed(calibration):
        yield "So few timings allow other explanations too. A kit from the `probe` command tells the constants apart."
    if calibration.noise > _LARGE_NOISE:
        yield f"The timings scatter by {calibration.noise:.0%} about the fit, which no constant explains."
    errors = [point.error for point in calibration.before.points]
    if len(errors) > 1 and (min(errors) > _OFF_THROUGHOUT or max(errors) < -_OFF_THROUGHOUT):
        yield (
            f"The board was {'faster' if errors[0] > 0 else 'slower'} than simulated on every timing. If its clock or "
            "DDR rate differs from the device's, state that in a device file and calibrate again."
        )


def _unexplained(calibration: Calibration) -> Table:
    rows = []
    for each in sorted(calibration.unexplained, key=lambda each: -abs(each.point.error)):
        point = each.point
        causes = " or ".join(cause.removeprefix("timing.") for cause in each.possible_causes)
        rows.append([point.name, point.timer, ms(point.measured_ms), signed(point.error), causes or "not known"])
    headings = ("~Timing", "Timer", ">Board ms", ">Error", "~Possible cause")
    caption = (
        "Each is a wrong timing, or something that the model lacks, such as a cliff in a kernel. Time it again. "
        "A possible cause is what all of these use, and other timings of like size do not clear."
    )
    return Table("Not explained", headings, rows, caption, wraps=False, first=True, most_rows=validate.MOST_ROWS)


def _constants(calibration: Calibration) -> Table:
    changed = _changed(calibration)
    owners = [_owner(constant) for constant in changed]
    several = len(set(owners)) > 1
    rows = []
    for constant, owner in zip(changed, owners, strict=True):
        cells = [f"{constant.start:g}", f"{constant.value:g}", f"{constant.error:.1%}", _note(constant)]
        rows.append([constant.name, *([owner] if several else []), *cells])
    headings = ("Constant", *(["~Of"] if several else []), ">Before", ">After", ">Within", "~Note")
    caption = (
        "Within is one standard deviation. A constant is measured if the timings at least halve its error. "
        "The others are known mostly in combination, such as a layer's set-up plus its closing."
    )
    return Table("Constants that the timings set", headings, rows, caption)


def _owner(constant: FittedConstant) -> str:
    return constant.device or ("all" if constant.generations == GENERATIONS else " ".join(constant.generations))


def _note(constant: FittedConstant) -> str:
    parts = ["measured"] if constant.status == MEASURED else []
    if constant.at_bound:
        parts.append("unusual" if constant.device else "at bound")
    if constant.rests_on and not constant.device:
        parts.append(f"rests on {constant.rests_on}")
    return ", ".join(parts)


def plots(calibration: Calibration) -> Iterator[Plot]:
    """Plot the errors before and after the fit, and how far each constant moved."""
    yield from validate.plots(calibration.after, calibration.before, [each.point for each in calibration.unexplained])
    changed = _changed(calibration)
    if changed:
        yield _moves_plot(changed)


def _moves_plot(changed: Sequence[FittedConstant]) -> Plot:
    has_several_owners = len(set(map(_owner, changed))) > 1
    percents = {}
    for constant in changed:
        label = f"{constant.name} ({_owner(constant)})" if has_several_owners else constant.name
        percents[label] = 100 * (constant.value / constant.start - 1)
    furthest = sorted(percents, key=lambda label: -abs(percents[label]))[:_MOST_BARS]
    labels = sorted(furthest, key=lambda label: -percents[label])
    series = {"Change": [percents[label] for label in labels]}
    caption = f"These {_MOST_BARS} moved furthest. The table has them all." if len(changed) > _MOST_BARS else ""
    return bar_plot("constants", "How far each constant moved", labels, series, "Change (%)", 18, caption)
