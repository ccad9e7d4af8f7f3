"""TI's per-layer cycles: a board's layer trace, or the estimator's CSV in any of its three layouts."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.readers.tables import column_key, find_header, rows_below

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# What consoles put before a line: "[C7x_1 ] 1851913.287814 s:", kernel time stamps, quote marks.
_PREFIX = re.compile(r"[\s>]*+(?:\[[^\]]{0,60}\]\s*+)*+(?:\d++\.\d++\s*+s:)?")
_TYPES = {
    "conv": "conv", "deconv": "deconv", "innerp": "fc", "fc": "fc", "pool": "pool", "eltwise": "eltwise",
    "batchnorm": "batchnorm", "concat": "concat", "resize": "resize", "softmax": "softmax", "argmax": "argmax",
    "dataconvert": "convert", "detection": "detection", "odoutput": "reformat", "slice": "slice",
    "shuffle": "shuffle", "flatten": "reshape", "reshape": "reshape", "transpose": "transpose", "pad": "pad",
    "layernorm": "layernorm",
}  # fmt: skip


@dataclass(frozen=True)
class ReferenceLayer:
    number: int
    cycles: float
    name: str = ""
    type: str = ""  # in c7xsim's words; only the estimator gives it, and the shapes
    in_channels: int = 0
    shape: tuple[int, ...] = ()


@dataclass(frozen=True)
class Reference:
    origin: str
    from_board: bool
    layers: tuple[ReferenceLayer, ...]


def is_board_trace(text: str) -> bool:
    return re.search(r"(?i)\blayer\"?[ ]{0,40}[,;\t]\s{0,40}\"?layer[ _]?cycles", text) is not None


def read_reference(path: Path) -> Reference:
    refuse_mistaken_file(path)
    text = read_text(path)
    reference = parse_reference(text, str(path))
    beside = sorted(path.parent.glob("*layer_info.txt"))
    return _named(reference, read_text(beside[0])) if len(beside) == 1 else reference


def parse_reference(text: str, origin: str) -> Reference:
    lines = _COLOUR.sub("", text).split("\n")
    header = find_header(lines, ("lyrNum", "LyrType"))
    layers = _estimates(lines, header, origin) if header else _board_cycles(lines)
    if not layers:
        raise InputError(
            f"{origin}: no layer cycles found. Expected a board trace (a `Layer, Layer Cycles, "
            "...` header and its rows, "
            "printed at debug_level 1) or the estimator's CSV (`lyrNum, LyrType, ...`)."
        )
    return Reference(origin, header is None, tuple(layers))


def _estimates(lines: list[str], header: tuple[int, str, list[str]], origin: str) -> list[ReferenceLayer]:
    end = next((index for index, line in enumerate(lines) if index > header[0] and "---" in line[:6]), len(lines))
    cycles = next((name for name in ("LayerCycles", "procCycle") if column_key(name) in header[2]), None)
    if cycles is None:
        raise InputError(f"{origin}, row {header[0] + 1}: there is no column LayerCycles or procCycle.")
    layers = []
    for row in rows_below(lines[:end], header, origin):
        kind = row.get("LyrType").lower().removeprefix("tidl_").removesuffix("layer")
        if kind != "data":
            number, inputs, *shape = (int(row.number(name)) for name in ("lyrNum", "Ni", "No", "outH", "outW"))
            own_word = next((word for start, word in _TYPES.items() if kind.startswith(start)), kind)
            layers.append(ReferenceLayer(number, row.number(cycles), "", own_word, inputs, tuple(shape)))
    return layers


def _board_cycles(lines: list[str]) -> list[ReferenceLayer]:
    """Any line that is not a row under a header is console noise. Over several frames, each layer takes its median."""
    columns: list[str] = []
    samples: dict[int, list[int]] = {}
    for line in lines:
        prefix = _PREFIX.match(line)
        cells = [
            column_key(cell) if not re.search(r"\d[.-]|-\d", cell) else "?"
            for cell in re.split(r"[,;\t]", line[prefix.end() if prefix else 0 :])
        ]
        cells = [cell for cell in cells if cell]
        if "layercycles" in cells and "layer" in cells:
            columns = cells
        elif columns and len(cells) == len(columns) and all(cell.isdigit() and len(cell) < 16 for cell in cells):
            samples.setdefault(int(cells[columns.index("layer")]), []).append(int(cells[columns.index("layercycles")]))
    return [ReferenceLayer(number, median(cycles)) for number, cycles in samples.items()]


def _named(reference: Reference, layer_info: str) -> Reference:
    """Each line is an execution index, a data id and a name. Numbers that are out of order must be data ids."""
    numbers = [layer.number for layer in reference.layers]
    by_data_id = not reference.from_board or numbers != sorted(numbers)
    names: dict[int, str] = {}
    for index, data_id, name in re.findall(r"(?m)^[ \t]*(\d{1,9})[ \t]+(\d{1,9})[ \t]+(.*)$", layer_info):
        names.setdefault(int(data_id if by_data_id else index), name.strip())
    return replace(
        reference, layers=tuple(replace(layer, name=names.get(layer.number, "")) for layer in reference.layers)
    )
