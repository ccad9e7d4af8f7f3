"""Read a folder of pictures or arrays as the frames that a network takes."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file, is_folder
from c7xsim.base.units import counted, listed, shape_text
from c7xsim.graph.ir import Array, Input, Shape

Frame = dict[str, Array]  # a value for each of the network's inputs

_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".gif")
_ARRAY_SUFFIX = ".npy"
_PICTURE_MODES = {1: "L", 3: "RGB"}  # by the number of channels
_BRIGHTEST = 255


class Normalisation(Struct, frozen=True):
    """A picture's pixels, from 0 to 255, become (pixel - mean) * scale. Each has one value, or one for each channel."""

    mean: tuple[float, ...] = (0,)
    scale: tuple[float, ...] = (1,)
    reverse_channels: bool = False


class Frames(Struct, frozen=True, eq=False):
    """The frames that were read from one folder."""

    folder: Path
    values: tuple[Frame, ...]
    files: tuple[Path, ...]  # all of the first input's, of which only some may have been read
    picture_inputs: frozenset[str]  # the inputs that were read from pictures
    pixel_inputs: frozenset[str]  # those, and the inputs whose arrays hold only whole numbers from 0 to 255


def read_frames(
    folder: Path, inputs: Sequence[Input], shapes: Mapping[str, Shape], normalisation: Normalisation, most: int
) -> Frames:
    """Read at most `most` frames, spread evenly over the folder's files in the order of their names."""
    files = _files_by_input(folder, [entry.name for entry in inputs])
    found = tuple(files[inputs[0].name])
    count = min(len(found), most)
    chosen = [index * len(found) // count for index in range(count)]

    frames: list[Frame] = [{} for _ in chosen]
    picture_inputs = set()
    for entry in inputs:
        for frame, index in zip(frames, chosen, strict=True):
            path = files[entry.name][index]
            if path.suffix.lower() == _ARRAY_SUFFIX:
                frame[entry.name] = _read_array(path, entry, shapes[entry.name])
            else:
                frame[entry.name] = _read_picture(path, entry, shapes[entry.name], normalisation)
                picture_inputs.add(entry.name)
    whole_numbers = {name for name in files if all(_holds_pixels(frame[name]) for frame in frames)}
    return Frames(folder, tuple(frames), found, frozenset(picture_inputs), frozenset(picture_inputs | whole_numbers))


def _files_by_input(folder: Path, names: list[str]) -> dict[str, list[Path]]:
    """With several inputs, each has a subfolder of its name, or its name is in its files' names."""
    if not is_folder(folder):
        raise InputError(Option("images"), f": {folder} is not a folder. Name one that holds pictures or .npy files.")
    loose = _frame_files(folder)
    if len(names) == 1:
        files = loose or _frame_files(folder / _as_file_name(names[0]))
        if not files:
            raise InputError(
                f"{folder}: it holds no pictures and no .npy files. Put a few of the network's inputs there."
            )
        return {names[0]: files}

    by_input = {}
    for name in names:
        named = [path for path in loose if _input_named_in(path, names) == name]
        by_input[name] = _frame_files(folder / _as_file_name(name)) or named
    counts = {len(files) for files in by_input.values()}
    if counts == {0} or len(counts) > 1:
        has = ", ".join(f"{counted(len(files), 'file')} for {name}" for name, files in by_input.items())
        subfolders = listed([str(folder / _as_file_name(name)) for name in names])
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


def _as_file_name(input_name: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", input_name)


def _input_named_in(path: Path, names: list[str]) -> str | None:
    """Return the longest input name that is a word of the file's name."""
    for name in sorted(names, key=len, reverse=True):
        if re.search(rf"(?<![A-Za-z]){re.escape(_as_file_name(name))}(?![A-Za-z])", path.stem):
            return name
    return None


def _read_array(path: Path, entry: Input, shape: Shape) -> Array:
    """A file that holds a single frame fills the whole batch."""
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


def _read_picture(path: Path, entry: Input, shape: Shape, normalisation: Normalisation) -> Array:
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

    pixels = _pixels(path, _PICTURE_MODES[channels], height, width).reshape(height, width, channels)
    if normalisation.reverse_channels:
        pixels = pixels[..., ::-1]
    if "float" in entry.dtype:  # a network that takes integers normalises them itself
        mean = _per_channel(normalisation.mean, "mean", channels)
        pixels = (pixels - mean) * _per_channel(normalisation.scale, "scale", channels)
    elif entry.dtype == "int8":
        pixels = pixels - 128
    laid_out = pixels if channels_last else pixels.transpose(2, 0, 1)
    return np.array(np.broadcast_to(laid_out, shape), entry.dtype, order="C")


def _pixels(path: Path, mode: str, height: int, width: int) -> Array:
    """Return the picture upright, scaled to cover the size, and cropped about its middle."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            is_deep = picture.mode.startswith(("I", "F"))
            upright = ImageOps.exif_transpose(picture).convert(mode)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path}: it cannot be read as a picture. Replace it, or take it out of the folder.") from None
    if is_deep:
        raise InputError(f"{path}: it has more than 8 bits a pixel. Save it as a .npy file, as the network takes it.")
    return np.asarray(ImageOps.fit(upright, (width, height), Image.Resampling.BILINEAR), np.float32)


def _per_channel(values: tuple[float, ...], keyword: str, channels: int) -> Array:
    if len(values) not in (1, channels):
        has = f"{len(values)} values, and the network's pictures have {counted(channels, 'channel')}"
        raise InputError(Option(keyword), f": there are {has}. Give one value, or one for each channel.")
    return np.array(values, np.float32)


def _holds_pixels(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= _BRIGHTEST and (values.astype(np.uint8) == values).all())
