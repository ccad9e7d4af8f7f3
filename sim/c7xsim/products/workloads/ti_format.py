"""The YAML in which TI's demos (edgeai-gst-apps) describe a pipeline: inputs, models, outputs, and flows among them.

Such a file lists more inputs, models and outputs than it uses. Only those that a flow names are read.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct

from c7xsim.base.errors import InputError, quoted
from c7xsim.base.files import is_file
from c7xsim.base.values import Size, as_size
from c7xsim.products.workloads.workload import (
    DEFAULT_DISPLAY_FPS,
    FORMATS,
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
    known_name,
    model_path,
)
from c7xsim.readers.paths import is_package
from c7xsim.targets.options import Options

_BAYER = re.compile(r"[rgbi]{4}(\d+)?")  # rggb, bggr10, bggi10
_NEAREST_FORMAT = {"rgb": "yuv422", "bgr": "yuv422", "gray8": "nv12"}  # the nearest in size that needs no ISP
_FORMAT_OF_SUFFIX = {
    ".h264": "h264", ".mp4": "h264", ".mov": "h264", ".avi": "h264", ".mkv": "h264",
    ".h265": "h265", ".jpg": "mjpeg", ".jpeg": "mjpeg", ".png": "mjpeg",
}  # fmt: skip


class _TiFlow(Struct, frozen=True):
    name: str
    place: str
    input: object
    model: object
    output: object
    window: Size | None = None


def is_ti_format(document: Entry) -> bool:
    """Return whether a workload is one of TI's pipeline files."""
    return "flows" in document or "pipeline" in document or ("inputs" in document and "networks" not in document)


def read_ti_format(document: Entry, path: Path) -> Workload:
    """Read one of TI's pipeline files. Each pair of an input and a model becomes a network, on any core."""
    _refuse_tiovx_dialect(document, path)
    as_entry(document, str(path), required=("inputs", "flows"))
    inputs = _section(document, "inputs", path)
    models = _section(document, "models", path)
    outputs = _section(document, "outputs", path)

    cameras: dict[str, Camera] = {}
    streams: dict[tuple[str, str], Stream] = {}  # by input and model
    windows: dict[str, list[OutputWindow]] = {}
    notes: list[str] = []
    for flow in _flows(_section(document, "flows", path), path):
        source = known_name(flow.input, inputs, "input", flow.place)
        if source not in cameras:
            cameras[source] = _camera(source, inputs[source], f"{path}, input {source}", notes)
        if flow.model is not None:
            model = known_name(flow.model, models, "model", flow.place)
            if (source, model) not in streams:
                # TI's application loads a model once, however many inputs use it.
                loader = next((stream.name for (_, other), stream in streams.items() if other == model), None)
                place = f"{path}, model {model}"
                variants = (_variant(models[model], path, place),)
                streams[source, model] = Stream(
                    place, flow.name, variants, cameras[source].fps, core=None, cameras=(source,), loaded_by=loader
                )
        if flow.output is not None:
            sink = known_name(flow.output, outputs, "output", flow.place)
            windows.setdefault(sink, []).append(OutputWindow(source, flow.window))
    if not cameras:
        raise InputError(f"{path}: `flows` must hold at least one, as in `flow0: [input0, model0, output0]`.")

    pictures = [_output(outputs[name], shown, f"{path}, output {name}") for name, shown in windows.items()]
    return Workload(
        origin=str(path),
        options=Options(),
        streams=tuple(streams.values()),
        cameras=tuple(cameras.values()),
        outputs=tuple(picture for picture in pictures if picture),
        takes_device_from_model=True,
        notes=tuple(notes),
    )


def _refuse_tiovx_dialect(document: Entry, path: Path) -> None:
    entries = [document, *_section(document, "inputs", path).values(), *_section(document, "flows", path).values()]
    if any(isinstance(entry, dict) and ("pipeline" in entry or "channel-mask" in entry) for entry in entries):
        raise InputError(
            f"{path}: this is a config of edgeai-tiovx-apps, which states no camera's frame rate, and c7xsim reads "
            "only those of edgeai-gst-apps. Give each camera an input with a `format` and a `framerate`, and write "
            "each flow as [input, model, output]."
        )


def _section(document: Entry, key: str, path: Path) -> dict[str, object]:
    entries = as_entry(document.get(key) or {}, f"{path}, {key}")
    return {str(name): entry for name, entry in entries.items()}


