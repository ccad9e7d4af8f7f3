"""Read a workload in either format, and hold it to the limits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import parse_yaml, read_text
from c7xsim.products.workloads.own_format import read_own_format
from c7xsim.products.workloads.ti_format import is_ti_format, read_ti_format
from c7xsim.products.workloads.workload import Workload
from c7xsim.readers.content import identify
from c7xsim.readers.sniff import refuse_mistaken_file

MOST_STREAMS = 256  # the limit on networks, and also on cameras


def read_workload(source: str | Path | Mapping[str, Any]) -> Workload:
    """Read a YAML file, or a dictionary with its content. A dictionary's paths start from the working folder."""
    if isinstance(source, Mapping):
        return _workload_in(source, Path("workload"))
    if not isinstance(source, str | Path):
        hint = ' A model goes inside one, as in {"networks": [{"model": model, "fps": 30}]}.'
        raise InputError(f"workload: expected the path of a YAML file, or a dictionary.{hint}")
    path = Path(source)
    try:
        refuse_mistaken_file(path)
        return replace(_workload_in(_document_in(path), path), file=str(path))
    except InputError:
        if _is_one_network(path):
            remedy = "Give it to `c7xsim run`, or name it in a workload, as in `networks: [{model: FILE, fps: 30}]`."
            raise InputError(f"{path}: this is one network, not a workload. {remedy}") from None
        raise


def _document_in(path: Path) -> Mapping[str, Any]:
    """Parse the file. A repeated key is an error, except in TI's format, whose application takes the last."""
    text = read_text(path, limits.YAML_FILE_BYTES)
    document = parse_yaml(text, path, last_key_wins=True)
    return document if is_ti_format(document) else parse_yaml(text, path)


def _workload_in(document: Mapping[str, Any], path: Path) -> Workload:
    workload = read_ti_format(document, path) if is_ti_format(document) else read_own_format(document, path)
    _check_limits(workload)
    return workload


def _is_one_network(path: Path) -> bool:
    try:
        identify(path)
    except InputError:
        return False
    return True


def _check_limits(workload: Workload) -> None:
    for what, count in (("networks", len(workload.streams)), ("cameras", len(workload.cameras))):
        if count > MOST_STREAMS:
            raise InputError(f"{workload.origin}: {count} {what} is over the limit of {MOST_STREAMS}.")
    if workload.duration_s * workload.frames_per_s > limits.WORKLOAD_FRAMES:
        raise InputError(
            f"{workload.origin}, duration_s: {workload.duration_s:g} s is over the limit of "
            f"{limits.WORKLOAD_FRAMES:,} frames."
        )
