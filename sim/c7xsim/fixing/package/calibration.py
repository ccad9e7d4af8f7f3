"""Check the frames and the normalisation that the user gave, before the search begins."""

from dataclasses import replace
from pathlib import Path

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_folder
from c7xsim.base.units import counted
from c7xsim.compiler.precision_scales import POWERS_OF_TWO
from c7xsim.fixing.package.deployment import Calibration, OwnConfig
from c7xsim.quantisation.scheme import scheme_of
from c7xsim.readers.frames import Normalisation, read_frames
from c7xsim.request import Request
from c7xsim.targets.options import Options

PICTURE_LOADER = "image_files_dataloader"  # TI's runner reads a folder of pictures with this
_ANY_SCALE = 0  # of quantization_scale_type
_PICTURE_CHANNELS = (1, 3)


def calibration_of(request: Request, own: OwnConfig, images: Path | None) -> tuple[Calibration, Options]:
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
        mean = _per_channel(options.input_mean or (0,), channels)
        scale = _per_channel(options.input_scale or (1,), channels)

    files: tuple[Path, ...] = ()
    stated = Options()
    if images:
        scheme = scheme_of(request.target)
        most = scheme.calibration_frames
        normalisation = Normalisation(mean or (0,), scale or (1,))
        files = read_frames(images, inputs, request.shapes, normalisation, most).files
        # TI's compiler finishes only after as many runs as it was promised, and its tools' defaults differ.
        stated = Options(calibration_frames=min(most, len(files)), calibration_passes=scheme.calibration_passes)
    if request.target.flow == "tidlrt" and options.scale_type != POWERS_OF_TWO:
        stated = replace(stated, scale_type=_ANY_SCALE)  # an import config is not known to have the other kinds
    has_arrays = any(path.suffix.lower() == ".npy" for path in files)
    calibration = Calibration(
        takes_pictures=takes_pictures,
        unread_inputs=unread,
        normalises=channels in _PICTURE_CHANNELS and "float" in first.dtype and not has_arrays,
        folder=files[0].parent.resolve() if files and len(inputs) == 1 else _folder(images, own),
        pictures=tuple(path.absolute() for path in files) if takes_pictures and not has_arrays else (),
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
        if values and len(values) not in (1, channels):
            has = f"{len(values)} values, and the network's pictures have {counted(channels, 'channel')}"
            raise InputError(Option(keyword), f": there are {has}. Give one value, or one for each channel.")


def _per_channel(values: tuple[float, ...], channels: int) -> tuple[float, ...]:
    return values * channels if len(values) == 1 and channels else values


def _folder(images: Path | None, own: OwnConfig) -> Path | None:
    """Return the folder that was given, or else that of the user's own YAML, if it is on this machine."""
    if images:
        return images.resolve()
    loader = own.document.get("dataloader")
    if own.path is None or not isinstance(loader, dict) or loader.get("name") != PICTURE_LOADER:
        return None
    folder = own.path.parent / str(loader.get("path"))
    return folder.resolve() if is_folder(folder) else None
