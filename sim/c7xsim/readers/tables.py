"""Delimited text, as programs write it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec import Struct

from c7xsim.base.errors import InputError, quoted
from c7xsim.base.values import as_number

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_LONGEST_HEADER = 5000

_GROUPED_BY_COMMAS = re.compile(r"\d{1,3}(,\d{3})+\.\d*|\d{1,3}(,\d{3}){2,}")  # 1,234.5 or 1,234,567
_GROUPED_BY_POINTS = re.compile(r"\d{1,3}(\.\d{3})+,\d*|\d{1,3}(\.\d{3}){2,}")  # 1.234,5 or 1.234.567
_AMBIGUOUS_COMMA = re.compile(r"[1-9]\d{0,2},\d{3}")


class Header(NamedTuple):
    """The row that names the columns."""

    line: int  # counted from 0
    delimiter: str
    columns: list[str]  # by `column_key`


class Row(Struct, frozen=True):
    """One row below the header."""

    place: str
    cells: dict[str, str]  # by `column_key`
    decimal_comma: bool

    def get(self, column: str) -> str:
        """Return the cell's text, which is empty if the row has no such cell."""
        return self.cells.get(column_key(column), "")

    def number(self, column: str, low: float = 0) -> float:
        """Return the cell's number. It may have a decimal point or comma, and its thousands may be grouped."""
        place = f"{self.place}, {column}"
        text = re.sub(r"[\s']", "", self.get(column))
        if column.endswith("_ms"):
            text = text.removesuffix("ms")
        if _GROUPED_BY_COMMAS.fullmatch(text):
            text = text.replace(",", "")
        elif _GROUPED_BY_POINTS.fullmatch(text):
            text = text.replace(".", "")
        elif _AMBIGUOUS_COMMA.fullmatch(text) and not self.decimal_comma:
            raise InputError(f"{place}: in {quoted(text)} the comma could mark decimals or thousands. Use a point.")
        return as_number(text.replace(",", "."), place, low)


def column_key(name: str) -> str:
    """Normalise a column's name, so that "Latency (ms)" and latency_ms are equal."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_header(lines: list[str], wanted: Collection[str]) -> Header | None:
    """Find the row that has most of the wanted columns. Titles may stand above it."""
    keys = {column_key(name) for name in wanted}
    best = None
    most_found = 0
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            columns = [column_key(cell) for cell in line[:_LONGEST_HEADER].split(delimiter)]
            found = len(keys.intersection(columns))
            if found > most_found:
                best = Header(index, delimiter, columns)
                most_found = found
    return best


def rows_below(lines: list[str], header: Header, origin: object) -> Iterator[Row]:
    """Yield the rows below the header, skipping empty rows, comments and repeats of the header."""
    _check_columns(header, origin)
    first = header.line + 1
    reader = csv.reader((f"{line}\n" for line in lines[first:]), delimiter=header.delimiter, skipinitialspace=True)
    try:
        for raw_cells in reader:
            place = f"{origin}, row {first + reader.line_num}"
            cells = [cell.strip() for cell in raw_cells]
            if not _holds_data(cells, header):
                continue
            if any(cells[len(header.columns) :]):
                fix = f"Put quotes around a cell that holds `{header.delimiter}`."
                raise InputError(f"{place}: it has more cells than the header. {fix}")
            yield Row(place, dict(zip(header.columns, cells, strict=False)), decimal_comma=header.delimiter != ",")
    except csv.Error as error:
        raise InputError(f"{origin}, row {first + reader.line_num}: {error}.") from None


def _check_columns(header: Header, origin: object) -> None:
    seen = set()
    for name in filter(None, header.columns):
        if name in seen:
            raise InputError(f"{origin}, line {header.line + 1}: there are two columns named {name}. Keep one.")
        seen.add(name)


def _holds_data(cells: list[str], header: Header) -> bool:
    if not any(cells) or cells[0].startswith(("#", "```")):
        return False
    return [column_key(cell) for cell in cells] != header.columns
