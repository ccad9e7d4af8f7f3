"""The parts that both workload formats are made of."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.values import as_choice, as_number
from c7xsim.products.workloads.workload import HIGHEST_FPS, LOWEST_FPS
from c7xsim.readers.packages import locate_model

Entry = Mapping[Any, Any]

# As V4L2 and GStreamer name them. Formats that differ only in the order of their bytes cost the same.
_OTHER_FORMAT_NAMES = {
    "jpeg": "mjpeg", "jpg": "mjpeg", "mjpg": "mjpeg", "h.264": "h264", "h.265": "h265", "hevc": "h265",
    "yuyv": "yuv422", "yuy2": "yuv422", "uyvy": "yuv422", "nv21": "nv12", "i420": "nv12", "yuv420": "nv12",
}  # fmt: skip


def as_entry(value: object, place: str, required: tuple[str, ...] = ()) -> Entry:
    """A mapping that gives a value for each of the required keys."""
    if not isinstance(value, Mapping):
        raise InputError(f"{place}: expected `key: value` lines, not {quoted(value)}.")
    missing = [f"`{key}`" for key in required if value.get(key) is None]
    if missing:
        raise InputError(f"{place}: it needs {' and '.join(missing)}.")
    return value


def as_fps(value: object, place: str) -> float:
    """A frame rate: a number, or a fraction such as 30000/1001."""
    frames, slash, seconds = str(value).partition("/")
    if slash:
        value = as_number(frames, place) / as_number(seconds, place, 1)
    return as_number(value, place, LOWEST_FPS, HIGHEST_FPS)


def as_format(value: object, place: str, formats: Sequence[str]) -> str:
    """One of the formats, by any of its names."""
    written = str(value).strip().lower()
    if written == "raw":
        raise InputError(f"{place}: say how many bits a raw pixel has, from raw8 to raw16.")
    usual_name = _OTHER_FORMAT_NAMES.get(written)
    return as_choice(usual_name if usual_name in formats else value, place, formats)


def as_name(value: object, place: str) -> str:
    """A name, which may have been written as a number."""
    if not isinstance(value, str | int | float):
        raise InputError(f"{place}: {quoted(value)} is not a name.")
    return str(value)[:200]


def known_name(value: object, known: Mapping[str, object], what: str, place: str) -> str:
    """The name of something that the file defines elsewhere."""
    name = as_name(value, place)
    if name not in known:
        raise InputError(f"{place}: no {what} is named {quoted(name)}.{did_you_mean(name, known)}")
    return name


def model_path(value: object, workload: Path, place: str) -> str:
    """Where the model is; or as it was written, which may be a zoo name."""
    if not isinstance(value, str | Path):
        raise InputError(f"{place}: expected a zoo name or the path of a model, not {quoted(value)}.")
    return str(locate_model(str(value), workload) or value)
