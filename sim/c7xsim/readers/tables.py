"""Delimited text, as programs write it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from c7xsim.base.errors import InputError, quoted
from c7xsim.base.values import as_number


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]  # by `column_key`
    decimal_comma: bool

    def get(self, *columns: str) -> str:
        return next((self.cells[key] for column in columns if (key := column_key(column)) in self.cells), "")

    def number(self, column: str, low: float = 0) -> float:
        text, place = re.sub(r"[\s']", "", self.get(column)), f"{self.place}, {column}"
        text = text.removesuffix("ms") if column.endswith("_ms") else text
        if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*|\d{1,3}(,\d{3}){2,}", text):
            text = text.replace(",", "")
        elif re.fullmatch(r"\d{1,3}(\.\d{3})+,\d*|\d{1,3}(\.\d{3}){2,}", text):
            text = text.replace(".", "")
        elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not self.decimal_comma:
            raise InputError(f"{place}: in {quoted(text)} the comma could mark decimals or thousands. Use a point.")
        return as_number(text.replace(",", "."), place, low)


def column_key(name: str) -> str:
    """ "Latency (ms)" and latency_ms are one column."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_header(lines: list[str], wanted: Collection[str]) -> tuple[int, str, list[str]] | None:
    """The line, delimiter and columns of the row that has most of the wanted columns. Titles may stand above it."""
    keys = {column_key(name) for name in wanted}
    best, most = None, 0
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            columns = [column_key(cell) for cell in line[:5000].split(delimiter)]
            if (found := len(keys.intersection(columns))) > most:
                best, most = (index, delimiter, columns), found
    return best


def rows_below(lines: list[str], header: tuple[int, str, list[str]], origin: object) -> Iterator[Row]:
    start, delimiter, columns = header
    if repeated := next((name for index, name in enumerate(columns) if name and name in columns[:index]), None):
        raise InputError(f"{origin}, line {start + 1}: there are two columns named {repeated}. Keep one.")
    reader = csv.reader((f"{line}\n" for line in lines[start + 1 :]), delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            cells, place = [cell.strip() for cell in raw], f"{origin}, row {start + 1 + reader.line_num}"
            if any(cells[len(columns) :]):
                raise InputError(
                    f"{place}: it has more cells than the header. Put quotes around a cell that holds `{delimiter}`."
                )
            if any(cells) and not cells[0].startswith("#") and list(map(column_key, cells)) != columns:
                yield Row(place, dict(zip(columns, cells, strict=False)), decimal_comma=delimiter != ",")
    except csv.Error as error:
        raise InputError(f"{origin}, row {start + 1 + reader.line_num}: {error}.") from None
