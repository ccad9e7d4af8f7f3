"""Read a folder of pictures or arrays as the frames that a network takes."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from PIL import Image, ImageOps

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file, is_folder
from c7xsim.base.units import counted, listed, shape_text
from c7xsim.graph.ir import Array, Input, Shape
from c7xsim.targets.options import Options

Frame = dict[str, Array]  # a value for each of the network's inputs

_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".gif")
_ARRAY_SUFFIX = ".npy"
_PICTURE_MODES = {1: "L", 3: "RGB"}  # by the number of channels
_BRIGHTEST = 255
_NOTICEABLE_STRETCH = 0.05  # as a share of the aspect ratio


class Frames(Struct, frozen=True, eq=False):
    """The frames that were read from one folder."""

    folder: Path
    values: tuple[Frame, ...]
    files: dict[str, list[Path]]  # those that were read, for each input
    pixel_inputs: frozenset[str]  # the inputs that were read from pictures, or from whole numbers of 0 to 255
    normalises: bool = False  # some pictures went to an input of floats, to which a mean and a scale apply
    stretches: bool = False  # some pictures had another aspect ratio than their input
    skipped: int = 0  # the folder's frames that were not read


def read_frames(
    folder: Path, inputs: Sequence[Input], shapes: Mapping[str, Shape], options: Options, most: int
) -> Frames:
    """Read at most `most` frames, spread evenly over the folder's files. The options say how to normalise pictures."""
    in_folder = _files_by_input(folder, [entry.name for entry in inputs])
    found = len(in_folder[inputs[0].name])
    count = min(found, most)
    files = {name: [paths[index * found // count] for index in range(count)] for name, paths in in_folder.items()}

    frames: list[Frame] = [{} for _ in range(count)]
    pictured = set()
    stretches = False
    for entry in inputs:
        for frame, path in zip(frames, files[entry.name], strict=True):
            if is_array_file(path):
                frame[entry.name] = _read_array(path, entry, shapes[entry.name])
            else:
                frame[entry.name], stretch = _read_picture(path, entry, shapes[entry.name], options)
                stretches |= abs(stretch - 1) > _NOTICEABLE_STRETCH
                pictured.add(entry.name)
    whole_numbers = {name for name in files if all(_holds_pixels(frame[name]) for frame in frames)}
    normalises = any(entry.name in pictured and "float" in entry.dtype for entry in inputs)
    pixel_inputs = frozenset(pictured | whole_numbers)
    return Frames(folder, tuple(frames), files, pixel_inputs, normalises, stretches, skipped=found - count)


def is_array_file(path: Path) -> bool:
    """Tell whether the file holds an input as the network takes it, and not a picture."""
    return path.suffix.lower() == _ARRAY_SUFFIX


def are_raw_pixels(frames: Frames, options: Options) -> bool:
    """Tell whether pictures went to an input of floats with neither a mean nor a scale."""
    return frames.normalises and not (options.input_mean or options.input_scale)


def notes_on_pictures(frames: Frames, options: Options) -> Iterator[str]:
    """Yield the ways in which the frames may differ from those that the network was trained on."""
    if are_raw_pixels(frames, options):
        yield (
            "The pictures went in as pixels from 0 to 255. If the network expects them normalised, the figures for "
            f"its signal mean little: give `{Option('mean')}` and `{Option('scale')}`."
        )
    elif not frames.normalises and (options.input_mean or options.input_scale):
        yield "The mean and the scale were not applied: they are only for pictures that the network takes as floats."
    if frames.stretches:
        yield (
            "The pictures were stretched to the network's size. If your application crops or pads its frames, "
            "give pictures that are cropped or padded in the same way."
        )


def notes_on_mean(options: Options) -> Iterator[str]:
    """Yield a warning if the mean looks like one for pixels of 0 to 1."""
    if 0 < max(options.input_mean or (0,)) < 1:
        yield "The mean is taken from pixels of 0 to 255, so a mean of 0.485 in PyTorch is 123.675 here."


def per_channel(values: tuple[float, ...], keyword: str, channels: int) -> tuple[float, ...]:
    """Return a mean or a scale with one value for each channel. `keyword` names its option in an error."""
    if len(values) not in (1, channels):
        has = f"{len(values)} values, and the network's pictures have {counted(channels, 'channel')}"
        raise InputError(Option(keyword), f": there are {has}. Give one value, or one for each channel.")
    return values * (channels // len(values))


def _files_by_input(folder: Path, names: list[str]) -> dict[str, list[Path]]:
    """Return each input's files. Of several inputs, each has a subfolder of its name, or its name is in its files'."""
    if not is_folder(folder):
        raise InputError(Option("images"), f": {folder} is not a folder. Name one that holds pictures or .npy files.")
    loose = _frame_files(folder)
    if len(names) == 1:
        files = loose or _frame_files(folder / as_file_name(names[0]))
        if not files:
            raise InputError(
                f"{folder}: it holds no pictures and no .npy files. Put a few of the network's inputs there."
            )
        return {names[0]: files}

    by_input = {}
    for name in names:
        named = [path for path in loose if _input_named_in(path, names) == name]
        by_input[name] = _frame_files(folder / as_file_name(name)) or named
    counts = {len(files) for files in by_input.values()}
    if counts == {0} or len(counts) > 1:
        has = ", ".join(f"{counted(len(files), 'file')} for {name}" for name, files in by_input.items())
        subfolders = listed([str(folder / as_file_name(name)) for name in names])
        raise InputError(
            f"{folder}: the network has {len(names)} inputs, and the folder has {has}. "
            f"Put equally many pictures or .npy files in each of {subfolders}."
        )
    return by_input


def _frame_files(folder: Path) -> list[Path]:
    if not is_folder(folder):
        return []
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: it cannot be read: {error.strerror}.") from None
    suffixes = (_ARRAY_SUFFIX, *_PICTURE_SUFFIXES)
    return [path for path in paths if path.suffix.lower() in suffixes and path.name[0] != "." and is_file(path)]


def as_file_name(input_name: str) -> str:
    """Return the name of the subfolder that holds an input's frames."""
    return re.sub(r"[^\w.-]|^\.", "_", input_name)


def _input_named_in(path: Path, names: list[str]) -> str | None:
    """Return the longest input name that is a word of the file's name."""
    for name in sorted(names, key=len, reverse=True):
        if re.search(rf"(?<![A-Za-z]){re.escape(as_file_name(name))}(?![A-Za-z])", path.stem):
            return name
    return None


def _read_array(path: Path, entry: Input, shape: Shape) -> Array:
    """Return the file's array in the input's type. A single frame is repeated to fill a batch."""
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # so that a file of the wrong shape is never loaded
    except (OSError, ValueError, EOFError):
        raise InputError(f"{path}: it cannot be read as an array of numbers. Write it with numpy.save.") from None
    if values.shape not in (shape, shape[1:], (1, *shape[1:])):
        wanted = f"the input {entry.name} takes {shape_text(shape)}"
        raise InputError(f"{path}: it holds an array of {shape_text(values.shape)}, and {wanted}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path}: it holds values of type {values.dtype}, and not real numbers.")
    with np.errstate(all="ignore"):
        cast = np.array(np.broadcast_to(values, shape), entry.dtype, order="C")
    if not np.isfinite(cast).all() or (cast.dtype.kind != "f" and (cast != values).any()):
        raise InputError(f"{path}: some of its values are not finite numbers of {entry.name}'s type, {entry.dtype}.")
    return cast


def _read_picture(path: Path, entry: Input, shape: Shape, options: Options) -> tuple[Array, float]:
    """Return the picture as the input takes it, and the factor by which that changed its aspect ratio."""
    channels, height, width = (shape[axis] for axis in entry.axes) if entry.is_image else (0, 0, 0)
    channels_last = entry.channels_last
    if channels not in _PICTURE_MODES and entry.is_image and shape[-1] in _PICTURE_MODES:
        height, width, channels = shape[1:]
        channels_last = True
    if channels not in _PICTURE_MODES:
        raise InputError(
            f"{path}: the input {entry.name} takes {shape_text(shape)}, which is no grey or colour picture. "
            "Give .npy files of that shape."
        )

    picture = _upright_picture(path, _PICTURE_MODES[channels])
    resized = picture.resize((width, height), Image.Resampling.BILINEAR)  # as a package's compile.py does
    pixels = np.asarray(resized, np.float32).reshape(height, width, channels)
    if options.reverse_channels:
        pixels = pixels[..., ::-1]
    if "float" in entry.dtype:  # a network that takes integers normalises them itself
        mean = np.array(per_channel(options.input_mean or (0,), "mean", channels), np.float32)
        scale = np.array(per_channel(options.input_scale or (1,), "scale", channels), np.float32)
        pixels = (pixels - mean) * scale
    elif entry.dtype == "int8":
        pixels = pixels - 128
    laid_out = pixels if channels_last else pixels.transpose(2, 0, 1)
    stretch = (width / height) / (picture.width / picture.height)
    return np.array(np.broadcast_to(laid_out, shape), entry.dtype, order="C"), stretch


def _upright_picture(path: Path, mode: str) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            is_deep = picture.mode.startswith(("I", "F"))
            upright = ImageOps.exif_transpose(picture).convert(mode)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path}: it cannot be read as a picture. Replace it, or take it out of the folder.") from None
    if is_deep:
        raise InputError(f"{path}: it has more than 8 bits a pixel. Save it as a .npy file, as the network takes it.")
    return upright


def _holds_pixels(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= _BRIGHTEST and (values.astype(np.uint8) == values).all())
