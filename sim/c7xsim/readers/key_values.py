"""The `key = value` syntax of TI's import and device configs."""

import re

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError, quoted

_QUOTES = "\"'\u201c\u201d\u2018\u2019"
_INVISIBLE = "\x1a\u200b"  # DOS's end of file, and the zero-width space of web pages
_COMMENT_MARKS = ("#", "//", ";")
_LONGEST_VALUE = 2**16

_ASSIGNMENT = re.compile(r"([A-Za-z_][\w:.-]*+)\s*+[=\uff1d]\s*+(.*)")
_FLAG = re.compile(r"""(?:^|\s)--(\w+)[ =\t]*+("[^"]*+"|(?:(?!\s--\w).)*+)""")
_QUOTED_VALUE = re.compile(rf"[{_QUOTES}]([^\"\u201c\u201d]*)[{_QUOTES}]\s*+;?\s*+(#.*|//.*)?$")


class Setting(Struct, frozen=True):
    """One key of a config, as it is written."""

    key: str
    value: str
    place: str  # the file, line and key, for messages


def parse_settings(text: str, origin: object) -> list[Setting]:
    """Also takes the `--key value` form of a pasted command line."""
    settings: list[Setting] = []
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.strip().strip(_INVISIBLE)
        if not line or line.startswith(_COMMENT_MARKS):
            continue
        place = f"{origin}, line {number}"
        pairs = _pairs(line)
        if pairs:
            settings += [Setting(key, _value(value), f"{place}, {key}") for key, value in pairs]
        elif settings and _continues(settings[-1], line):
            more = _value(line).rstrip(_QUOTES)
            settings[-1] = replace(settings[-1], value=f"{settings[-1].value} {more}")
        elif not line.endswith("\\"):  # the program's name, on a pasted command line
            raise InputError(f"{place}: expected `key = value`, not {quoted(line)}. Start a comment with #.")
    return settings


def _pairs(line: str) -> list[tuple[str, str]]:
    assignment = _ASSIGNMENT.fullmatch(line)
    if assignment:
        return [(assignment[1], assignment[2])]
    return _FLAG.findall(line.removesuffix("\\"))


def _continues(last: Setting, line: str) -> bool:
    """Long lists of names or numbers are wrapped over several lines."""
    return len(last.value) < _LONGEST_VALUE and (last.value.endswith(",") or line[0].isdigit())


def _value(text: str) -> str:
    """Without its quotes or a comment. A closing quote may be missing."""
    in_quotes = _QUOTED_VALUE.match(text)
    if in_quotes:
        return in_quotes[1].strip()
    before_comment = text.partition("#")[0]
    return before_comment.strip().rstrip(";").strip(_QUOTES).strip()
