"""The report of `probe`."""

from collections import Counter
from collections.abc import Iterator
from math import expm1

from msgspec.structs import replace

from c7xsim.base.units import bytes_text, counted
from c7xsim.report.content import Table, Tile, View, ms
from c7xsim.report.figure import Plot, bar_plot
from c7xsim.results.probe import Kit


def view(kit: Kit) -> View:
    """Say what the kit should measure, what it cannot, and what it holds."""
    measured = sum(constant.is_measured for constant in kit.constants)
    uninformed = [constant.name for constant in kit.constants if not constant.is_informed]
    checks = [probe for probe in kit.probes if probe.role == "check"]
    families = Counter(probe.family for probe in kit.probes if probe.role == "probe")
    tiles = [
        Tile("Probes", str(families.total()), f"in {len(families)} families, and {len(kit.pairs)} pairs at once"),
        Tile("Size", bytes_text(sum(map(len, kit.contents.values()))), "before compiling"),
    ]
    rows = [[probe.name, ms(probe.predicted_ms.invoke)] for probe in checks]
    notes = [*kit.notes, f"The probes: {', '.join(f'{name} ({count})' for name, count in families.items())}."]
    if uninformed:
        notes.append(f"The probes should tell little or nothing of these: {', '.join(uninformed)}.")
    notes.append("No real board has run the kit's scripts. They were tested against a stand-in for TI's runtime.")
    return View(
        f"Probe kit for {kit.device}, release {kit.sdk}",
        summary=f"Its timings should at least halve the uncertainty of {measured} of the device's "
        f"{counted(len(kit.constants), 'constant')}.",
        tiles=tiles,
        tables=[Table("Your models, timed as a check", ("Name in the kit", ">Predicted ms"), rows)] if rows else [],
        notes=notes,
        next_step="Follow the kit's README.md: compile on a PC, measure on the board, and calibrate.",
    )


def plots(kit: Kit) -> Iterator[Plot]:
    """Yield each constant's uncertainty without the kit and with it, those that it measures best first."""
    constants = sorted(kit.constants, key=lambda constant: constant.expected_error / constant.prior_error)
    labels = [
        f"{constant.name.removeprefix('timing.')}{' (halved)' if constant.is_measured else ''}"
        for constant in constants
    ]
    series = {
        "Before any timing": [100 * expm1(constant.prior_error) for constant in constants],
        "Expected with the kit": [100 * expm1(constant.expected_error) for constant in constants],
    }
    plot = bar_plot("constants", "What the kit should measure", labels, series, "Standard deviation (%)", 22)
    yield replace(plot, caption="This assumes that every probe runs, and that the board behaves as the model does.")
