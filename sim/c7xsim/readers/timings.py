"""Tables of latencies measured on boards."""

from pathlib import Path

from msgspec import Struct

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.files import is_file, read_text
from c7xsim.base.values import as_choice
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.readers.tables import Row, column_key, find_header, rows_below
from c7xsim.targets.files import named
from c7xsim.targets.options import Options, parse_options
from c7xsim.zoo import ZOO

REQUIRED = ("model", "device", "timer", "latency_ms")
_OPTION_COLUMNS = ("sdk", "flow", "bits", "size", "batch", "cores")


class BoardTiming(Struct, frozen=True):
    """One row of a table: a latency that was measured on a board, and how the network was run."""

    place: str
    model: str  # as the table has it
    path: str  # the file, or the zoo name
    family: str
    device: str
    options: Options  # its device is the board, where one is given
    timer: str
    latency_ms: float


def read_timings(path: Path, networks: Path | None) -> list[BoardTiming]:
    """Read a table of timings. `networks` is the folder of the models, if they are not beside the table."""
    refuse_mistaken_file(path)
    lines = read_text(path).split("\n")
    header = find_header(lines, REQUIRED)
    lacking = [name for name in REQUIRED if header is None or column_key(name) not in header.columns]
    if header is None or lacking:
        row = header.line + 1 if header else 1
        needed = f"A table needs {', '.join(REQUIRED)}."
        raise InputError(f"{path}, row {row}: there is no column {', '.join(lacking)}. {needed}")
    if networks is not None and not networks.is_dir():
        raise InputError(Option("networks", networks), ": there is no such folder.")
    timings = [_timing(row, networks or path.parent, path.parent) for row in rows_below(lines, header, path)]
    if not timings:
        raise InputError(f"{path}: there are no rows below the header.")
    return timings


def _timing(row: Row, networks: Path, beside: Path) -> BoardTiming:
    for column in REQUIRED:
        if not row.get(column):
            raise InputError(f"{row.place}: {column} is empty.")
    model = row.get("model")
    latency_ms = row.number("latency_ms", -float("inf"))
    if latency_ms <= 0:
        raise InputError(f"{row.place}, latency_ms: {quoted(row.get('latency_ms'))} is not a positive number.")
    if not is_file(networks / model) and model not in ZOO:
        hint = did_you_mean(model, [*(path.name for path in networks.iterdir()), *ZOO])
        raise InputError(f"{row.place}, model: {model} is not in {networks}, nor in the zoo.{hint}")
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
        model=model,
        path=str(networks / model) if is_file(networks / model) else model,
        family=row.get("family") or Path(model).stem,
        device=Path(device).stem,
        options=parse_options(given, f"{row.place},"),
        timer=as_choice(row.get("timer"), f"{row.place}, timer", ("c7x", "invoke", "python")),
        latency_ms=latency_ms,
    )


def _device(row: Row, column: str, beside: Path) -> str:
    name = row.get(column)
    if not name:
        return ""
    if is_file(beside / name):
        return str(beside / name)
    return named(name, f"{row.place}, {column}").text["name"]
