"""c7xsim's own workload format. docs/reference/workloads.md describes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError, errors_placed_at, quoted
from c7xsim.base.files import check_keys, check_schema, is_file
from c7xsim.base.values import as_flag, as_int, as_names, as_number, as_size
from c7xsim.products.workloads.workload import (
    CODED_FORMATS,
    COMPILE_KEYS,
    DEFAULT_DISPLAY_FPS,
    DEFAULT_DURATION_S,
    FORMATS,
    LARGEST_CROWD,
    Camera,
    Entry,
    Output,
    OutputWindow,
    Stream,
    Variant,
    Workload,
    as_entry,
    as_format,
    as_fps,
    as_name,
    known_name,
    model_path,
)
from c7xsim.readers.content import identify
from c7xsim.targets.options import Options, parse_options

_KEYS = ("schema", "device", "sdk", "set", "duration_s", "background_ddr_gb_s", "cameras", "display", "networks")
_CAMERA_KEYS = ("name", "size", "fps", "format", "record", "show")
_DISPLAY_KEYS = ("size", "fps", "record")
_VARIANT_KEYS = ("model", *COMPILE_KEYS)
_STAGE_KEYS = ("after", "per_frame", "arm_ms", "deadline_ms")
_NETWORK_KEYS = ("name", "fps", "camera", "core", "priority", "queue", "alternatives", *_STAGE_KEYS, *_VARIANT_KEYS)
_MOST_ALTERNATIVES = 32
_LONGEST_MS = 1e6
_SAME_RATE = 1.0001  # 29.97 and 30000/1001 are one rate


def read_own_format(document: Entry, path: Path) -> Workload:
    """Read a workload in c7xsim's format. Paths in it start from the folder of `path`."""
    check_schema(document, path)
    document = _checked_entry(document, _KEYS, str(path))

    cameras: dict[str, Camera] = {}
    windows = []
    for number, value in enumerate(_listed(document, "cameras", path), 1):
        place = f"{path}, camera {number}"
        entry = _checked_entry(value, _CAMERA_KEYS, place, required=("size", "fps"))
        camera = _camera(entry, f"camera{number}", place)
        _refuse_repeat(camera.name, cameras, "camera", place)
        cameras[camera.name] = camera
        if as_flag(entry.get("show", True), f"{place}, show"):
            windows.append(OutputWindow(camera.name))

    streams: dict[str, Stream] = {}
    for number, value in enumerate(_listed(document, "networks", path), 1):
        place = f"{path}, network {number}"
        stream = _stream(_checked_entry(value, _NETWORK_KEYS, place), cameras, path, place)
        _refuse_repeat(stream.name, streams, "network", place)
        streams[stream.name] = stream
    for stream in streams.values():
        if stream.after is not None:
            known_name(stream.after, streams, "network", f"{stream.place}, after")
    if not streams and not cameras:
        raise InputError(f"{path}: `networks` must list at least one, as in `- {{model: resnet18, fps: 30}}`.")

    outputs = []
    if "display" in document:
        outputs.append(_display(document["display"], windows, f"{path}, display"))
    return Workload(
        origin=str(path),
        options=_common_options(document, path),
        streams=tuple(streams.values()),
        cameras=tuple(cameras.values()),
        outputs=tuple(outputs),
        duration_s=as_number(document.get("duration_s", DEFAULT_DURATION_S), f"{path}, duration_s", 0.001),
        background_ddr_gb_s=as_number(document.get("background_ddr_gb_s") or 0, f"{path}, background_ddr_gb_s", 0),
        notes=tuple(_upright_notes(cameras.values())),
    ).with_crowds({})


def _checked_entry(value: object, keys: Sequence[str], place: str, required: tuple[str, ...] = ()) -> Entry:
    """Check an entry's keys, and drop those that were left empty so that they take their defaults."""
    check_keys(as_entry(value, place), keys, place)  # A missing key is often a misspelt one, so check this first.
    entry = as_entry(value, place, required)
    return {key: given for key, given in entry.items() if given is not None}


