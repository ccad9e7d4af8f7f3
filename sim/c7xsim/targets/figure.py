"""One figure of a device: its unit and range, and where its value comes from."""

from dataclasses import MISSING, field
from typing import Any, NamedTuple

from msgspec import Struct

STATUSES = ("documented", "derived", "fitted", "assumed", "given")


class Figure(NamedTuple):
    """What a device file gives for one key."""

    value: float
    status: str  # "given" is the user's own
    source: str


class Spec(Struct, frozen=True):
    """What a device file may give for one key."""

    unit: str
    low: float
    high: float
    meaning: str
    whole: bool = False
    required: bool = True  # False for a part that some devices lack
    default: Figure | None = None  # for every device whose file is silent


def figure(unit: str, low: float, high: float, meaning: str, default: Any = MISSING) -> Any:
    """A field of a device's section. `default` is a Figure, or None if a device may lack the part."""
    if isinstance(default, Figure):
        return field(default=default.value, metadata={"spec": Spec(unit, low, high, meaning, default=default)})
    return field(default=default, metadata={"spec": Spec(unit, low, high, meaning, required=default is MISSING)})
