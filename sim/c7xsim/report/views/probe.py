"""The report of `probe`."""

from collections import Counter
from collections.abc import Iterator
from math import expm1
from pathlib import Path

from c7xsim.base.units import bytes_text, counted
from c7xsim.report.content import NextStep, Table, Tile, View, ms
from c7xsim.report.figure import COLOURS, Plot, figure, rule_line
from c7xsim.results.commands import cd_line
from c7xsim.results.probe import Kit, KitConstant

_MOST_ROWS = 8  # in the terminal
_OUTCOME_COLOURS = {"halved": "runs", "narrowed": "compute", "hardly changed": "overhead"}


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
    tables = [Table("Your models, timed as a check", ("Name in the kit", ">Predicted ms"), rows)] if rows else []
    notes = [*kit.notes, f"The probes: {', '.join(f'{name} ({count})' for name, count in families.items())}."]
    if uninformed:
        notes.append(f"The probes should tell little or nothing of these: {', '.join(uninformed)}.")
    notes.append("No real board has run the kit's scripts. They were tested against a stand-in for TI's runtime.")
    return View(
        f"Probe kit for {kit.device}, release {kit.sdk}",
        summary=f"Its timings should at least halve the uncertainty of {measured} of the device's "
        f"{counted(len(kit.constants), 'constant')}.",
        tiles=tiles,
        tables=[*tables, _constants_table(kit)],
        notes=notes,
        next_step=NextStep("Next, save the kit, and follow its README.md: compile, measure and calibrate."),
    )


def saved_step(kit: Kit, folder: Path) -> NextStep:
    """Give the first step of the kit's instructions."""
    words = (
        f"Next, follow {folder / 'README.md'}: compile on a PC, measure on the board, and calibrate. This compiles the "
        f"kit, on an x86 Linux PC where TIDL_TOOLS_PATH leads to TI's tools for {kit.device} and SDK {kit.sdk}."
    )
    return NextStep(words, [cd_line(folder), "python3 compile.py"])


def _best_first(kit: Kit) -> list[KitConstant]:
    return sorted(kit.constants, key=_share_left)


def _share_left(constant: KitConstant) -> float:
    return constant.expected_error / constant.prior_error


def _outcome(constant: KitConstant) -> str:
    halved, narrowed, hardly_changed = _OUTCOME_COLOURS
    return halved if constant.is_measured else narrowed if constant.is_informed else hardly_changed


def _constants_table(kit: Kit) -> Table:
    rows = []
    for number, constant in enumerate(_best_first(kit), 1):
        errors = (f"{expm1(error):.1%}" for error in (constant.prior_error, constant.expected_error))
        rows.append((str(number), constant.name, *errors, _outcome(constant)))
    headings = (">#", "~Constant", ">Now", ">With the kit", "Uncertainty")
    caption = "Each figure is one standard deviation."
    return Table("The constants, the best measured first", headings, rows, caption, wraps=False, most_rows=_MOST_ROWS)


def plots(kit: Kit) -> Iterator[Plot]:
    """Plot how much of each constant's uncertainty the kit should leave."""
    numbered = dict(enumerate(_best_first(kit), 1))
    traces = []
    for outcome, colour in _OUTCOME_COLOURS.items():
        own = {number: constant for number, constant in numbered.items() if _outcome(constant) == outcome}
        if own:
            bars = {
                "type": "bar",
                "name": f"{len(own)} {outcome}",
                "x": list(own),
                "y": [100 * _share_left(constant) for constant in own.values()],
                "hovertext": [constant.name for constant in own.values()],
                "marker": {"color": COLOURS[colour], "line": {"width": 0}},
            }
            traces.append(bars)
    traces.append(rule_line("Half", [0.5, len(numbered) + 0.5], [50, 50]))
    x_axis = {"title": "Constant, by its # in the table", "range": [0, len(numbered) + 1]}
    drawn = figure(traces, x_axis, "Uncertainty left (%)", barmode="overlay")
    caption = "This assumes that every probe runs, and that the board behaves as the model does."
    yield Plot("constants", "What the kit should measure", caption, drawn)
