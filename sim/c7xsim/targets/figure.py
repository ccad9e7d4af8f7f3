"""How a device's figures are declared: their units and ranges, their sources, and their priors for a fit."""

from math import log
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import fields, replace

MEASURED = "measured on your board"  # the status of a figure that `calibrate` has measured
STATUSES = ("documented", "derived", "fitted", "assumed", "given", MEASURED)
GENERATIONS = ("c7100", "c7120", "c7504", "c7524")  # of the C7x core; the chips of one share its constants


class Figure(NamedTuple):
    """What a device file gives for one key."""

    value: float
    status: str  # "given" is the user's own
    source: str


class Prior(Struct, frozen=True):
    """What is known of a timing constant, on some core generations, before any fit to whole networks."""

    value: float
    low: float  # the shipped fit stays within these bounds; a user's board may lie outside them
    high: float
    status: str
    source: str
    generations: tuple[str, ...] = GENERATIONS
    fitted: bool = False  # the shipped fit moves it, and otherwise holds it at `value`
    key: str = ""  # the constant's dotted key, which timing.PRIORS fills in

    @property
    def figure(self) -> Figure:
        """The figure that a device has while the constant is held."""
        return Figure(self.value, self.status, self.source)

    @property
    def error(self) -> float:
        """The standard deviation of the constant's logarithm. The bounds are taken to be four of them apart."""
        return log(self.high / self.low) / 4


class Spec(Struct, frozen=True):
    """What a device file may give for one key."""

    unit: str
    low: float
    high: float
    meaning: str
    whole: bool = False
    required: bool = True  # False for a part that some devices lack
    default: Figure | None = None  # for every device whose file is silent
    priors: tuple[Prior, ...] = ()  # a timing constant has exactly one for each generation


def figure(unit: str, low: float, high: float, meaning: str, default: Figure | None = None) -> Any:
    """Declare a field of a device's section. The field's default is its Spec, which `specs_of` collects."""
    return Spec(unit, low, high, meaning, default=default)


def optional_figure(unit: str, low: float, high: float, meaning: str) -> Any:
    """Declare a field for a part that a device may lack. Its value is then None."""
    return Spec(unit, low, high, meaning, required=False)


def constant(unit: str, low: float, high: float, meaning: str, *priors: Prior) -> Any:
    """Declare a timing constant. `low` and `high` limit what a user may set; each prior has tighter bounds."""
    return Spec(unit, low, high, meaning, priors=priors)


def specs_of(section: str, kind: type[Struct]) -> dict[str, Spec]:
    """Return the specs of a section's fields, by dotted key."""
    return {f"{section}.{field.name}": replace(field.default, whole=field.type is int) for field in fields(kind)}
