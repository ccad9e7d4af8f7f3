"""What a workload comes down to in either format, and the parsers of the values that both formats use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.values import Size, as_choice, as_number
from c7xsim.readers.paths import locate_model
from c7xsim.targets.options import Options

RAW_FORMATS = tuple(f"raw{bits}" for bits in range(8, 17))
CODED_FORMATS = ("h264", "h265", "mjpeg")
FORMATS = (*RAW_FORMATS, "yuv422", "nv12", *CODED_FORMATS)
COMPILE_KEYS = ("flow", "size", "bits", "batch", "cores", "high_res", "input_type", "data_convert", "deny")
DEFAULT_DURATION_S = 2.0
DEFAULT_DISPLAY_FPS = 60
LOWEST_FPS = 0.001
HIGHEST_FPS = 100_000
LARGEST_CROWD = 1000  # the limit on `per_frame`

Entry = Mapping[Any, Any]

# These are V4L2's and GStreamer's names. Formats that differ only in the order of their bytes cost the same.
_OTHER_FORMAT_NAMES = {
    "jpeg": "mjpeg", "jpg": "mjpeg", "mjpg": "mjpeg", "h.264": "h264", "h.265": "h265", "hevc": "h265",
    "yuyv": "yuv422", "yuy2": "yuv422", "uyvy": "yuv422", "nv21": "nv12", "i420": "nv12", "yuv420": "nv12",
    "yuv": "yuv422",
}  # fmt: skip


class Camera(Struct, frozen=True):
    """A source of frames: a sensor, or a coded stream from a file or a network."""

    name: str
    size: Size
    fps: float
    format: str
    record: str | None = None  # the format in which its frames are also encoded


class OutputWindow(Struct, frozen=True):
    """A camera's place in an output."""

    camera: str
    size: Size | None = None  # None for an equal share


class Output(Struct, frozen=True):
    """A picture that is put together from windows, to be shown or encoded."""

    size: Size
    windows: tuple[OutputWindow, ...]
    refresh_fps: float | None  # None if no display shows it
    record: str | None = None
    has_fixed_rate: bool = True  # Otherwise the display takes a slower mode where the chip needs that.


class Variant(Struct, frozen=True):
    """A model, with the options that it is compiled with."""

    model: str | bytes  # a zoo name, a path, or the content of a model in memory
    options: Options


class Stream(Struct, frozen=True):
    """A network, and the frames that it must keep up with."""

    place: str  # where the file defines it, for errors
    name: str
    variants: tuple[Variant, ...]  # the network as written, and then its alternatives
    fps: float  # of each of its cameras; for a later stage, the mean number of crops a second
    core: int | None  # its first core; None leaves the choice to c7xsim
    cameras: tuple[str, ...] = ()
    priority: int = 0
    queue: int = 1
    after: str | None = None  # the network whose results it starts on
    per_frame: tuple[int, int] = (1, 1)  # the least and the most crops in each of those results
    arm_ms: float = 0  # the application's work on each of its own results
    deadline_ms: float | None = None
    loaded_by: str | None = None  # an earlier network whose loaded model it shares, and so its cores
    alternative: int = 0  # the index of the variant in use

    @property
    def results_per_s(self) -> float:
        """The mean number of frames or crops that pass through the network in a second."""
        return self.fps * max(1, len(self.cameras))


