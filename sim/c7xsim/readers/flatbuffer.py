"""Read the tables of a FlatBuffer.

The `flatbuffers` and `tflite` packages do this too, but they import NumPy and 190 modules, which takes longer than
simulating a network does. The tests check this reader and tflite_schema.py against them.
"""

import struct

from msgspec import Struct


class Table(Struct, frozen=True):
    """Fields go by their position in the schema, and types by `struct`'s letters. Damage raises struct.error."""

    data: bytes
    position: int

    @staticmethod
    def root(data: bytes) -> "Table":
        return Table(data, _read(data, 0, "I"))

    def number(self, field: int, kind: str, default: int = 0) -> int:
        position = self._position(field)
        return _read(self.data, position, kind) if position else default

    def table(self, field: int) -> "Table | None":
        position = self._position(field)
        return Table(self.data, self._follow(position)) if position else None

    def length(self, field: int) -> int:
        """Of a vector; 0 if it is absent."""
        return self._vector(field)[1]

    def tables(self, field: int) -> list["Table"]:
        start, length = self._vector(field)
        return [Table(self.data, self._follow(start + 4 * index)) for index in range(length)]

    def integers(self, field: int) -> tuple[int, ...]:
        start, length = self._vector(field)
        return struct.unpack_from(f"<{length}i", self.data, start)

    def byte_view(self, field: int) -> memoryview:
        """A string or a vector of bytes, not copied."""
        return self.bytes_at(*self._vector(field))

    def bytes_at(self, start: int, length: int) -> memoryview:
        """Any stretch of the file."""
        if start + length > len(self.data):
            raise struct.error("past the end of the file")
        return memoryview(self.data)[start : start + length]

    def _position(self, field: int) -> int:
        """0 if the field is absent. A table points back to a list of its fields' offsets, which two sizes precede."""
        offsets = self.position - _read(self.data, self.position, "i")
        entry = 4 + 2 * field
        if entry >= _read(self.data, offsets, "H"):
            return 0
        offset = _read(self.data, offsets + entry, "H")
        return self.position + offset if offset else 0

    def _follow(self, position: int) -> int:
        return position + _read(self.data, position, "I")

    def _vector(self, field: int) -> tuple[int, int]:
        """Where its items start, and how many they are."""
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
