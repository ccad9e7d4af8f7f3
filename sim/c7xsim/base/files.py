"""Reading users' files, with errors that say what to do."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.units import bytes_text

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def is_file(path: Path) -> bool:
    """Unlike Path.is_file, this takes any name that a user's file may hold."""
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def read_bytes(path: Path, limit_bytes: int, first_bytes: int = -1) -> bytes:
    try:
        if not path.is_file():
            cause = "is a folder; name a file in it" if path.is_dir() else "no such file"
            raise InputError(f"{path}: {'is not an ordinary file' if path.is_char_device() else cause}.")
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


def read_text(path: Path, limit_bytes: int = limits.TEXT_FILE_BYTES) -> str:
    """The text of a file in any common encoding, with its line ends as newlines."""
    from charset_normalizer import from_bytes

    match = from_bytes(read_bytes(path, limit_bytes), cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None:
        raise InputError(f"{path}: this is not text in a known encoding. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """A YAML document that is a mapping. Tabs in indents, and no-break spaces, count as spaces."""
    text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(4), text.replace("\u00a0", " "))
    try:
        _check_yaml_structure(text, path)
        document = yaml.load(text, _LOADER)
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        raise InputError(f"{place}: not valid YAML: {getattr(error, 'problem', None) or error}.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected YAML with `key: value` lines.")
    return {str(key): value for key, value in document.items()}


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path, limits.YAML_FILE_BYTES), path)


def _check_yaml_structure(text: str, path: Path) -> None:
    """The loader recurses on nesting, and would let a repeated key silently replace the first."""
    open_collections: list[list[str | None] | None] = []  # for a mapping, its keys and values so far
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            open_collections.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        place = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        if open_collections and (items := open_collections[-1]) is not None:
            key = event.value if isinstance(event, yaml.ScalarEvent) and len(items) % 2 == 0 else None
            if key is not None and key != "<<" and key in items[-2000:]:
                raise InputError(f"{place}: the key {quoted(key)} is given twice. Keep one.")
            items.append(key)
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append([] if isinstance(event, yaml.MappingStartEvent) else None)
            if len(open_collections) > limits.NESTING:
                raise InputError(f"{place}: nested deeper than the limit of {limits.NESTING}.")


def check_keys(document: Mapping[Any, Any], known: tuple[str, ...], place: str) -> None:
    for key in document:
        if key not in known:
            hint = did_you_mean(str(key), known) or f" The keys are {', '.join(known)}."
            raise InputError(f"{place}: unknown key {quoted(key)}.{hint}")


def check_schema(document: Mapping[str, Any], path: Path) -> None:
    """Device files and workloads are at version 1, which is also what a file without one means."""
    if str(document.get("schema", 1)) != "1":
        raise InputError(f"{path}: schema {quoted(document['schema'])} is not 1. It may need a newer c7xsim.")
