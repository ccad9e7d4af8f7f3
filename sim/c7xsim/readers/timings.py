"""Tables of latencies measured on boards: a user's own, the published one, and those of a probe kit."""

from pathlib import Path
from statistics import median

from msgspec import Struct

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.files import is_file, read_text
from c7xsim.base.units import counted
from c7xsim.base.values import as_choice
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.readers.tables import Row, column_key, find_header, rows_below
from c7xsim.targets.files import named
from c7xsim.targets.options import Options, parse_options
from c7xsim.zoo import ZOO

REQUIRED = ("model", "device", "timer", "latency_ms")
_OPTION_COLUMNS = ("sdk", "flow", "bits", "size", "batch", "cores")
_CLOCKS_MHZ = (100, 5000)  # a figure outside these was misread, or is in another unit
# The statuses of a kit's probes which mean that TI's tools failed on a model that c7xsim's rules accept.
_FAILURES = {
    "compile_failed": "TI's compiler refused it",
    "compile_crashed": "TI's compiler crashed",
    "compile_hung": "TI's compiler hung",
    "run_failed": "it failed on the board",
    "run_crashed": "it crashed on the board",
    "run_hung": "it hung on the board",
    "board_reset": "the board was reset while it ran",
}


class Neighbour(Struct, frozen=True):
    """A second network that ran during a timing. Cores are counted from 1."""

    model: str  # as the table has it
    path: str
    core: int
    timed_core: int
    alone_ms: float | None  # the timed network's latency without it


class BoardTiming(Struct, frozen=True):
    """One row of a table: a latency or a layer trace that was measured on a board, and how the network was run."""

    place: str
    model: str  # as the table has it
    path: str  # the file, or the zoo name
    family: str
    device: str
    options: Options  # its device is the board, where one is given
    timer: str  # "layer" for a trace
    latency_ms: float
    trace: Path | None = None
    neighbour: Neighbour | None = None
    probe: str = ""  # its name in a kit
    is_check: bool = False  # it is the user's own model in a kit


class SkippedProbe(Struct, frozen=True):
    """A kit's probe that has no usable timing."""

    probe: str
    cause: str
    disagrees: bool  # TI's tools did not do what c7xsim's rules say


class BoardReport(Struct, frozen=True):
    """What a kit's script read from the board. A part that it could not read is empty."""

    soc: str = ""
    sdk: str = ""
    clock_mhz: float | None = None


class TimingTable(Struct, frozen=True):
    """A table's usable rows, and what a kit adds to them."""

    timings: tuple[BoardTiming, ...]
    skipped: tuple[SkippedProbe, ...]
    boards: dict[str, BoardReport]  # by the device of the rows' options


def read_timings(path: Path, networks: Path | None) -> TimingTable:
    """Read a table of timings. `networks` is the folder of the models, if they are not beside the table."""
    rows = _rows(path)
    if networks is not None and not networks.is_dir():
        raise InputError(Option("networks", networks), ": there is no such folder.")
    timings = []
    skipped: dict[str, SkippedProbe] = {}
    rows_by_device: dict[str, list[Row]] = {}
    for row in rows:
        if row.get("schema").removesuffix(".0") not in ("", "1"):
            raise InputError(f"{row.place}: schema {quoted(row.get('schema'))} is not 1. It may need a newer c7xsim.")
        if skip := _skipped(row):
            skipped.setdefault(skip.probe, skip)
        else:
            timings.append(_timing(row, networks or path.parent, path.parent))
            rows_by_device.setdefault(str(timings[-1].options.device), []).append(row)
    if not timings:
        first = next(iter(skipped.values()))
        raise InputError(
            f"{path}: no row has a usable timing; of {first.probe}, {first.cause}. "
            "Run the kit's measure.py on the board, and give the table that it writes."
        )
    for timing in timings:  # a probe that lacks only some of its timers is not skipped
        if timing.probe in skipped and not skipped[timing.probe].disagrees:
            del skipped[timing.probe]
    usable = tuple(timing for timing in timings if timing.probe not in skipped)
    boards = {device: _board_report(its_rows) for device, its_rows in rows_by_device.items()}
    return TimingTable(usable, tuple(skipped.values()), boards)


def _rows(path: Path) -> list[Row]:
    refuse_mistaken_file(path)
    lines = read_text(path).split("\n")
    header = find_header(lines, (*REQUIRED, "trace"))
    columns = header.columns if header else []
    required = ("model", "device") if "trace" in columns else REQUIRED
    lacking = [name for name in required if column_key(name) not in columns]
    if "beside" in columns and "timer" in lacking:
        lacking.remove("timer")
    if header is None or lacking:
        row = header.line + 1 if header else 1
        needed = f"A table needs {', '.join(REQUIRED)}."
        raise InputError(f"{path}, row {row}: there is no column {', '.join(lacking)}. {needed}")
    rows = list(rows_below(lines, header, path))
    if not rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return rows