class Workload(Struct, frozen=True):
    """A product, apart from the chip that runs it."""

    origin: str
    options: Options  # device, release and overrides, for every network
    streams: tuple[Stream, ...]
    cameras: tuple[Camera, ...] = ()
    outputs: tuple[Output, ...] = ()
    duration_s: float = DEFAULT_DURATION_S
    background_ddr_gb_s: float = 0
    takes_device_from_model: bool = False  # If no device is named, use the first model's and not the default.
    notes: tuple[str, ...] = ()  # what the reader had to assume
    file: str = ""  # empty for a dictionary
    cores_in_file: tuple[int | None, ...] = ()  # each network's, if they have since been freed

    @property
    def frames_per_s(self) -> float:
        """The frame rates of all the cameras and networks, added up."""
        return sum(stream.results_per_s for stream in self.streams) + sum(camera.fps for camera in self.cameras)

    def at_rates(self, scale: float) -> "Workload":
        """Return the workload with every camera's and network's rate scaled. The display and background are not."""
        streams = tuple(replace(stream, fps=stream.fps * scale) for stream in self.streams)
        cameras = tuple(replace(camera, fps=camera.fps * scale) for camera in self.cameras)
        return replace(self, streams=streams, cameras=cameras)

    def with_crowds(self, per_frame: Mapping[str, tuple[int, int]]) -> "Workload":
        """Return the workload with a new `per_frame` for the named stages, and every stage's rate to match."""
        streams = {stream.name: stream for stream in self.streams}
        for stream in sorted(self.streams, key=lambda stream: len(self.stages_before(stream))):
            if stream.after:
                crowd = per_frame.get(stream.name, stream.per_frame)
                fps = streams[stream.after].results_per_s * fmean(crowd)
                streams[stream.name] = replace(stream, per_frame=crowd, fps=fps)
        return replace(self, streams=tuple(streams.values()))

    def stages_before(self, stream: Stream) -> list[Stream]:
        """Return the networks that a frame passes before this one, the nearest first. Raise InputError on a loop."""
        chain = [stream]
        while chain[-1].after:
            names = [link.name for link in chain]
            if chain[-1].after in names:
                loop = " after ".join([*names, chain[-1].after])
                raise InputError(f"{stream.place}, after: the stages form a loop, {loop}. One must come first.")
            chain.append(next(other for other in self.streams if other.name == chain[-1].after))
        return chain[1:]

    def first_stage(self, stream: Stream) -> Stream:
        """Return the network that a frame passes first on its way to this one. It may be this one."""
        return [stream, *self.stages_before(stream)][-1]

    def with_alternatives(self, alternatives: Sequence[int]) -> "Workload":
        """Return the workload with each network's variant chosen by its index."""
        pairs = zip(self.streams, alternatives, strict=True)
        return replace(self, streams=tuple(replace(stream, alternative=index) for stream, index in pairs))

    def freely_placed(self) -> "Workload":
        """Return the workload with `core: auto` on every network."""
        if all(stream.core is None for stream in self.streams):
            return self
        freed = tuple(replace(stream, core=None) for stream in self.streams)
        return replace(self, streams=freed, cores_in_file=tuple(stream.core for stream in self.streams))

    def file_with(self, placement: Sequence[int]) -> str:
        """Return the workload's file, or nothing if that puts a network on another core."""
        agrees = all(written in (None, core) for written, core in zip(self.cores_in_file, placement, strict=False))
        return self.file if agrees else ""


def as_entry(value: object, place: str, required: tuple[str, ...] = ()) -> Entry:
    """Check that the value is a mapping that has all the required keys."""
    if not isinstance(value, Mapping):
        raise InputError(f"{place}: expected `key: value` lines, not {quoted(value)}.")
    missing = [f"`{key}`" for key in required if value.get(key) is None]
    if missing:
        raise InputError(f"{place}: it needs {' and '.join(missing)}.")
    return value


def as_fps(value: object, place: str) -> float:
    """Parse a frame rate: a number, or a fraction such as 30000/1001."""
    frames, slash, seconds = str(value).partition("/")
    if slash:
        value = as_number(frames, place) / as_number(seconds, place, 1)
    return as_number(value, place, LOWEST_FPS, HIGHEST_FPS)


def as_format(value: object, place: str, formats: Sequence[str]) -> str:
    """Parse one of the formats, given by any of its names."""
    written = str(value).strip().lower()
    if written == "raw":
        raise InputError(f"{place}: say how many bits a raw pixel has, from raw8 to raw16.")
    usual_name = _OTHER_FORMAT_NAMES.get(written)
    return as_choice(usual_name if usual_name in formats else value, place, formats)


def as_name(value: object, place: str) -> str:
    """Parse a name, which may have been written as a number."""
    if not isinstance(value, str | int | float):
        raise InputError(f"{place}: {quoted(value)} is not a name.")
    return str(value)[:200]


def known_name(value: object, known: Mapping[str, object], what: str, place: str) -> str:
    """Parse the name of something that the file defines elsewhere."""
    name = as_name(value, place)
    if name not in known:
        raise InputError(f"{place}: no {what} is named {quoted(name)}.{did_you_mean(name, known)}")
    return name


def model_path(value: object, workload: Path, place: str) -> str:
    """Return the model's path. If no such file is found, return the value as written, since it may be a zoo name."""
    if not isinstance(value, str | Path):
        raise InputError(f"{place}: expected a zoo name or the path of a model, not {quoted(value)}.")
    return str(locate_model(str(value), workload) or value)
