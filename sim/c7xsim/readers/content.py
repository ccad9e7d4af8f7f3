"""Open what a user gives as a model: a zoo name, a file, a package's folder, or a model in memory."""

from functools import lru_cache
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean
from c7xsim.base.files import is_file, is_folder, read_bytes, read_text, settled_stamp, text_of
from c7xsim.base.units import bytes_text
from c7xsim.graph.ir import Model
from c7xsim.readers.paths import is_package, yaml_of
from c7xsim.readers.sniff import START_BYTES, BinaryFormat, TextFormat, binary_format, text_format
from c7xsim.zoo import ZOO

_IN_MEMORY = Path("model")  # its name in messages; a config in memory names files from the working directory


class Serialisable(Protocol):
    """An onnx.ModelProto, without the cost of importing onnx."""

    def SerializeToString(self) -> bytes: ...


Given = str | Path | bytes | bytearray | memoryview | Serialisable


class Content(Struct, frozen=True):
    """A file, a zoo name or a model in memory, whose format has been identified."""

    path: Path
    format: BinaryFormat | TextFormat | Literal["zoo"]
    text: str = ""  # of a text format
    data: bytes | None = None  # of a model in memory

    @property
    def is_config(self) -> bool:
        """Whether this is a config that names a model, and not a model itself."""
        return self.format in ("import_config", "model_yaml")


def identify(given: Given) -> Content:
    """Work out the format of what the user gave. A file or package wins over a zoo network of the same name."""
    if not isinstance(given, str | Path):
        return _in_memory(_bytes_of(given))
    path = Path(given)
    if not is_file(path) and str(given).lower() in ZOO and not is_package(path):
        return Content(Path(str(given).lower()), "zoo")
    if is_folder(path):
        path = yaml_of(path)
    elif not is_file(path) and not path.suffix and len(path.parts) == 1:
        hint = did_you_mean(path.name, ZOO) or " `c7xsim zoo` lists the built-in networks."
        raise InputError(f"{path}: there is no such file, and no zoo network of that name.{hint}")

    binary = binary_format(read_bytes(path, limits.MODEL_FILE_BYTES, START_BYTES), path)
    if binary:
        return Content(path, binary)
    text = read_text(path)
    return Content(path, text_format(text, path), text)


def _bytes_of(given: bytes | bytearray | memoryview | Serialisable) -> bytes:
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if type(given).__name__ != "ModelProto":
        raise InputError(
            f"{_IN_MEMORY}: expected a path, a zoo name, an onnx.ModelProto or a file's bytes, "
            f"not {type(given).__name__}. Export the network to ONNX or TFLite."
        )
    try:
        return given.SerializeToString()
    except ValueError:
        limit = bytes_text(limits.MODEL_FILE_BYTES)
        raise InputError(f"{_IN_MEMORY}: it is over the limit of {limit}. Save it with external data.") from None


def _in_memory(data: bytes) -> Content:
    if not data:
        raise InputError(f"{_IN_MEMORY}: it is empty.")
    binary = binary_format(data[:START_BYTES], _IN_MEMORY)
    limit_bytes = limits.MODEL_FILE_BYTES if binary else limits.TEXT_FILE_BYTES
    if len(data) > limit_bytes:
        raise InputError(f"{_IN_MEMORY}: {bytes_text(len(data))} is over the limit of {bytes_text(limit_bytes)}.")
    if binary:
        return Content(_IN_MEMORY, binary, data=data)
    text = text_of(data)
    return Content(_IN_MEMORY, text_format(text, _IN_MEMORY), text)


def read_model(content: Content) -> Model:
    """Read the network. A search asks for it once for each candidate, so an unchanged file is read only once."""
    if content.format == "zoo":
        return _remembered(content, ())
    stamp = None if content.data else settled_stamp(content.path)
    return _remembered(content, stamp) if stamp else _read(content)


@lru_cache(maxsize=2)
def _remembered(content: Content, stamp: tuple[int, ...]) -> Model:
    return _read(content)


def _read(content: Content) -> Model:
    path = content.path
    # Each reader is imported when needed: its library is a large part of a run's time.
    match content.format:
        case "zoo":
            return ZOO[path.name].build()
        case "onnx":
            from c7xsim.readers import onnx_model

            if content.data:
                return onnx_model.read_onnx_bytes(content.data, str(path))
            return onnx_model.read_onnx(path)
        case "tflite":
            from c7xsim.readers.tflite.model import read_tflite_bytes

            return read_tflite_bytes(content.data or read_bytes(path, limits.MODEL_FILE_BYTES), str(path))
        case "caffe":
            from c7xsim.readers.caffe_model import read_caffe

            return read_caffe(content.text, str(path))
    raise InputError(f"{path}: this is a config, where a model file is needed.")
