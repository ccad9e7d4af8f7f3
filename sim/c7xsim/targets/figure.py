"""One figure of a device: its unit and range, and where its value comes from."""

from dataclasses import MISSING, field
from typing import Any, NamedTuple

STATUSES = ("documented", "derived", "fitted", "assumed", "given")


class Spec(NamedTuple):
    """What a device file may give for one key."""

    unit: str
    low: float
    high: float
    meaning: str
    whole: bool = False
    required: bool = True


class Figure(NamedTuple):
    """What a device file gives for one key."""

    value: float
    status: str  # "given" is the user's own
    source: str


def figure(unit: str, low: float, high: float, meaning: str, default: Any = MISSING) -> Any:
    """A field of a device's section. With a default, a device may lack it."""
    spec = Spec(unit, low, high, meaning, required=default is MISSING)
    return field(default=default, metadata={"spec": spec})
