"""What every kind of config is read into, and the `key = value` syntax of TI's import and device configs."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from c7xsim.base.errors import InputError, Place, did_you_mean, quoted
from c7xsim.base.files import is_file
from c7xsim.base.values import Size
from c7xsim.findings.configs import UNKNOWN_KEY
from c7xsim.findings.finding import Finding
from c7xsim.targets.options import Options, Parser, parse_options

_QUOTES = "\"'\u201c\u201d\u2018\u2019"
_INVISIBLE = "\x1a\u200b"  # DOS's end of file, and the zero-width space of web pages
_COMMENT_MARKS = ("#", "//", ";")
_LONGEST_VALUE = 2**16

_ASSIGNMENT = re.compile(r"([A-Za-z_][\w:.-]*+)\s*+[=\uff1d]\s*+(.*)")
_FLAG = re.compile(r"""(?:^|\s)--(\w+)[ =\t]*+("[^"]*+"|(?:(?!\s--\w).)*+)""")
_QUOTED_VALUE = re.compile(rf"[{_QUOTES}]([^\"\u201c\u201d]*)[{_QUOTES}]\s*+;?\s*+(#.*|//.*)?$")
MOST_NOTES = 50  # of one file; each costs a search for the key that was meant


class ConfigEntry(Struct, frozen=True):
    """One key of a config, with its value as written."""

    key: str
    value: str
    place: str  # the file, line and key, for messages


def parse_settings(text: str, origin: object) -> list[ConfigEntry]:
    """Parse `key = value` lines, or the `--key value` pairs of a pasted command line."""
    settings: list[ConfigEntry] = []
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.strip().strip(_INVISIBLE)
        if not line or line.startswith(_COMMENT_MARKS):
            continue
        place = f"{origin}, line {number}"
        pairs = _pairs(line)
        if pairs:
            settings += [ConfigEntry(key, _value(value), f"{place}, {key}") for key, value in pairs]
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


def _continues(last: ConfigEntry, line: str) -> bool:
    """Tell whether the line continues the last value, as when a long list is wrapped."""
    return len(last.value) < _LONGEST_VALUE and (last.value.endswith(",") or line[0].isdigit())


def _value(text: str) -> str:
    """Strip a value of its quotes and any comment. The closing quote may be missing."""
    in_quotes = _QUOTED_VALUE.match(text)
    if in_quotes:
        return in_quotes[1].strip()
    before_comment = text.partition("#")[0]
    return before_comment.strip().rstrip(";").strip(_QUOTES).strip()


class Config(Struct, frozen=True):
    """The options that a config sets, and the files that it names, with their paths as written."""

    options: Options
    model: ConfigEntry | None = None
    heads: ConfigEntry | None = None
    device: ConfigEntry | None = None
    own_options: Options = field(default_factory=Options)  # these act as flags do, over all of TI's keys
    notes: tuple[Finding, ...] = ()
    fed_size: Size | None = None  # what pre-processing hands the model
    feeds_own_types: bool | None = None  # the inputs get the types that the model states, and pictures are not uint8
    model_folder: Path | None = None  # where a compiled package keeps its model and detection file


def parse_own_options(given: Mapping[str, Any], path: Path, place: str) -> Options:
    """Parse the options that TI has no key for, such as the release. A device file may lie beside the config."""
    options = parse_options(given, place)
    if options.device and is_file(path.parent / options.device):
        return dataclasses.replace(options, device=str(path.parent / options.device))
    return options


def lenient(parse: Parser) -> Parser:
    """Return a parser that gives None for a bad value, so that a key with no effect on time never stops a run."""

    def parse_or_none(value: Any, place: Place) -> Any:
        try:
            return parse(value, place)
        except InputError:
            return None

    return parse_or_none


def unknown_key(key: str, place: str, known: Iterable[str]) -> Finding:
    """Return a note that the key is ignored, with the key that may have been meant."""
    fix = did_you_mean(key, known).strip() or "If it changes the compiled network, the result does not show that."
    return UNKNOWN_KEY.raised(place=place, fix=fix)
