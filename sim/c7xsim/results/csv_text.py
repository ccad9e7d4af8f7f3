"""Write a result's rows as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from c7xsim.results.answer import Row

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> str:
    """Write the rows under `columns`, which even an empty table has, and under every other key of any row."""
    headings = dict.fromkeys(columns)
    for row in rows:
        headings.update(dict.fromkeys(row))
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(headings))
    writer.writeheader()
    for row in rows:
        writer.writerow({key: _as_cell(value) for key, value in row.items()})
    return buffer.getvalue()


def _as_cell(value: Any) -> Any:
    """Quote text that starts like a formula, which a spreadsheet would run."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