def _skipped(row: Row) -> SkippedProbe | None:
    """Return why a kit's row cannot be used, or None if it can, or is no kit's."""
    probe = _probe(row)
    if not probe:
        return None
    status = row.get("status").lower()
    if status in _FAILURES:
        detail = f" ({row.get('detail')})" if row.get("detail") else ""
        return SkippedProbe(probe, _FAILURES[status] + detail, disagrees=True)
    if row.get("not_offloaded") and (nodes := int(row.number("not_offloaded"))):
        cause = f"TI's compiler left {counted(nodes, 'node')} on the Arm that c7xsim puts on the C7x"
        return SkippedProbe(probe, cause, disagrees=True)
    if row.get("subgraphs") and row.get("expected_subgraphs"):
        made, expected = int(row.number("subgraphs")), int(row.number("expected_subgraphs"))
        if made != expected:
            cause = f"TI's compiler made {counted(made, 'subgraph')}, where c7xsim makes {expected}"
            return SkippedProbe(probe, cause, disagrees=True)
    if status not in ("", "ok") or not row.get("latency_ms"):
        return SkippedProbe(probe, "the latency is not filled in", disagrees=False)
    return None


def _probe(row: Row) -> str:
    return row.get("probe") or row.get("pair")


def _timing(row: Row, networks: Path, beside: Path) -> BoardTiming:
    trace = _trace(row, beside)
    neighbour = _neighbour(row, networks)
    timer = "layer" if trace else "python" if neighbour else row.get("timer")
    for column in ("model", "device") if trace or neighbour else REQUIRED:
        if not row.get(column):
            raise InputError(f"{row.place}: {column} is empty.")
    device = _device(row, "device", beside)
    given = {"device": _device(row, "board", beside) or device}
    for column in _OPTION_COLUMNS:
        if row.get(column):
            given[column] = row.get(column).replace(",", ".")
    for column in ("bits", "batch", "cores"):  # a spreadsheet may save whole numbers as 8.0
        if column in given:
            given[column] = given[column].removesuffix(".0")
    return BoardTiming(
        place=row.place,
        model=row.get("model"),
        path=_model_path(row, "model", networks),
        family=row.get("family") or row.get("pair") or Path(row.get("model")).stem,
        device=Path(device).stem,
        options=parse_options(given, f"{row.place},"),
        timer=timer if trace else as_choice(timer, f"{row.place}, timer", ("c7x", "invoke", "python")),
        latency_ms=0 if trace else _time_ms(row, "latency_ms"),
        trace=trace,
        neighbour=neighbour,
        probe=_probe(row),
        is_check=row.get("role").lower() == "check",
    )


def _time_ms(row: Row, column: str) -> float:
    time_ms = row.number(column, -float("inf"))
    if time_ms <= 0:
        raise InputError(f"{row.place}, {column}: {quoted(row.get(column))} is not a positive number.")
    return time_ms


def _model_path(row: Row, column: str, networks: Path) -> str:
    model = row.get(column)
    if is_file(networks / model):
        return str(networks / model)
    if model not in ZOO:
        hint = did_you_mean(model, [*(path.name for path in networks.iterdir()), *ZOO])
        cause = f"{row.place}, {column}: {model} is not in {networks}, nor in the zoo.{hint}"
        raise InputError(f"{cause} Name the models' folder, or the kit's, with ", Option("networks", "DIR"), ".")
    return model


def _trace(row: Row, beside: Path) -> Path | None:
    if not row.get("trace"):
        return None
    if row.get("latency_ms"):
        raise InputError(f"{row.place}: it has both a trace and a latency_ms. Give each a row of its own.")
    if not is_file(beside / row.get("trace")):
        raise InputError(f"{row.place}, trace: {row.get('trace')} is not in {beside}.")
    return beside / row.get("trace")


def _neighbour(row: Row, networks: Path) -> Neighbour | None:
    if not row.get("beside"):
        return None
    core, timed_core = (int(row.number(column, 1)) if row.get(column) else 1 for column in ("beside_core", "core"))
    alone_ms = _time_ms(row, "alone_ms") if row.get("alone_ms") else None
    return Neighbour(row.get("beside"), _model_path(row, "beside", networks), core, timed_core, alone_ms)


def _device(row: Row, column: str, beside: Path) -> str:
    name = row.get(column)
    if not name:
        return ""
    if is_file(beside / name):
        return str(beside / name)
    return named(name, f"{row.place}, {column}").text["name"]


def _board_report(rows: list[Row]) -> BoardReport:
    clocks_mhz = []
    for row in rows:
        if row.get("board_clock_mhz"):
            clocks_mhz.append(row.number("board_clock_mhz"))
            if not _CLOCKS_MHZ[0] <= clocks_mhz[-1] <= _CLOCKS_MHZ[1]:
                cause = f"{clocks_mhz[-1]:g} is no C7x clock in MHz. Correct the column, or empty it"
                raise InputError(f"{row.place}, board_clock_mhz: {cause}.")
    soc, sdk = (max(row.get(column) for row in rows) for column in ("board_soc", "board_sdk"))
    return BoardReport(soc, sdk, median(clocks_mhz) if clocks_mhz else None)
