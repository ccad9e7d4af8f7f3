"""Users' text as typed values. `place` says where the text came from, for the error."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import TypeVar

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Place, did_you_mean, quoted

Size = tuple[int, int]
Choice = TypeVar("Choice", int, str)

_ON = ("1", "true", "yes", "on")
_OFF = ("0", "false", "no", "off")


def as_number(value: object, place: Place, low: float = -math.inf, high: float = math.inf) -> float:
    """Read a finite number within the bounds."""
    number = _to_float(value)
    if not math.isfinite(number):
        raise InputError(place, f": {quoted(value)} is not a number.")
    if not low <= number <= high:
        allowed = f"at least {low:.10g}" if high == math.inf else f"between {low:.10g} and {high:.10g}"
        raise InputError(place, f": {number:.10g} is out of range; it must be {allowed}.")
    return number


def _to_float(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return math.nan
    try:
        return float(value)
    except (ValueError, OverflowError):
        return math.nan


def as_int(value: object, place: Place, low: float = -math.inf, high: float = math.inf) -> int:
    """Read a whole number within the bounds."""
    number = as_number(value, place, low, high)
    if not number.is_integer():
        raise InputError(place, f": {quoted(value)} is not a whole number.")
    return int(number)


def as_flag(value: object, place: Place) -> bool:
    """Read on or off, in any of the usual words."""
    word = str(value).strip().lower()
    if word not in _ON + _OFF:
        raise InputError(place, f": {quoted(value)} is neither on (1, true) nor off (0, false).")
    return word in _ON


def as_choice(value: object, place: Place, choices: Sequence[Choice]) -> Choice:
    """Read one of the choices, typed in any case."""
    by_text = {str(choice).lower(): choice for choice in choices}
    word = str(value).strip().lower()
    if word not in by_text:
        spelled = [str(choice) for choice in choices]
        raise InputError(place, f": {quoted(value)} is not one of {', '.join(spelled)}.{did_you_mean(word, spelled)}")
    return by_text[word]


def as_names(value: object) -> tuple[str, ...]:
    """Read names from a comma-separated string, or from a list of such strings."""
    parts = value if isinstance(value, list | tuple) else [value]
    names = []
    for part in parts:
        if isinstance(part, str | int | float):
            names += [piece.strip().strip("\"'") for piece in str(part).split(",")]
    return tuple(filter(None, names))


def as_size(value: object, place: Place) -> Size:
    """Read a height and width from a pair, "512x1024", or one number for a square."""
    sides = _sides_of(value)
    if len(sides) not in (1, 2):
        raise InputError(place, f": {quoted(value)} is not a size. Write height x width, as in 512x1024.")
    height = as_int(sides[0], place, 1, limits.SIDE_PIXELS)
    width = as_int(sides[-1], place, 1, limits.SIDE_PIXELS)
    return height, width


def as_shape(value: object, place: Place) -> tuple[int, ...]:
    """Read a tensor's whole shape from a sequence, "1x16000" or "1,16000"."""
    sides = _sides_of(value.replace(",", "x").strip("[]() ") if isinstance(value, str) else value)
    if not sides:
        raise InputError(place, f": {quoted(value)} is not a shape. Write every side, as in 1x16000.")
    return tuple(as_int(side, place, 1, limits.TENSOR_ELEMENTS) for side in sides)


def _sides_of(value: object) -> Sequence[object]:
    """Split a size or a shape into its sides. There are none unless all are whole numbers."""
    sides = value if isinstance(value, tuple | list) else re.split(r"\s*[xX*\u00d7]\s*", str(value).strip())
    return sides if all(re.fullmatch(r"-?\d+", str(side)) for side in sides) else ()
