"""Lay a view out as text, which reads the same piped, and without colour."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import listed, printable
from c7xsim.findings.finding import Finding
from c7xsim.report.content import VERDICT_WORDS, Gauge, NextStep, Table, Tile, View, evidence_of, grade_of

_COLOURS = {
    "runs": "green",
    "runs_partly_on_arm": "yellow",
    "at_risk": "yellow",
    "fails": "red",
    "holds": "green",
    "holds_barely": "yellow",
    "not_held": "red",
    "gate_passed": "green",
    "gate_failed": "red",
    "error": "red",
    "warning": "yellow",
    "note": "cyan",
}
_GAUGE_CELLS = 20
_NARROWEST = 40
_WIDEST = 140
_NARROWEST_COLUMN = 8
_COMMAND = re.compile(r"`c7xsim [^`]+`")
_UNBROKEN = re.compile(r"'[^']*'|`c7xsim \w+|--[\w-]+ (?=[^-'])")  # a quoted word, the verb, or a flag with its value
_GLUE = "\0"  # stands for a space at which no line may break
_CONTINUED = " \\"


class Text(Struct, frozen=True):
    words: str
    colour: str | None = None
    bold: bool = False
    dim: bool = False


Line = Sequence[Text]


def rendered(view: View, width: int, colour: bool) -> str:
    """Lay the view out as text. Rich is not used, because its tables would take longer than the simulation does."""
    width = max(_NARROWEST, min(width, _WIDEST))
    paragraphs = []
    for paragraph in _paragraphs(view, width):
        lines = [_line_text(line, colour) + "\n" for line in paragraph]
        if lines:
            paragraphs.append("".join(lines))
    return "\n".join(paragraphs)


def _line_text(line: Line, colour: bool) -> str:
    if not colour:
        return "".join(printable(text.words) for text in line).rstrip()
    import click

    return "".join(click.style(printable(x.words), fg=x.colour, bold=x.bold or None, dim=x.dim or None) for x in line)


def _paragraphs(view: View, width: int) -> Iterator[Iterator[Line]]:
    yield _heading(view, width)
    yield _tiles(view.tiles, width)
    for table in view.tables:
        if table.first:
            yield _table(table, width)
    for finding in view.findings:
        yield _finding(finding, width)
    yield _gauges(view.gauges)
    for table in view.tables:
        if not table.first:
            yield _table(table, width)
    for note in view.notes:
        yield _prose(Text(note), width)
    if view.next_step:
        yield _next_step(view.next_step, width)


def _next_step(step: NextStep, width: int) -> Iterator[Line]:
    yield from _prose(Text(step.words), width)
    for command in step.commands:
        yield [Text(command)]


def _prose(body: Text, width: int) -> Iterator[Line]:
    return _hanging(Text(""), body, width)


def _hanging(lead: Text, body: Text, width: int) -> Iterator[Line]:
    """Wrap the body beside its lead, with a hanging indent."""
    room = max(width - len(lead.words), _NARROWEST_COLUMN)
    for part in _wrapped(body.words, room) or [""]:
        yield [lead, replace(body, words=part)]
        lead = Text(" " * len(lead.words))


def _wrapped(words: str, room: int) -> list[str]:
    """Wrap the words so that a command can still be pasted: it stays on one line, or is continued as in a shell."""
    if not _COMMAND.search(words):
        return textwrap.wrap(words, room, break_on_hyphens=False)
    room -= len(_CONTINUED)

    def glued(part: re.Match[str]) -> str:
        return part[0].replace(" ", _GLUE)

    words = _COMMAND.sub(
        lambda command: glued(command) if len(command[0]) < room else _UNBROKEN.sub(glued, command[0]), words
    )
    lines = []
    backticks = 0
    for line in textwrap.wrap(words, room, break_on_hyphens=False, break_long_words=False):
        backticks += line.count("`")
        lines.append(line.replace(_GLUE, " ") + (_CONTINUED if backticks % 2 else ""))
    return lines


def _heading(view: View, width: int) -> Iterator[Line]:
    if view.verdict:
        yield [Text(VERDICT_WORDS[view.verdict].upper(), _COLOURS[view.verdict], bold=True)]
    yield from _prose(Text(view.title, bold=True), width)
    if view.summary:
        yield from _prose(Text(view.summary), width)


def _tiles(tiles: Sequence[Tile], width: int) -> Iterator[Line]:
    label_width = max((len(tile.label) for tile in tiles), default=0) + 2
    value_width = max((len(tile.value) for tile in tiles), default=0) + 2
    for tile in tiles:
        lead = f"{tile.label:{label_width}}{tile.value:{value_width}}"
        yield from _hanging(Text(lead, bold=True), Text(tile.note), width)


def _finding(finding: Finding, width: int) -> Iterator[Line]:
    yield [Text(grade_of(finding).upper(), _COLOURS[finding.severity], bold=True), Text(f" {finding.id}", bold=True)]
    parts = {"What": finding.message, "Where": listed(finding.nodes)}
    if finding.source and finding.severity != "note":
        parts["Why"] = evidence_of(finding)
    parts["Fix"] = finding.fix
    for label, words in parts.items():
        if words:
            yield from _hanging(Text(f"  {label:7}", dim=True), Text(words), width)


def _gauges(gauges: Sequence[Gauge]) -> Iterator[Line]:
    label_width = max((len(gauge.label) for gauge in gauges), default=0) + 2
    for gauge in gauges:
        bar = "#" * round(min(1, gauge.share) * _GAUGE_CELLS)
        colour = "red" if gauge.alarming else "cyan"
        yield [Text(f"{gauge.label:{label_width}}"), Text(f"[{bar:.<{_GAUGE_CELLS}}]", colour), Text(f" {gauge.text}")]


def _table(table: Table, width: int) -> Iterator[Line]:
    table = table.shortened()
    if table.title:
        yield [Text(table.title, bold=True)]
    head, rows = _table_lines(table, width)
    for line in head:
        yield [Text(line, dim=True)]
    for number, lines in enumerate(rows):
        colour = "red" if number in table.alarming_rows else None
        for line in lines:
            yield [Text(line, colour, bold=number in table.chosen_rows)]
    if table.caption:
        yield from _prose(Text(table.caption, dim=True), width)


def _table_lines(table: Table, width: int) -> tuple[list[str], list[list[str]]]:
    """Return the lines of the head and of each row. Columns that may wrap or be cut give way until the table fits."""
    headings = [heading.lstrip(">~") for heading in table.headings]
    widths = [max(map(_cells, column)) for column in zip(headings, *table.rows, strict=True)]
    gap = _gap(table, widths, width)
    widths = _narrowed(table, widths, width - len(gap) * (len(widths) - 1))
    head = _row_lines(table, headings, widths, gap)
    head.append(gap.join("-" * size for size in widths))
    return head, [_row_lines(table, row, widths, gap) for row in table.rows]


def _cells(text: str) -> int:
    """Return how many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _gap(table: Table, widths: Sequence[int], width: int) -> str:
    """Return the gap between columns: two spaces, unless the table is too wide to spare them."""
    room = 1.5 * width if table.wraps else width
    return "  " if sum(widths) + 2 * len(widths) <= room else " "


def _narrowed(table: Table, widths: list[int], room: int) -> list[int]:
    widths = list(widths)
    flexible = [index for index, heading in enumerate(table.headings) if heading.startswith("~")]
    while flexible and sum(widths) > room:
        widest = max(flexible, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_COLUMN:
            break
        share = max(1, (sum(widths) - room) // len(flexible))
        widths[widest] = max(_NARROWEST_COLUMN, widths[widest] - share)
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
