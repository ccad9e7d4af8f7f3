"""Read the tables of a FlatBuffer.

The `flatbuffers` and `tflite` packages do this too, but they import NumPy and 190 modules, which takes longer than
simulating a network does. The tests check this reader and schema.py against them."""

import struct

from msgspec import Struct


class FlatTable(Struct, frozen=True):
    """One table of a FlatBuffer. Reading a damaged one raises struct.error.

    A field is given by its position in the schema, and its type by a format letter of `struct`.
    """

    data: bytes
    position: int

    @staticmethod
    def root(data: bytes) -> "FlatTable":
        return FlatTable(data, _read(data, 0, "I"))

    def number(self, field: int, kind: str, default: int = 0) -> int:
        position = self._position(field)
        return _read(self.data, position, kind) if position else default

    def table(self, field: int) -> "FlatTable | None":
        position = self._position(field)
        return FlatTable(self.data, self._follow(position)) if position else None

    def length(self, field: int) -> int:
        """Return the length of a vector field, or 0 if it is absent."""
        return self._vector(field)[1]

    def tables(self, field: int) -> list["FlatTable"]:
        start, length = self._vector(field)
        return [FlatTable(self.data, self._follow(start + 4 * index)) for index in range(length)]

    def integers(self, field: int) -> tuple[int, ...]:
        start, length = self._vector(field)
        return struct.unpack_from(f"<{length}i", self.data, start)

    def byte_view(self, field: int) -> memoryview:
        """Return a string field or a vector of bytes, without copying it."""
        return self.bytes_at(*self._vector(field))

    def bytes_at(self, start: int, length: int) -> memoryview:
        """Return a range of the file's bytes, without copying it."""
        if start + length > len(self.data):
            raise struct.error("past the end of the file")
        return memoryview(self.data)[start : start + length]

    def _position(self, field: int) -> int:
        """Return the field's position in the file, or 0 if it is absent.

        A table points back to its vtable, which holds two sizes and then the offset of each field.
        """
        offsets = self.position - _read(self.data, self.position, "i")
        entry = 4 + 2 * field
        if entry >= _read(self.data, offsets, "H"):
            return 0
        offset = _read(self.data, offsets + entry, "H")
        return self.position + offset if offset else 0

    def _follow(self, position: int) -> int:
        return position + _read(self.data, position, "I")

    def _vector(self, field: int) -> tuple[int, int]:
        """Return the position of a vector's first item, and its length."""
        position = self._position(field)
        if not position:
            return 0, 0
        vector = self._follow(position)
        return vector + 4, _read(self.data, vector, "I")


def _read(data: bytes, position: int, kind: str) -> int:
    if position < 0:  # struct would count from the end
        raise struct.error("before the start of the file")
    value: int = struct.unpack_from("<" + kind, data, position)[0]
    return value
