"""The `key = value` syntax of TI's import and device configs, and the paths inside them."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from c7xsim.base.errors import InputError, quoted
from c7xsim.base.files import is_file

_QUOTES = "\"'\u201c\u201d\u2018\u2019"
_ASSIGNMENT = re.compile(r"([A-Za-z_][\w:.-]*+)\s*+[=\uff1d]\s*+(.*)")
_FLAG = re.compile(r"""(?:^|\s)--(\w+)[ =\t]*+("[^"]*+"|(?:(?!\s--\w).)*+)""")


class Entry(NamedTuple):
    key: str
    value: str
    place: str


def parse_entries(text: str, origin: object) -> list[Entry]:
    """Also takes the `--key value` form of a pasted command line. A line of values continues the last key."""
    entries: list[Entry] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line, place = raw.strip().strip("\x1a\u200b"), f"{origin}, line {number}"
        if not line or line.startswith(("#", "//", ";")):
            continue
        if match := _ASSIGNMENT.fullmatch(line):
            entries.append(Entry(match[1], _value(match[2]), f"{place}, {match[1]}"))
        elif flags := _FLAG.findall(line.removesuffix("\\")):
            entries += [Entry(key, _value(value), f"{place}, {key}") for key, value in flags]
        elif entries and len(entries[-1].value) < 2**16 and (entries[-1].value.endswith(",") or line[0].isdigit()):
            entries[-1] = entries[-1]._replace(value=f"{entries[-1].value} {_value(line).rstrip(_QUOTES)}")
        elif not line.endswith("\\"):
            raise InputError(f"{place}: expected `key = value`, not {quoted(line)}. Start a comment with #.")
    return entries


def _value(text: str) -> str:
    """Without its quotes or a comment. A closing quote may be missing."""
    quoted_part = re.match(rf"[{_QUOTES}]([^\"\u201c\u201d]*)[{_QUOTES}]\s*+;?\s*+(#.*|//.*)?$", text)
    if quoted_part:
        return quoted_part[1].strip()
    return text.partition("#")[0].strip().rstrip(";").strip(_QUOTES).strip()


def locate(written: str, config: Path) -> Path | None:
    """Find a file that a config names. Configs are written relative to a tool's folder in an SDK tree."""
    return next((path for path in _candidates(written, config) if is_file(path)), None)


def _candidates(written: str, config: Path) -> Iterator[Path]:
    path = PurePosixPath(written.replace("\\", "/"))
    yield config.parent / path
    yield Path(path)
    inner = re.sub(r"^(\.\.?/)+", "", str(path))
    yield from (folder / inner for folder in config.resolve().parents)
    yield config.parent / path.name
