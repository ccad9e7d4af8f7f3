"""Users' text as typed values. `place` says where the text came from, for the error."""

import math
import re
from collections.abc import Sequence
from typing import TypeVar

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean, quoted

Size = tuple[int, int]
Choice = TypeVar("Choice", int, str)


def as_number(value: object, place: str, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        number = float(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{place}: {quoted(value)} is not a number.")
    if not low <= number <= high:
        allowed = f"at least {low:.10g}" if high == math.inf else f"between {low:.10g} and {high:.10g}"
        raise InputError(f"{place}: {number:.10g} is out of range; it must be {allowed}.")
    return number


def as_int(value: object, place: str, low: float = -math.inf, high: float = math.inf) -> int:
    number = as_number(value, place, low, high)
    if not number.is_integer():
        raise InputError(f"{place}: {quoted(value)} is not a whole number.")
    return int(number)


def as_flag(value: object, place: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise InputError(f"{place}: {quoted(value)} is neither on (1, true) nor off (0, false).")
    return word in ("1", "true", "yes", "on")


def as_choice(value: object, place: str, choices: Sequence[Choice]) -> Choice:
    by_text = {str(choice): choice for choice in choices}
    word = str(value).strip().lower()
    if word not in by_text:
        raise InputError(f"{place}: {quoted(value)} is not one of {', '.join(by_text)}.{did_you_mean(word, by_text)}")
    return by_text[word]


def as_names(value: object) -> tuple[str, ...]:
    """A comma-separated string, or a list of them."""
    parts = value if isinstance(value, list | tuple) else [value]
    texts = (str(part) for part in parts if isinstance(part, str | int | float))
    return tuple(name for text in texts for piece in text.split(",") if (name := piece.strip().strip("\"'")))


def as_size(value: object, place: str) -> Size:
    """Height and width, from a pair, "512x1024", or one number for a square."""
    sides = list(value) if isinstance(value, tuple | list) else re.split(r"\s*[xX*\u00d7]\s*", str(value).strip())
    if len(sides) not in (1, 2) or not all(re.fullmatch(r"-?\d+", str(side)) for side in sides):
        raise InputError(f"{place}: {quoted(value)} is not a size. Write height x width, as in 512x1024.")
    return as_int(sides[0], place, 1, limits.SIDE_PIXELS), as_int(sides[-1], place, 1, limits.SIDE_PIXELS)
