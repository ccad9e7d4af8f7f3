"""Reading users' files, with errors that say what to do."""

import re
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import webencodings
import yaml
from msgspec import Struct, field

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.units import bytes_text

_MOST_YAML_VALUES = limits.YAML_FILE_BYTES  # more than a file can hold without aliases
_SETTLING_NS = 2 * 10**9  # the coarsest clock of a common file system


def is_file(path: Path) -> bool:
    """Unlike Path.is_file, this takes any name that a user's file may hold."""
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def is_folder(path: Path) -> bool:
    """Unlike Path.is_dir, this takes any name that a user's file may hold."""
    try:
        return path.is_dir()
    except (OSError, ValueError):
        return False


def settled_stamp(path: Path) -> tuple[int, ...] | None:
    """Return a stamp that changes whenever the file, or the list of files beside it, does.

    It is None if the last change is too recent to rely on: a file system's clock may give two writes the same time.
    """
    try:
        file = path.stat()
        folder = path.parent.stat()
    except OSError:
        return None
    changed_ns = max(file.st_mtime_ns, file.st_ctime_ns, folder.st_mtime_ns)
    if time.time_ns() - changed_ns < _SETTLING_NS:
        return None
    return file.st_dev, file.st_ino, file.st_size, changed_ns


def read_bytes(path: Path, limit_bytes: int, first_bytes: int = -1) -> bytes:
    """Read an ordinary file, or only its first bytes. One that is empty or over the limit is refused."""
    try:
        _check_ordinary_file(path)
        size_bytes = path.stat().st_size
        if size_bytes > limit_bytes:
            raise InputError(f"{path}: {bytes_text(size_bytes)} is over the limit of {bytes_text(limit_bytes)}.")
        with path.open("rb") as file:
            data = file.read(first_bytes)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if not data:
        raise InputError(f"{path}: the file is empty. Save or download it again.")
    return data


def _check_ordinary_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file in it.")
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    if not path.is_file():
        raise InputError(f"{path}: is not an ordinary file.")


def text_of(data: bytes) -> str:
    """Decode UTF-8, or UTF-16 with a byte-order mark, and make line ends newlines. A stray byte becomes U+FFFD."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def bytes_of(content: str | bytes) -> bytes:
    """Return a file's content as it is written, which for text is UTF-8."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def read_text(path: Path, limit_bytes: int = limits.TEXT_FILE_BYTES) -> str:
    """Read the text of a file."""
    return text_of(read_bytes(path, limit_bytes))


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """This safe loader loses nothing of what was typed."""


def _number_or_text(loader: _Loader, node: yaml.ScalarNode) -> object:
    """A number that would not print as it was typed stays text: 10_01_00_04 and 9.10 are releases, 0511 a name."""
    number = yaml.SafeLoader.yaml_constructors[node.tag](loader, node)
    is_hexadecimal = node.value.startswith("0x")
    return number if str(number) == node.value or is_hexadecimal else node.value


def _without_python_type(loader: _Loader, _: str, node: yaml.Node) -> object:
    """Files that Python dumped have tags such as !!python/tuple. Their content is read, and nothing is run."""
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    return node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _number_or_text)
_Loader.add_constructor("tag:yaml.org,2002:float", _number_or_text)
_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _without_python_type)


def parse_yaml(text: str, path: Path, last_key_wins: bool = False) -> dict[str, Any]:
    """Parse a YAML document, which must be a mapping. A repeated key is an error, unless `last_key_wins`."""
    typed = text
    text = _as_meant(text)
    try:
        _check_yaml_structure(text, path, last_key_wins)
        document = yaml.load(text, _Loader)
        _check_expanded_size(document, path)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        _blame_a_tab(typed, error, path)
        raise InputError(f"{_place(path, error.problem_mark)}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # a value that its !!tag cannot take
        raise InputError(f"{path}: not valid YAML: {error}.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected YAML with `key: value` lines.")
    return {str(key): value for key, value in document.items()}


def _as_meant(text: str) -> str:
    """Undo what typing and pasting do to YAML: no-break spaces, a Markdown fence, and a tab for a level of indent."""
    text = text.replace("\u00a0", " ")
    text = re.sub(r"(?m)^```\w*$", "", text)
    level = min(map(len, re.findall(r"(?m)^( ++)[^\s#]", text)), default=4)
    return re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(min(level, 8)), text)


def _blame_a_tab(typed: str, error: yaml.MarkedYAMLError, path: Path) -> None:
    """A tab whose width was guessed wrongly breaks its own line, or the next that holds anything."""
    if error.problem_mark is None:
        return
    lines = list(enumerate(typed.split("\n"), 1))[: error.problem_mark.line + 1]
    filled = [(number, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#")]
    for number, line in filled[-2:]:
        if re.match(r"[ -]*\t", line):
            raise InputError(f"{path}, line {number}: not valid YAML: it is indented with a tab. Use spaces.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file, which must hold a mapping."""
    return parse_yaml(read_text(path, limits.YAML_FILE_BYTES), path)


def _place(path: Path, mark: Any) -> str:
    return f"{path}, line {mark.line + 1}" if mark else str(path)


class _OpenCollection(Struct):
    is_mapping: bool
    items: int = 0  # a mapping's keys and values both count
    keys: set[str] = field(default_factory=set)

    def add(self, event: yaml.NodeEvent, path: Path) -> None:
        is_key = self.is_mapping and self.items % 2 == 0
        self.items += 1
        if is_key and isinstance(event, yaml.ScalarEvent) and event.value != "<<":
            if event.value in self.keys:
                place = _place(path, event.start_mark)
                raise InputError(f"{place}: the key {quoted(event.value)} is given twice. Keep one.")
            self.keys.add(event.value)


def _check_yaml_structure(text: str, path: Path, last_key_wins: bool) -> None:
    """The loader recurses on nesting, and would let a repeated key silently replace the first."""
    open_collections: list[_OpenCollection] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.NodeEvent) and open_collections and not last_key_wins:
            open_collections[-1].add(event, path)
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append(_OpenCollection(is_mapping=isinstance(event, yaml.MappingStartEvent)))
        elif isinstance(event, yaml.CollectionEndEvent):
            open_collections.pop()
        if len(open_collections) > limits.NESTING:
            raise InputError(f"{_place(path, event.start_mark)}: nested deeper than the limit of {limits.NESTING}.")


def _check_expanded_size(document: object, path: Path) -> None:
    """With aliases, a few lines can stand for more values than memory holds."""
    pending = [document]
    values = 0
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            pending += value
            values += len(value)
        if values > _MOST_YAML_VALUES:
            raise InputError(f"{path}: its aliases expand to more than the limit of {_MOST_YAML_VALUES:,} values.")


def check_keys(document: Mapping[Any, Any], known: Collection[str], place: str) -> None:
    """Refuse a key that is not known, and suggest the one that was meant."""
    for key in document:
        if key not in known:
            hint = did_you_mean(str(key), known) or f" The keys are {', '.join(known)}."
            raise InputError(f"{place}: unknown key {quoted(key)}.{hint}")


def check_schema(document: Mapping[str, Any], path: Path) -> None:
    """Device files and workloads are at version 1, which is also what a file without one means."""
    if str(document.get("schema", 1)) != "1":
        raise InputError(f"{path}: schema {quoted(document['schema'])} is not 1. It may need a newer c7xsim.")
