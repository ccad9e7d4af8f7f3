"""A view as text. It reads the same piped, and without colour."""

import textwrap
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import listed, printable
from c7xsim.findings.finding import Finding
from c7xsim.report.content import EVIDENCE_WORDS, VERDICT_WORDS, Gauge, Table, Tile, View, grade_of
from c7xsim.report.text_table import NARROWEST_COLUMN, table_lines
from c7xsim.report.views import view_of
from c7xsim.results.answer import Answer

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


class Text(Struct, frozen=True):
    words: str
    colour: str | None = None
    bold: bool = False
    dim: bool = False


Line = Sequence[Text]


def as_text(answer: Answer) -> str:
    """Plain, in 80 columns."""
    return rendered(view_of(answer), width=80, colour=False)


def rendered(view: View, width: int, colour: bool) -> str:
    """Lines are laid out here: Rich's tables would take longer than the simulation does."""
    width = max(_NARROWEST, min(width, _WIDEST))
    paragraphs = []
    for paragraph in _paragraphs(view, width):
        lines = [_line_text(line, colour) + "\n" for line in paragraph]
        if lines:
            paragraphs.append("".join(lines))
    return "\n".join(paragraphs)


def _line_text(line: Line, colour: bool) -> str:
    if not colour:
        return "".join(printable(text.words) for text in line)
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
        yield _hanging(Text(""), Text(note), width)
    yield ([Text(command)] for command in view.commands)


def _hanging(lead: Text, body: Text, width: int) -> Iterator[Line]:
    """The body, wrapped beside its lead."""
    room = max(width - len(lead.words), NARROWEST_COLUMN)
    for part in textwrap.wrap(body.words, room, break_on_hyphens=False) or [""]:
        yield [lead, replace(body, words=part)]
        lead = Text(" " * len(lead.words))


def _heading(view: View, width: int) -> Iterator[Line]:
    if view.verdict:
        yield [Text(VERDICT_WORDS[view.verdict].upper(), _COLOURS[view.verdict], bold=True)]
    yield from _hanging(Text(""), Text(view.title, bold=True), width)
    if view.summary:
        yield from _hanging(Text(""), Text(view.summary), width)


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
        parts["Why"] = f"{EVIDENCE_WORDS[finding.evidence]}: {finding.source}"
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
    head, rows = table_lines(table, width)
    for line in head:
        yield [Text(line, dim=True)]
    for number, lines in enumerate(rows):
        colour = "red" if number in table.alarming_rows else None
        for line in lines:
            yield [Text(line, colour)]
    if table.caption:
        yield from _hanging(Text(""), Text(table.caption, dim=True), width)