def _listed(document: Entry, key: str, place: Path | str) -> Sequence[object]:
    entries = document.get(key) or []
    if not isinstance(entries, list | tuple):
        raise InputError(f"{place}: `{key}` must be a list, with `- ` before each entry, not {quoted(entries)}.")
    return entries


def _refuse_repeat(name: str, earlier: Mapping[str, object], what: str, place: str) -> None:
    if name in earlier:
        raise InputError(f"{place}: another {what} is named {name}. Give each its own `name`.")


def _common_options(document: Entry, path: Path) -> Options:
    device = document.get("device")
    if isinstance(device, str) and is_file(path.parent / device):
        device = path.parent / device
    return parse_options({"device": device, "sdk": document.get("sdk"), "overrides": document.get("set")}, f"{path},")


def _camera(entry: Entry, default_name: str, place: str) -> Camera:
    if entry.get("format") is None:
        raise InputError(f"{place}: it needs a `format`, which is one of {', '.join(FORMATS)}.")
    return Camera(
        name=as_name(entry.get("name", default_name), f"{place}, name"),
        size=as_size(entry["size"], f"{place}, size"),
        fps=as_fps(entry["fps"], f"{place}, fps"),
        format=as_format(entry["format"], f"{place}, format", FORMATS),
        record=_record(entry, place),
    )


def _upright_notes(cameras: Iterable[Camera]) -> Iterator[str]:
    """Warn of each camera that is taller than it is wide, since data sheets usually give the width first."""
    for camera in cameras:
        height, width = camera.size
        if height > width:
            yield f"Camera {camera.name} is {height} high and {width} wide: sizes are height x width."


def _display(value: object, windows: Sequence[OutputWindow], place: str) -> Output:
    entry = _checked_entry(value, _DISPLAY_KEYS, place, required=("size",))
    return Output(
        size=as_size(entry["size"], f"{place}, size"),
        windows=tuple(windows),
        refresh_fps=as_fps(entry.get("fps", DEFAULT_DISPLAY_FPS), f"{place}, fps"),
        record=_record(entry, place),
    )


def _record(entry: Entry, place: str) -> str | None:
    return as_format(entry["record"], f"{place}, record", CODED_FORMATS) if entry.get("record") else None


def _stream(entry: Entry, cameras: Mapping[str, Camera], path: Path, place: str) -> Stream:
    _check_source(entry, place)
    fed_by = _cameras_of(entry, cameras, f"{place}, camera")
    default_name = Path(entry["model"]).stem if isinstance(entry["model"], str | Path) else "model"
    if len(fed_by) == 1 and len(cameras) > 1:  # Several cameras often run the same model.
        default_name = f"{fed_by[0].name}/{default_name}"
    deadline_ms = None
    if "deadline_ms" in entry:
        deadline_ms = as_number(entry["deadline_ms"], f"{place}, deadline_ms", 0.001, _LONGEST_MS)
    return Stream(
        place=place,
        name=as_name(entry.get("name", default_name), f"{place}, name"),
        variants=_variants(entry, len(fed_by), path, place),
        fps=0 if "after" in entry else _stream_fps(entry, fed_by, f"{place}, fps"),
        core=_core(entry.get("core", 0), f"{place}, core"),
        cameras=tuple(camera.name for camera in fed_by),
        priority=as_int(entry.get("priority", 0), f"{place}, priority"),
        queue=as_int(entry.get("queue", 1), f"{place}, queue", 0),
        after=as_name(entry["after"], f"{place}, after") if "after" in entry else None,
        per_frame=_per_frame(entry.get("per_frame", 1), f"{place}, per_frame"),
        arm_ms=as_number(entry.get("arm_ms", 0), f"{place}, arm_ms", 0, _LONGEST_MS),
        deadline_ms=deadline_ms,
    )


