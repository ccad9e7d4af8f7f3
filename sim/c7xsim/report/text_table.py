"""A table in columns of text."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from c7xsim.report.content import Table

NARROWEST_COLUMN = 8


def table_lines(table: Table, width: int) -> tuple[list[str], list[list[str]]]:
    """The lines of the head, and of each row. Columns that may wrap or be cut give way until the table fits."""
    headings = [heading.lstrip(">~") for heading in table.headings]
    widths = [max(map(_cells, column)) for column in zip(headings, *table.rows, strict=True)]
    gap = _gap(table, widths, width)
    widths = _narrowed(table, widths, width - len(gap) * (len(widths) - 1))
    head = _row_lines(table, headings, widths, gap)
    head.append(gap.join("-" * size for size in widths))
    return head, [_row_lines(table, row, widths, gap) for row in table.rows]


def _cells(text: str) -> int:
    """How wide a terminal shows it."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _gap(table: Table, widths: Sequence[int], width: int) -> str:
    """Two spaces, unless the table is too wide to spare them."""
    room = 1.5 * width if table.wraps else width
    return "  " if sum(widths) + 2 * len(widths) <= room else " "


def _narrowed(table: Table, widths: list[int], room: int) -> list[int]:
    widths = list(widths)
    flexible = [index for index, heading in enumerate(table.headings) if heading.startswith("~")]
    while flexible and sum(widths) > room:
        widest = max(flexible, key=widths.__getitem__)
        if widths[widest] <= NARROWEST_COLUMN:
            break
        share = max(1, (sum(widths) - room) // len(flexible))
        widths[widest] = max(NARROWEST_COLUMN, widths[widest] - share)
    return widths


def _row_lines(table: Table, row: Sequence[str], widths: Sequence[int], gap: str) -> list[str]:
    columns = [_fitted(cell, size, table.wraps) for cell, size in zip(row, widths, strict=True)]
    lines = []
    for parts in zip_longest(*columns, fillvalue=""):
        padded = map(_padded, parts, widths, table.headings)
        lines.append(gap.join(padded).rstrip())
    return lines


def _fitted(cell: str, size: int, wraps: bool) -> list[str]:
    if _cells(cell) <= size:
        return [cell]
    if wraps:
        return textwrap.wrap(cell, size, break_on_hyphens=False)
    return [".." + cell[2 - size :]]


def _padded(text: str, size: int, heading: str) -> str:
    space = " " * (size - _cells(text))
    return space + text if heading.startswith(">") else text + space
