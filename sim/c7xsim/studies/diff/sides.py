"""Turn each side of a diff into a result: read back the JSON that `run` saved, or simulate a model."""

import re
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file, read_bytes, read_text, text_of
from c7xsim.base.units import MIB
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.readers.paths import is_package
from c7xsim.readers.sniff import START_BYTES
from c7xsim.request import Request
from c7xsim.results.answer import SCHEMA
from c7xsim.results.simulation import Result
from c7xsim.targets.files import built_in_names
from c7xsim.targets.options import Options, parse_options

Side = Request | Result
_LIMIT_BYTES = 256 * MIB  # room for the most layers that a model may have
_RESULT_KEY = re.compile(r'"(schema|verdict)"\s*:')


def result_of(side: Side, other: Side) -> Result:
    """Simulate a side, unless it is a result already.

    A model that names no device takes the other side's device and release, or a gate would compare two chips.
    """
    if isinstance(side, Result):
        return side
    if not side.options.device:
        target = _target_of(other)
        side = side.changed(Options(device=target.device, sdk=side.options.sdk or target.sdk))
    return simulate_with_remedies(side)


def _target_of(side: Side) -> Options:
    if isinstance(side, Request):
        return side.options
    # Of a device file, a result keeps only the name.
    device = side.device if side.device in built_in_names() else None
    return parse_options({"device": device, "sdk": side.sdk})


def saved_result_at(given: object) -> Path | None:
    """Return the file if `given` is a saved result or the folder that holds one, or None if it may be a model."""
    if not isinstance(given, str | Path):
        return None
    path = Path(given)
    if is_file(path / "result.json") and not is_package(path):
        path = path / "result.json"
    if not is_file(path):
        return None
    start = text_of(read_bytes(path, limits.MODEL_FILE_BYTES, START_BYTES))
    if start.lstrip().startswith("{") and _RESULT_KEY.search(read_text(path, _LIMIT_BYTES)):
        return path
    return None


def read_result(path: Path) -> Result:
    """Read a saved result. Keys that a later c7xsim added are ignored, and missing new ones take their defaults."""
    document = _read_document(path)
    types = get_type_hints(Result)
    values = {}
    for field in fields(Result):
        if field.name in document and field.name != "detail":
            values[field.name] = _converted(document[field.name], types[field.name], field.name, path)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"{path}: the key {field.name!r} is missing. Save the result again.")
    result = Result(**values)
    times_ms = [layer.time_ms for layer in result.layers or ()]
    if result.latency_ms and min([result.latency_ms.invoke, *times_ms]) < 0:
        raise InputError(f"{path}: a time is negative. Save the result again.")
    return result


def _read_document(path: Path) -> dict[str, Any]:
    try:
        document = msgspec.json.decode(read_text(path, _LIMIT_BYTES), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. Save the result again.") from None
    if document.get("schema", SCHEMA) != SCHEMA:
        raise InputError(f"{path}: this c7xsim reads results of schema {SCHEMA} only. It may need a newer c7xsim.")
    if "verdict" not in document or "layers" not in document:
        raise InputError(
            f"{path}: this is not the result of one simulation. Save one with `c7xsim run MODEL {Option('json')}`."
        )
    return document


def _converted(value: object, wanted: Any, key: str, path: Path) -> Any:
    try:
        return msgspec.convert(value, wanted)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise InputError(f"{path}, at {key}{place.rstrip('`')}: {cause}.") from None