def _flows(entries: Entry, path: Path) -> Iterator[_TiFlow]:
    for name, entry in entries.items():
        place = f"{path}, flow {name}"
        if isinstance(entry, dict):
            yield from _flows_in_mapping(name, as_entry(entry, place, required=("input", "models", "outputs")), place)
        elif isinstance(entry, list) and len(entry) >= 3:
            source, model, output, *extras = entry  # what follows a window is for debugging
            window = _window(extras[0], place) if extras and extras[0] else None
            yield _TiFlow(name, place, source, model, output, window)
        else:
            raise InputError(f"{place}: expected [input, model, output], and perhaps [x, y, width, height] after them.")


def _flows_in_mapping(name: str, entry: Entry, place: str) -> Iterator[_TiFlow]:
    """Read a flow in the long form, which gives one input several models, each with an output."""
    models = entry["models"]
    outputs = entry["outputs"]
    if not isinstance(models, list) or not isinstance(outputs, list) or len(models) != len(outputs):
        raise InputError(f"{place}: `models` and `outputs` must be lists of the same length.")
    mosaic = list(as_entry(entry.get("mosaic") or {}, f"{place}, mosaic").values())
    for index, (model, output) in enumerate(zip(models, outputs, strict=True)):
        window = _size(mosaic[index], f"{place}, mosaic") if index < len(mosaic) else None
        own_name = f"{name}.{index}" if len(models) > 1 else name
        yield _TiFlow(own_name, place, entry["input"], model, output, window)


def _window(value: object, place: str) -> Size:
    if not isinstance(value, list) or len(value) != 4:
        raise InputError(f"{place}: a window is [x, y, width, height].")
    _, _, width, height = value
    return as_size((height, width), f"{place}, window")


def _size(value: object, place: str) -> Size:
    entry = as_entry(value, place, required=("width", "height"))
    return as_size(f"{entry['height']}x{entry['width']}", f"{place}, height and width")


def _camera(name: str, value: object, place: str, notes: list[str]) -> Camera:
    entry = as_entry(value, place, required=("source", "width", "height", "framerate"))
    written = str(entry.get("format") or "auto").strip().lower()
    if written == "auto":
        pixel_format = _format_of_source(str(entry["source"]))
        notes.append(f"Input {name} gives no `format`, and is taken to be {pixel_format}.")
    elif written in _NEAREST_FORMAT:
        pixel_format = _NEAREST_FORMAT[written]
        notes.append(f"Input {name} is {written}, which is simulated as {pixel_format}.")
    else:
        try:
            pixel_format = _format(written, f"{place}, format")
        except InputError:
            if str(entry["source"]).startswith("/dev/"):
                raise
            pixel_format = _format_of_source(str(entry["source"]))  # TI's application takes such a format for auto.
            notes.append(f"Input {name} has the format {quoted(written)}, and is taken to be {pixel_format}.")
    if entry.get("ldc"):
        notes.append(f"The lens correction of input {name} is not simulated.")
    return Camera(name, _size(entry, place), as_fps(entry["framerate"], f"{place}, framerate"), pixel_format)


def _format(written: str, place: str) -> str:
    bayer = _BAYER.fullmatch(written)
    return as_format(f"raw{bayer[1] or 8}" if bayer else written, place, FORMATS)


def _format_of_source(source: str) -> str:
    if source.startswith(("rtsp:", "http:", "https:")):
        return "h264"
    return _FORMAT_OF_SUFFIX.get(PurePosixPath(source).suffix.lower(), "yuv422")


def _variant(value: object, path: Path, place: str) -> Variant:
    entry = as_entry(value, place, required=("model_path",))
    model = model_path(entry["model_path"], path, f"{place}, model_path")
    if model.startswith("/") and not is_file(Path(model)) and not is_package(Path(model)):
        remedy = f"If that is its place on the board, copy the folder {PurePosixPath(model).name} beside {path.name}."
        raise InputError(f"{place}: {model} is no compiled package on this computer. {remedy}")
    return Variant(model, Options())


def _output(value: object, windows: list[OutputWindow], place: str) -> Output | None:
    """Read an output. Return None if no picture is put together for it."""
    entry = as_entry(value, place, required=("sink",))
    sink = str(entry["sink"])
    if sink == "fakesink" and "width" not in entry:
        return None
    size = _size(entry, place)
    if sink == "remote":
        encoding = str(entry.get("encoding", "h264")).lower()
        return Output(size, tuple(windows), None, _FORMAT_OF_SUFFIX.get(f".{encoding}", "h264"))
    record = _FORMAT_OF_SUFFIX.get(PurePosixPath(sink).suffix.lower())
    if record or sink == "fakesink":
        return Output(size, tuple(windows), None, record)
    return Output(size, tuple(windows), DEFAULT_DISPLAY_FPS, has_fixed_rate=False)
