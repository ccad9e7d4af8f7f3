"""What a workload comes down to, whichever format it was written in."""

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.values import Size
from c7xsim.targets.options import Options

RAW_FORMATS = tuple(f"raw{bits}" for bits in range(8, 17))
CODED_FORMATS = ("h264", "h265", "mjpeg")
FORMATS = (*RAW_FORMATS, "yuv422", "nv12", *CODED_FORMATS)
DEFAULT_DURATION_S = 2.0
DEFAULT_DISPLAY_FPS = 60
LOWEST_FPS = 0.001
HIGHEST_FPS = 100_000


class Camera(Struct, frozen=True):
    """A source of frames: a sensor, or a coded stream from a file or a network."""

    name: str
    size: Size
    fps: float
    format: str
    record: str | None = None  # the format in which its frames are also encoded


class Window(Struct, frozen=True):
    """A camera's place in an output."""

    camera: str
    size: Size | None = None  # None for an equal share


class Output(Struct, frozen=True):
    """A picture that is put together from windows, to be shown or encoded."""

    size: Size
    windows: tuple[Window, ...]
    refresh_fps: float | None  # None if no display shows it
    record: str | None = None


class Stream(Struct, frozen=True):
    """A network, and the frames that it must keep up with."""

    place: str  # in the file, for errors
    name: str
    model: str
    fps: float
    core: int | None  # its first; None leaves the choice to c7xsim
    options: Options
    camera: str | None = None
    priority: int = 0
    queue: int = 1


class Workload(Struct, frozen=True):
    """A product, apart from the chip that runs it."""

    origin: str
    options: Options  # device, release and overrides, for every network
    streams: tuple[Stream, ...]
    cameras: tuple[Camera, ...] = ()
    outputs: tuple[Output, ...] = ()
    duration_s: float = DEFAULT_DURATION_S
    background_ddr_gb_s: float = 0
    takes_device_from_model: bool = False  # where none is named; else the default device applies
    notes: tuple[str, ...] = ()  # what the reader had to assume

    @property
    def frames_a_second(self) -> float:
        """Of all the cameras and networks together."""
        return sum(stream.fps for stream in self.streams) + sum(camera.fps for camera in self.cameras)

    def at_rates(self, scale: float) -> "Workload":
        """Every camera and network so many times as fast. The display and the background stay as they are."""
        streams = tuple(replace(stream, fps=stream.fps * scale) for stream in self.streams)
        cameras = tuple(replace(camera, fps=camera.fps * scale) for camera in self.cameras)
        return replace(self, streams=streams, cameras=cameras)

    def freely_placed(self) -> "Workload":
        """As if every network had `core: auto`."""
        return replace(self, streams=tuple(replace(stream, core=None) for stream in self.streams))
