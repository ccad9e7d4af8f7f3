"""Sizes, rounding, and how quantities read in messages."""

import re
from collections.abc import Sequence

KIB = 1024
MIB = 1024 * KIB

ELEMENT_BITS = {
    "bool": 8, "uint8": 8, "int8": 8, "uint16": 16, "int16": 16, "float16": 16, "bfloat16": 16,
    "uint32": 32, "int32": 32, "float32": 32, "uint64": 64, "int64": 64, "float64": 64,
}  # fmt: skip


def element_bits(element_type: str) -> int:
    """Return the width of an element. Exotic types (4-bit, float8) are held in a byte."""
    return ELEMENT_BITS.get(element_type, 8)


def ceil_div(value: int, divisor: int) -> int:
    """Divide whole numbers, and round up."""
    return -(-value // divisor)


def round_up(value: int, step: int) -> int:
    """Round a value up to a multiple of the step."""
    return ceil_div(value, step) * step


def bytes_text(count: float) -> str:
    """Write a number of bytes as in "448 KiB" or "7.7 MiB"."""
    for unit, size in (("GiB", 1024 * MIB), ("MiB", MIB), ("KiB", KIB)):
        if count >= size:
            return f"{count / size:.{0 if count >= 100 * size else 1}f} {unit}"
    return f"{count:.0f} B"


def shape_text(shape: Sequence[int | None]) -> str:
    """Write a shape as in "1x3x224x224", with ? for an open side."""
    return "x".join("?" if side is None else str(side) for side in shape) or "scalar"


def printable(text: str) -> str:
    """Replace control characters, so that a name from a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 layer" or "2 layers"."""
    return f"{count} {noun}" + ("" if count == 1 else "s")


def listed(names: Sequence[str], most: int = 4) -> str:
    """List the first few names, and say how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
