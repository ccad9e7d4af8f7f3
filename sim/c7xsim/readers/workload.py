"""Workload files: several networks on one chip."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import check_keys, check_schema, is_file, read_yaml
from c7xsim.base.values import as_int, as_number
from c7xsim.readers.key_values import locate
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.targets.options import Options, parse_options

_NETWORK_OPTIONS = ("flow", "size", "bits", "batch", "cores", "high_res", "input_type", "data_convert", "deny")


@dataclass(frozen=True)
class Stream:
    place: str
    name: str
    model: str
    fps: float
    core: int
    priority: int
    queue: int
    options: Options


@dataclass(frozen=True)
class Workload:
    origin: str
    options: Options  # device, release and overrides, for every network
    duration_s: float
    background_ddr_gb_s: float
    streams: tuple[Stream, ...]


def read_workload(path: Path) -> Workload:
    refuse_mistaken_file(path)
    document = read_yaml(path)
    check_schema(document, path)
    check_keys(document, ("schema", "device", "sdk", "set", "duration_s", "background_ddr_gb_s", "networks"), str(path))
    entries = document.get("networks")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path}: `networks` must list at least one, as in `- {{model: resnet18, fps: 30}}`.")
    streams = tuple(_stream(entry, f"{path}, network {number}", path) for number, entry in enumerate(entries, 1))
    names = [stream.name for stream in streams]
    if twice := next((stream for index, stream in enumerate(streams) if stream.name in names[:index]), None):
        raise InputError(f"{twice.place}: another network is named {twice.name}. Give each its own `name`.")
    duration_s = as_number(document.get("duration_s", 2), f"{path}, duration_s", 0.001)
    if duration_s * sum(stream.fps for stream in streams) > limits.WORKLOAD_FRAMES:
        raise InputError(
            f"{path}, duration_s: {duration_s:g} s is over the limit of {limits.WORKLOAD_FRAMES:,} frames."
        )
    device = document.get("device")
    device = str(path.parent / device) if isinstance(device, str) and is_file(path.parent / device) else device
    return Workload(
        origin=str(path),
        options=parse_options(
            {"device": device, "sdk": document.get("sdk"), "overrides": document.get("set")}, f"{path},"
        ),
        duration_s=duration_s,
        background_ddr_gb_s=as_number(document.get("background_ddr_gb_s") or 0, f"{path}, background_ddr_gb_s", 0),
        streams=streams,
    )


def _stream(entry: Any, place: str, path: Path) -> Stream:
    entry = entry if isinstance(entry, dict) else {}
    check_keys(entry, ("name", "model", "fps", "core", "priority", "queue", *_NETWORK_OPTIONS), place)
    if not isinstance(entry.get("model"), str) or "fps" not in entry:
        raise InputError(f"{place}: it needs a `model` and an `fps`.")
    return Stream(
        place=place,
        name=str(entry.get("name", Path(entry["model"]).stem))[:200],
        model=str(locate(entry["model"], path) or entry["model"]),
        fps=as_number(entry["fps"], f"{place}, fps", 0.001, 100_000),
        core=as_int(entry.get("core", 0), f"{place}, core", 0),
        priority=as_int(entry.get("priority", 0), f"{place}, priority"),
        queue=as_int(entry.get("queue", 1), f"{place}, queue", 0),
        options=parse_options({key: entry.get(key) for key in _NETWORK_OPTIONS}, f"{place},"),
    )
