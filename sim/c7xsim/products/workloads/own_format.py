"""c7xsim's own workload format. docs/reference/workloads.md describes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from c7xsim.base.errors import InputError, quoted
from c7xsim.base.files import check_keys, check_schema, is_file
from c7xsim.base.values import as_flag, as_int, as_number, as_size
from c7xsim.products.workloads.workload import (
    CODED_FORMATS,
    DEFAULT_DISPLAY_FPS,
    DEFAULT_DURATION_S,
    FORMATS,
    Camera,
    Entry,
    Output,
    Stream,
    Window,
    Workload,
    as_entry,
    as_format,
    as_fps,
    as_name,
    known_name,
    model_path,
)
from c7xsim.targets.options import Options, parse_options

_KEYS = ("schema", "device", "sdk", "set", "duration_s", "background_ddr_gb_s", "cameras", "display", "networks")
_CAMERA_KEYS = ("name", "size", "fps", "format", "record", "show")
_DISPLAY_KEYS = ("size", "fps", "record")
_COMPILE_KEYS = ("flow", "size", "bits", "batch", "cores", "high_res", "input_type", "data_convert", "deny")
_NETWORK_KEYS = ("name", "model", "fps", "camera", "core", "priority", "queue", *_COMPILE_KEYS)
_SAME_RATE = 1.0001  # 29.97 and 30000/1001 are one rate


def read_own_format(document: Entry, path: Path) -> Workload:
    """Read a workload in c7xsim's format. Paths in it start from the folder of `path`."""
    check_schema(document, path)
    document = _checked_entry(document, _KEYS, str(path))

    cameras: dict[str, Camera] = {}
    windows = []
    for number, value in enumerate(_listed(document, "cameras", path), 1):
        place = f"{path}, camera {number}"
        entry = _checked_entry(value, _CAMERA_KEYS, place, required=("size", "fps", "format"))
        camera = _camera(entry, f"camera{number}", place)
        _refuse_repeat(camera.name, cameras, "camera", place)
        cameras[camera.name] = camera
        if as_flag(entry.get("show", True), f"{place}, show"):
            windows.append(Window(camera.name))

    streams: dict[str, Stream] = {}
    for number, value in enumerate(_listed(document, "networks", path), 1):
        place = f"{path}, network {number}"
        stream = _stream(_checked_entry(value, _NETWORK_KEYS, place), cameras, path, place)
        _refuse_repeat(stream.name, streams, "network", place)
        streams[stream.name] = stream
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
    )


def _checked_entry(value: object, keys: Sequence[str], place: str, required: tuple[str, ...] = ()) -> Entry:
    """Check an entry's keys, and drop those that were left empty so that they take their defaults."""
    check_keys(as_entry(value, place), keys, place)  # A missing key is often a misspelt one, so check this first.
    entry = as_entry(value, place, required)
    return {key: given for key, given in entry.items() if given is not None}


def _listed(document: Entry, key: str, path: Path) -> Sequence[object]:
    entries = document.get(key) or []
    if not isinstance(entries, list | tuple):
        raise InputError(f"{path}: `{key}` must be a list, with `- ` before each entry, not {quoted(entries)}.")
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


def _display(value: object, windows: Sequence[Window], place: str) -> Output:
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
    camera = None
    if "camera" in entry:
        camera = cameras[known_name(entry["camera"], cameras, "camera", f"{place}, camera")]
    if "model" not in entry or ("fps" not in entry and not camera):
        raise InputError(f"{place}: it needs a `model` and an `fps`, or a `model` and a `camera`.")

    model = model_path(entry["model"], path, f"{place}, model")
    default_name = Path(entry["model"]).stem
    if camera and len(cameras) > 1:  # Several cameras often run the same model.
        default_name = f"{camera.name}/{default_name}"
    return Stream(
        place=place,
        name=as_name(entry.get("name", default_name), f"{place}, name"),
        model=model,
        fps=_stream_fps(entry, camera, f"{place}, fps"),
        core=_core(entry.get("core", 0), f"{place}, core"),
        options=parse_options({key: entry.get(key) for key in _COMPILE_KEYS}, f"{place},"),
        camera=camera.name if camera else None,
        priority=as_int(entry.get("priority", 0), f"{place}, priority"),
        queue=as_int(entry.get("queue", 1), f"{place}, queue", 0),
    )


def _stream_fps(entry: Entry, camera: Camera | None, place: str) -> float:
    if camera is None:
        return as_fps(entry["fps"], place)
    fps = as_fps(entry.get("fps", camera.fps), place)
    if fps > camera.fps * _SAME_RATE:
        raise InputError(f"{place}: {fps:g} is more than the {camera.fps:g} of its camera, {camera.name}.")
    return min(fps, camera.fps)


def _core(value: object, place: str) -> int | None:
    if str(value).strip().lower() == "auto":
        return None
    try:
        return as_int(value, place, 0)
    except InputError as error:
        raise InputError(f"{error} Write a core's number, from 0, or auto.") from None
