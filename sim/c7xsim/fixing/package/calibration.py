"""Check the frames and the normalisation that the user gave, before the search begins."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from c7xsim.base.errors import InputError, Option
from c7xsim.compiler.precision_scales import POWERS_OF_TWO
from c7xsim.fixing.package.deployment import CalibrationData, OwnConfig
from c7xsim.quantisation.scheme import scheme_of
from c7xsim.readers.frames import Frames, as_file_name, is_array_file, per_channel, read_frames
from c7xsim.request import Request
from c7xsim.results.fix import FRAMES_FOLDER
from c7xsim.targets.options import Options

PICTURE_LOADER = "image_files_dataloader"  # TI's runner reads a folder of pictures with this
_ANY_SCALE = 0  # of quantization_scale_type
_PICTURE_CHANNELS = (1, 3)


def calibration_of(request: Request, own: OwnConfig, images: Path | None) -> tuple[CalibrationData, Options]:
    """Return what the package calibrates on, and the options that say so. Raise InputError for a bad frame."""
    options, inputs = request.options, request.network.model.inputs
    first = inputs[0]
    channels = request.shapes[first.name][first.axes[0]] if first.is_image else 0
    read = {entry.name for entry in inputs}
    in_file = () if options.input_names else request.network.source.model.inputs
    unread = tuple(entry.name for entry in in_file if entry.name not in read)
    takes_pictures = len(inputs) == 1 and not unread and channels in _PICTURE_CHANNELS
    mean = scale = None
    if options.input_mean or options.input_scale:
        mean = _repeated(options.input_mean or (0,), channels)
        scale = _repeated(options.input_scale or (1,), channels)

    frames = _frames(request, own, images)
    stated = Options()
    if frames:
        # TI's compiler finishes only after as many runs as it was promised, and its tools' defaults differ.
        passes = scheme_of(request.target).calibration_passes
        stated = Options(calibration_frames=len(frames.values), calibration_passes=passes)
    if request.target.flow == "tidlrt" and options.scale_type != POWERS_OF_TWO:
        stated = replace(stated, scale_type=_ANY_SCALE)  # an import config is not known to have the other kinds
    copies = _copies(frames, has_subfolders=len(inputs) + len(unread) > 1) if frames else {}
    has_arrays = any(map(is_array_file, copies.values()))
    calibration = CalibrationData(
        takes_pictures=takes_pictures,
        unread_inputs=unread,
        normalises=channels in _PICTURE_CHANNELS and "float" in first.dtype and not has_arrays,
        frames=copies,
        has_arrays=has_arrays,
        mean=mean,
        scale=scale,
    )
    return calibration, stated


def check_normalisation(request: Request, given: Options) -> None:
    """Raise InputError if the mean or the scale that the user typed does not suit the network's pictures."""
    images = request.network.images
    channels = request.shapes[images[0].name][images[0].axes[0]] if images else 0
    for keyword, values in (("mean", given.input_mean), ("scale", given.input_scale)):
        if values and not images:
            raise InputError(Option(keyword), f" is for pictures, and {request.network.source.name} takes none.")
        if values:
            per_channel(values, keyword, channels)


def _repeated(values: tuple[float, ...], channels: int) -> tuple[float, ...]:
    return values * channels if len(values) == 1 and channels else values


def _frames(request: Request, own: OwnConfig, images: Path | None) -> Frames | None:
    """Read the folder that was given, or else that of the user's own YAML, if it can be read on this machine."""

    def read(folder: Path) -> Frames:
        most = scheme_of(request.target).calibration_frames
        return read_frames(folder, request.network.model.inputs, request.shapes, request.options, most)

    if images:
        return read(images)
    loader = own.document.get("dataloader")
    if own.path and isinstance(loader, dict) and loader.get("name") == PICTURE_LOADER:
        with suppress(InputError):  # the README then asks for frames
            return read(own.path.parent / str(loader.get("path")))
    return None


def _copies(frames: Frames, has_subfolders: bool) -> dict[str, Path]:
    """Name each file's copy by its number, which keeps the order, and needs no quoting in TI's lists."""
    copies = {}
    for name, paths in frames.files.items():
        folder = f"{FRAMES_FOLDER}/{as_file_name(name)}" if has_subfolders else FRAMES_FOLDER
        for index, path in enumerate(paths):
            copies[f"{folder}/{index:04}{path.suffix.lower()}"] = path
    return copies
