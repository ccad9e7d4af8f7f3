"""The ONNX file behind a model. It is read again, once, if its weights or metadata are needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file, read_bytes
from c7xsim.graph.ir import Array

if TYPE_CHECKING:
    import onnx

Place = tuple[str | int, ...]  # the fields and indices that lead from the main graph to a tensor


@dataclass(frozen=True)
class OnnxFile:
    """A file on disk, or a model's bytes in memory."""

    path: Path | None = None
    stamp: tuple[int, int] | None = None  # the file's size and time of change when it was first read
    data: bytes = b""

    @staticmethod
    def at(path: Path) -> "OnnxFile":
        return OnnxFile(path.absolute(), _stamp(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process is sent the path, not the weights that this process may have loaded."""
        return OnnxFile, (self.path, self.stamp, self.data)

    @cached_property
    def proto(self) -> "onnx.ModelProto":
        """The whole model, with its local functions expanded as the reader expands them."""
        import onnx.inliner

        data = self.data
        if self.path:
            data = read_bytes(self.path, limits.MODEL_FILE_BYTES)
            if _stamp(self.path) != self.stamp:
                raise InputError(f"{self.path}: the file changed after it was read. Read it again.")
        proto = onnx.ModelProto.FromString(data)
        return onnx.inliner.inline_local_functions(proto) if proto.functions else proto

    def find(self, place: Place) -> Any:
        """The message at this place in the main graph."""
        found: Any = self.proto.graph
        for step in place:
            found = found[step] if isinstance(step, int) else getattr(found, step)
        return found


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True, slots=True)
class StoredWeights:
    """A tensor in an ONNX file, or in the external data beside it."""

    file: OnnxFile
    place: Place

    def exist(self) -> bool:
        tensor = self.file.find(self.place)
        if tensor.data_location == tensor.EXTERNAL:
            return self._external_file() is not None
        if tensor.HasField("raw_data"):
            return bool(tensor.raw_data)
        lists = (tensor.float_data, tensor.double_data, tensor.int32_data, tensor.int64_data, tensor.uint64_data)
        return any(lists) or bool(tensor.string_data)

    def load(self) -> Array:
        import onnx

        tensor = onnx.TensorProto()
        tensor.CopyFrom(self.file.find(self.place))  # loading external data changes the message
        folder = str(self.file.path.parent) if self.file.path else ""
        try:
            return onnx.numpy_helper.to_array(tensor, folder)
        except (ValueError, TypeError, OSError, onnx.checker.ValidationError) as error:
            origin = self.file.path or "the model"
            raise InputError(f"{origin}: the weights {tensor.name} cannot be read: {error}") from None

    def _external_file(self) -> Path | None:
        """ONNX keeps external data inside the model's folder, so no other path is ever opened."""
        if self.file.path is None:
            return None
        entries = {entry.key: entry.value for entry in self.file.find(self.place).external_data}
        location = Path(entries.get("location", ""))
        if location.is_absolute() or ".." in location.parts:
            return None
        path = self.file.path.parent / location
        return path if is_file(path) else None