def _check_source(entry: Entry, place: str) -> None:
    """Check that a network has a model, and that its frames come from one kind of source."""
    has_own_frames = "fps" in entry or bool(entry.get("camera") or entry.get("camera") == 0)
    if "model" not in entry or not (has_own_frames or "after" in entry):
        raise InputError(f"{place}: it needs a `model` and an `fps`, a `camera`, or a network to come `after`.")
    if "after" in entry and has_own_frames:
        raise InputError(f"{place}: with `after`, its frames come from that network. Leave out `camera` and `fps`.")
    if "per_frame" in entry and "after" not in entry:
        raise InputError(f"{place}: `per_frame` counts calls on another network's result. Name that one in `after`.")


def _cameras_of(entry: Entry, cameras: Mapping[str, Camera], place: str) -> list[Camera]:
    written = entry.get("camera", [])
    if isinstance(written, str) and written not in cameras:
        written = as_names(written)
    chosen: dict[str, Camera] = {}
    for value in written if isinstance(written, list | tuple) else [written]:
        name = known_name(value, cameras, "camera", place)
        if name in chosen:
            raise InputError(f"{place}: {name} is listed twice.")
        chosen[name] = cameras[name]
    return list(chosen.values())


def _variants(entry: Entry, camera_count: int, path: Path, place: str) -> tuple[Variant, ...]:
    """Read the network as written, and its alternatives, which keep whatever they do not restate."""
    alternatives = _listed(entry, "alternatives", place)
    if len(alternatives) > _MOST_ALTERNATIVES:
        raise InputError(f"{place}: {len(alternatives)} alternatives is over the limit of {_MOST_ALTERNATIVES}.")
    variants = [_variant(entry, camera_count, path, place)]
    for number, value in enumerate(alternatives, 1):
        own_place = f"{place}, alternative {number}"
        changes = _checked_entry(value, _VARIANT_KEYS, own_place)
        variants.append(_variant({**entry, **changes}, camera_count, path, own_place))
    return tuple(variants)


def _variant(entry: Entry, camera_count: int, path: Path, place: str) -> Variant:
    given = {key: entry.get(key) for key in COMPILE_KEYS}
    if camera_count > 1:
        given["batch"] = as_int(entry.get("batch", camera_count), f"{place}, batch", 1)
    return Variant(_model(entry["model"], path, f"{place}, model"), parse_options(given, f"{place},"))


def _model(value: Any, path: Path, place: str) -> str | bytes:
    if not isinstance(value, bytes | bytearray | memoryview) and not hasattr(value, "SerializeToString"):
        return model_path(value, path, place)
    with errors_placed_at(place):
        content = identify(value)
    return content.data or content.text.encode()


def _stream_fps(entry: Entry, cameras: Sequence[Camera], place: str) -> float:
    if not cameras:
        return as_fps(entry.get("fps"), place)
    slowest = min(cameras, key=lambda camera: camera.fps)
    fps = as_fps(entry.get("fps", slowest.fps), place)
    if fps > slowest.fps * _SAME_RATE:
        raise InputError(f"{place}: {fps:g} is more than the {slowest.fps:g} of its camera, {slowest.name}.")
    return min(fps, slowest.fps)


def _per_frame(value: object, place: str) -> tuple[int, int]:
    ends = value if isinstance(value, list | tuple) else [value]
    advice = "Write a number, or the least and the most, as in [0, 20]."
    if len(ends) not in (1, 2):
        raise InputError(f"{place}: it has {len(ends)} values. {advice}")
    try:
        least = as_int(ends[0], place, 0, LARGEST_CROWD)
        return least, as_int(ends[-1], place, max(1, least), LARGEST_CROWD)
    except InputError as error:
        raise InputError(f"{error} {advice}") from None


def _core(value: object, place: str) -> int | None:
    if str(value).strip().lower() == "auto":
        return None
    try:
        return as_int(value, place, 0)
    except InputError as error:
        raise InputError(f"{error} Write a core's number, from 0, or auto.") from None
