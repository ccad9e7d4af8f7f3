"""Write a view as GitHub's Markdown, for a pull request."""

import re
from collections.abc import Sequence

from c7xsim.base.units import listed, printable
from c7xsim.findings.finding import Finding
from c7xsim.report.content import VERDICT_WORDS, Table, View, grade_of

# An underscore inside a word is no emphasis. The second half keeps addresses from becoming links.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_MENTION = re.compile(r"([@#])(?=\w)")


def markdown(view: View) -> str:
    """Write the view as Markdown. Users' names stay text: they can add no link, picture, mention or table cell."""
    heading = _text(view.title)
    if view.verdict:
        heading = f"{VERDICT_WORDS[view.verdict]}: {heading}"
    blocks = [f"### {heading}"]
    if view.summary:
        blocks.append(f"**{_text(view.summary)}**")
    tiles = []
    for tile in view.tiles:
        note = f" ({_text(tile.note)})" if tile.note else ""
        tiles.append(f"- {_text(tile.label)}: **{_text(tile.value)}**{note}")
    blocks.append("\n".join(tiles))
    blocks += [_finding(finding) for finding in view.findings]
    blocks += [_table(table.shortened()) for table in view.tables]
    blocks += [_text(note) for note in view.notes]
    blocks.append("<sub>Simulated by c7xsim, not measured.</sub>")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(words: str) -> str:
    # GitHub finds mentions and issue numbers even after a backslash, but not across a word joiner.
    words = _MENTION.sub("\\1\u2060", printable(words))
    return _MARKUP.sub(r"\\\g<0>", words)


def _finding(finding: Finding) -> str:
    where = f" At {listed(finding.nodes)}." if finding.nodes else ""
    words = f"({finding.id}): {finding.message}{where} {finding.fix}"
    return f"> **{grade_of(finding).capitalize()}** {_text(words.strip())}"


def _table(table: Table) -> str:
    lines = [f"#### {_text(table.title)}", ""]
    lines.append(_row([heading.lstrip(">~") for heading in table.headings]))
    lines.append("|" + "|".join("--:" if heading.startswith(">") else "---" for heading in table.headings) + "|")
    lines += [_row(row) for row in table.rows]
    if table.caption:
        lines += ["", _text(table.caption)]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_text, cells)) + " |"
