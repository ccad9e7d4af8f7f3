"""The ONNX file behind a model. It is read again, once, if its weights or metadata are needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file, read_bytes
from c7xsim.graph.ir import Array, ProtoPath

if TYPE_CHECKING:
    import onnx

STANDARD_DOMAINS = ("", "ai.onnx")


def type_number(dtype: str) -> int:
    """Return ONNX's number for an element type."""
    import onnx

    name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(dtype, dtype.upper())
    return int(onnx.TensorProto.DataType.Value(name))


def stated_sides(info: "onnx.ValueInfoProto") -> tuple[int | None, ...] | None:
    """Return the shape that the file states, with None for each open side, or None if it states no shape."""
    if not info.type.tensor_type.HasField("shape"):
        return None
    sides: list[int | None] = []
    for side in info.type.tensor_type.shape.dim:
        is_fixed = side.HasField("dim_value") and side.dim_value >= 0
        sides.append(side.dim_value if is_fixed else None)
    return tuple(sides)


def standard_opset(proto: "onnx.ModelProto") -> int:
    """Return the version of ONNX's own operators that the model uses, or 0 if it names none."""
    for entry in proto.opset_import:
        if entry.domain in STANDARD_DOMAINS:
            return int(entry.version)
    return 0


class OnnxFile(Struct, frozen=True, dict=True):
    """A file on disk, or a model's bytes in memory."""

    path: Path | None = None
    stamp: tuple[int, int] | None = None  # the file's size and time of change when it was first read
    data: bytes = b""

    @staticmethod
    def at(path: Path) -> "OnnxFile":
        return OnnxFile(path.absolute(), _stamp(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the path, so that a worker process is not sent the weights that this process may have loaded."""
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

    @property
    def opset(self) -> int:
        return standard_opset(self.proto)

    def find(self, place: ProtoPath) -> Any:
        """Return the protobuf message at this place in the main graph."""
        found: Any = self.proto.graph
        for step in place:
            found = found[step] if isinstance(step, int) else getattr(found, step)
        return found


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class StoredWeights(Struct, frozen=True):
    """A tensor in an ONNX file, or in the external data beside it."""

    file: OnnxFile
    place: ProtoPath
    is_inside: bool  # the file itself holds its values
    external_name: str  # of the file that does, if it names one

    @staticmethod
    def of(tensor: "onnx.TensorProto", file: OnnxFile, place: ProtoPath) -> "StoredWeights":
        """Record where the values are, so that asking whether they exist never reads the model again."""
        if tensor.data_location == tensor.EXTERNAL:
            entries = {entry.key: entry.value for entry in tensor.external_data}
            return StoredWeights(file, place, is_inside=False, external_name=str(entries.get("location", "")))
        return StoredWeights(file, place, _holds_values(tensor), external_name="")

    def exist(self) -> bool:
        """Tell whether the values exist.

        External data is looked for only inside the model's folder, as ONNX requires.
        """
        if self.is_inside or self.file.path is None:
            return self.is_inside
        location = Path(self.external_name)
        if location.is_absolute() or ".." in location.parts:
            return False
        return is_file(self.file.path.parent / location)

    def load(self) -> Array:
        import onnx

        with self._reading():
            return onnx.numpy_helper.to_array(self.proto())

    def proto(self) -> "onnx.TensorProto":
        """Return a copy of the tensor's message, with any external data brought inside."""
        import onnx

        tensor = onnx.TensorProto()
        tensor.CopyFrom(self.file.find(self.place))
        if tensor.data_location == tensor.EXTERNAL and self.file.path:
            with self._reading():
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(self.file.path.parent))
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
        return tensor

    @contextmanager
    def _reading(self) -> Iterator[None]:
        import onnx

        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, OSError, onnx.checker.ValidationError) as error:
            name = self.file.find(self.place).name
            raise InputError(f"{self.file.path or 'the model'}: the weights {name} cannot be read: {error}") from None


def _holds_values(tensor: "onnx.TensorProto") -> bool:
    """Tell whether the message holds values. A weight-free file may leave the field out, or leave it empty."""
    if tensor.HasField("raw_data"):
        return bool(tensor.raw_data)
    lists = (tensor.float_data, tensor.double_data, tensor.int32_data, tensor.int64_data, tensor.uint64_data)
    return any(lists) or bool(tensor.string_data)
