"""A view as text. It reads the same piped, and without colour."""

import io
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from c7xsim.base.units import listed, printable
from c7xsim.findings.finding import Finding
from c7xsim.report.content import EVIDENCE_WORDS, VERDICT_WORDS, Table, View
from c7xsim.report.views import view_of
from c7xsim.results.answer import Answer

Line = Sequence[tuple[str, str]]  # text and style
_COLOURS = {
    "runs": "green",
    "runs_partly_on_arm": "yellow",
    "at_risk": "yellow",
    "fails": "red",
    "error": "red",
    "warning": "yellow",
    "note": "cyan",
}
_GAUGE_CELLS = 20
_NARROWEST_COLUMN = 8


def show(view: View, console: Console) -> None:
    """Lines are laid out here: Rich's tables would take longer than the simulation does."""
    segments = []
    for line in _lines(view, max(40, min(console.width, 140))):
        segments += [Segment(printable(text), Style.parse(style) if style else None) for text, style in line]
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False, end="")


def as_text(answer: Answer) -> str:
    buffer = io.StringIO()
    show(view_of(answer), Console(file=buffer, width=80, color_system=None, force_jupyter=False))
    return buffer.getvalue()


def _lines(view: View, width: int) -> Iterator[Line]:
    if view.verdict:
        yield [(VERDICT_WORDS[view.verdict].upper(), f"bold {_COLOURS[view.verdict]}")]
    yield from _hanging("", view.title, width, text_style="bold")
    if view.tiles:
        yield []
        label_width, value_width = (max(len(tile[part]) for tile in view.tiles) + 2 for part in (0, 1))
        for tile in view.tiles:
            yield from _hanging(f"{tile.label:{label_width}}{tile.value:{value_width}}", tile.note, width, "bold")
    for finding in view.findings:
        yield []
        yield from _finding(finding, width)
    if view.gauges:
        yield []
        label_width = max(len(gauge.label) for gauge in view.gauges) + 2
        for gauge in view.gauges:
            bar = "#" * round(min(1, gauge.share) * _GAUGE_CELLS)
            yield [
                (f"{gauge.label:{label_width}}", ""),
                (f"[{bar:.<{_GAUGE_CELLS}}]", "red" if gauge.alarming else "cyan"),
                (f" {gauge.text}", ""),
            ]
    for table in view.tables:
        yield []
        yield from _table(table, width)
    for note in view.notes:
        yield []
        yield from _hanging("", note, width)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(width, _NARROWEST_COLUMN), break_on_hyphens=False) or [""]


def _hanging(lead: str, text: str, width: int, lead_style: str = "", text_style: str = "") -> Iterator[Line]:
    for index, part in enumerate(_wrapped(text, width - len(lead))):
        yield [(" " * len(lead), "") if index else (lead, lead_style), (part, text_style)]


def _finding(finding: Finding, width: int) -> Iterator[Line]:
    grade = "risk" if finding.risk else finding.severity
    yield [(grade.upper(), f"bold {_COLOURS[finding.severity]}"), (f" {finding.id}", "bold")]
    why = (
        f"{EVIDENCE_WORDS[finding.evidence]}: {finding.source}" if finding.source and finding.severity != "note" else ""
    )
    for label, text in (
        ("What", finding.message),
        ("Where", listed(finding.nodes)),
        ("Why", why),
        ("Fix", finding.fix),
    ):
        if text:
            yield from _hanging(f"  {label:7}", text, width, "dim")


def _table(table: Table, width: int) -> Iterator[Line]:
    headings = [heading.lstrip(">~") for heading in table.headings]
    widths = [max(map(cell_len, column)) for column in zip(headings, *table.rows, strict=True)]
    gap = (
        2
        if (table.wraps and sum(widths) + 2 * len(widths) < 1.5 * width) or sum(widths) + 2 * len(widths) <= width
        else 1
    )
    flexible = [index for index, heading in enumerate(table.headings) if heading.startswith("~")]
    while flexible and (excess := sum(widths) + gap * (len(widths) - 1) - width) > 0:
        widest = max(flexible, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_COLUMN:
            break
        widths[widest] = max(_NARROWEST_COLUMN, widths[widest] - max(1, excess // len(flexible)))
    if table.title:
        yield [(table.title, "bold")]
    for number, row in enumerate((headings, ["-" * size for size in widths], *table.rows)):
        cells = [_fitted(cell, size, table.wraps) for cell, size in zip(row, widths, strict=True)]
        for depth in range(max(map(len, cells))):
            parts = (cell[depth] if depth < len(cell) else "" for cell in cells)
            padded = (
                _padded(part, size, heading) for part, size, heading in zip(parts, widths, table.headings, strict=True)
            )
            yield [((" " * gap).join(padded).rstrip(), "dim" if number < 2 else "")]
    if table.caption:
        yield from _hanging("", table.caption, width, text_style="dim")


def _fitted(cell: str, size: int, wraps: bool) -> list[str]:
    if cell_len(cell) <= size:
        return [cell]
    return _wrapped(cell, size) if wraps else [".." + cell[2 - size :]]


def _padded(text: str, size: int, heading: str) -> str:
    space = " " * (size - cell_len(text))
    return space + text if heading.startswith(">") else text + space
