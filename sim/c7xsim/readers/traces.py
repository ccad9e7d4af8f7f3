"""TI's per-layer cycles: a board's layer trace, or the estimator's CSV in any of its three layouts."""

import re
from pathlib import Path
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.readers.tables import Header, Row, column_key, find_header, rows_below

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# What consoles put before a line: "[C7x_1 ] 1851913.287814 s:", kernel time stamps, quote marks.
_PREFIX = re.compile(r"[\s>]*+(?:\[[^\]]{0,60}\]\s*+)*+(?:\d++\.\d++\s*+s:)?")
_BOARD_HEADER = re.compile(r"(?i)\blayer\"?[ ]{0,40}[,;\t]\s{0,40}\"?layer[ _]?cycles")
_NO_WHOLE_NUMBER = re.compile(r"\d[.-]|-\d")
_LAYER_INFO_LINE = re.compile(r"(?m)^[ \t]*(\d{1,9})[ \t]+(\d{1,9})[ \t]+(.*)$")
_MOST_DIGITS = 15
_CYCLE_COLUMNS = ("LayerCycles", "procCycle")
# c7xsim's word for each of TI's layer types, by how the type's name starts.
_TYPES = {
    "conv": "conv", "deconv": "deconv", "innerp": "fc", "fc": "fc", "pool": "pool", "eltwise": "eltwise",
    "batchnorm": "batchnorm", "concat": "concat", "resize": "resize", "softmax": "softmax", "argmax": "argmax",
    "dataconvert": "convert", "detection": "detection", "odoutput": "reformat", "slice": "slice",
    "shuffle": "shuffle", "flatten": "reshape", "reshape": "reshape", "transpose": "transpose", "pad": "pad",
    "layernorm": "layernorm",
}  # fmt: skip


class ReferenceLayer(Struct, frozen=True):
    """One layer, as TI timed or estimated it."""

    number: int
    cycles: float
    name: str = ""
    type: str = ""  # in c7xsim's words; only the estimator gives it, and the shapes
    in_channels: int = 0
    shape: tuple[int, ...] = ()


class Reference(Struct, frozen=True):
    """The layers of one board trace, or of one CSV from TI's estimator."""

    origin: str
    from_board: bool
    layers: tuple[ReferenceLayer, ...]


def is_board_trace(text: str) -> bool:
    """Tell whether the text has the header that a board prints above its layer trace."""
    return _BOARD_HEADER.search(text) is not None


def read_reference(path: Path) -> Reference:
    """Read a trace or an estimate. Its layers get their names if one layer_info.txt lies beside the file."""
    refuse_mistaken_file(path)
    reference = parse_reference(read_text(path), str(path))
    beside = list(path.parent.glob("*layer_info.txt"))
    if len(beside) == 1:
        return _named(reference, read_text(beside[0]))
    return reference


def parse_reference(text: str, origin: str) -> Reference:
    """Parse the text of a trace or an estimate. `origin` names it in messages."""
    lines = _COLOUR.sub("", text).split("\n")
    header = find_header(lines, ("lyrNum", "LyrType"))
    layers = _estimates(lines, header, origin) if header else _board_cycles(lines)
    if not layers:
        raise InputError(
            f"{origin}: no layer cycles were found. Expected a board trace (a `Layer, Layer Cycles, ...` header and "
            "its rows, printed at debug_level 1) or the estimator's CSV (`lyrNum, LyrType, ...`)."
        )
    return Reference(origin, from_board=header is None, layers=tuple(layers))


def _estimates(lines: list[str], header: Header, origin: str) -> list[ReferenceLayer]:
    cycle_columns = [name for name in _CYCLE_COLUMNS if column_key(name) in header.columns]
    if not cycle_columns:
        raise InputError(f"{origin}, row {header.line + 1}: there is no column {' or '.join(_CYCLE_COLUMNS)}.")
    layers = []
    for row in rows_below(_above_summary(lines, header), header, origin):
        kind = row.get("LyrType").lower().removeprefix("tidl_").removesuffix("layer")
        if kind != "data":
            layers.append(_estimated_layer(row, kind, cycle_columns[0]))
    return layers


def _above_summary(lines: list[str], header: Header) -> list[str]:
    """Return the lines above the row of dashes that ends the estimator's table."""
    for index in range(header.line + 1, len(lines)):
        if "---" in lines[index][:6]:
            return lines[:index]
    return lines


def _estimated_layer(row: Row, kind: str, cycle_column: str) -> ReferenceLayer:
    own_words = [word for start, word in _TYPES.items() if kind.startswith(start)]
    return ReferenceLayer(
        number=int(row.number("lyrNum")),
        cycles=row.number(cycle_column),
        type=own_words[0] if own_words else kind,
        in_channels=int(row.number("Ni")),
        shape=tuple(int(row.number(column)) for column in ("No", "outH", "outW")),
    )


def _board_cycles(lines: list[str]) -> list[ReferenceLayer]:
    """Read a board's trace, skipping console noise. Over several frames, each layer takes its median."""
    columns: list[str] = []
    samples: dict[int, list[int]] = {}
    for line in lines:
        cells = _cells(line)
        if "layer" in cells and "layercycles" in cells:
            columns = cells
        elif columns and len(cells) == len(columns) and all(map(_is_count, cells)):
            row = dict(zip(columns, map(int, cells), strict=True))
            samples.setdefault(row["layer"], []).append(row["layercycles"])
    return [ReferenceLayer(number, median(cycles)) for number, cycles in samples.items()]


def _cells(line: str) -> list[str]:
    """Split a line into cells without spaces or punctuation. A fraction or a negative number becomes "?"."""
    cells = []
    for cell in re.split(r"[,;\t]", _PREFIX.sub("", line, count=1)):
        cells.append("?" if _NO_WHOLE_NUMBER.search(cell) else column_key(cell))
    return list(filter(None, cells))


def _is_count(cell: str) -> bool:
    return cell.isdigit() and len(cell) <= _MOST_DIGITS


def _named(reference: Reference, layer_info: str) -> Reference:
    """Name the layers from a layer_info.txt, whose lines hold an execution index, a data id and a name.

    A trace whose layer numbers are out of order must be using data ids.
    """
    numbers = [layer.number for layer in reference.layers]
    by_data_id = not reference.from_board or numbers != sorted(numbers)
    names: dict[int, str] = {}
    for index, data_id, name in _LAYER_INFO_LINE.findall(layer_info):
        names.setdefault(int(data_id if by_data_id else index), name.strip())
    layers = [replace(layer, name=names.get(layer.number, "")) for layer in reference.layers]
    return replace(reference, layers=tuple(layers))
