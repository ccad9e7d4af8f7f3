"""Numbers that carry their derivatives, so that one pass through a formula gives its slope against every constant."""

from collections.abc import Mapping
from math import log

Slopes = Mapping[str, float]  # the change in a number for each unit of a constant's natural logarithm, by dotted key
_NONE: Slopes = {}


class Dual(float):
    """A float with slopes. `min` and `max` keep the slopes of their choice; `float()` and `math` drop them."""

    __slots__ = ("slopes",)
    slopes: Slopes

    def __add__(self, other: float) -> "Dual":
        return _dual(self.real + other.real, self.slopes, 1, slopes_of(other), 1)

    def __sub__(self, other: float) -> "Dual":
        return _dual(self.real - other.real, self.slopes, 1, slopes_of(other), -1)

    def __rsub__(self, other: float) -> "Dual":
        return _dual(other - self.real, self.slopes, -1)

    def __mul__(self, other: float) -> "Dual":
        return _dual(self.real * other.real, self.slopes, other.real, slopes_of(other), self.real)

    def __truediv__(self, other: float) -> "Dual":
        quotient = self.real / other.real
        return _dual(quotient, self.slopes, 1 / other.real, slopes_of(other), -quotient / other.real)

    def __rtruediv__(self, other: float) -> "Dual":
        quotient = other / self.real
        return _dual(quotient, self.slopes, -quotient / self.real)

    def __rpow__(self, base: float, _: None = None) -> "Dual":
        power = base**self.real
        return _dual(power, self.slopes, power * log(base))

    __radd__ = __add__
    __rmul__ = __mul__


def variable(key: str, value: float) -> Dual:
    """Return a constant's value as a number whose slope is against that constant."""
    return _dual(value, {key: value}, 1)


def slopes_of(number: float) -> Slopes:
    """Return a number's slopes. A plain number has none."""
    return number.slopes if type(number) is Dual else _NONE


def add_slopes(total: dict[str, float], slopes: Slopes, weight: float = 1) -> None:
    """Add a multiple of `slopes` to `total`."""
    for key, slope in slopes.items():
        total[key] = total.get(key, 0) + slope * weight


def _dual(value: float, first: Slopes, first_weight: float, second: Slopes = _NONE, second_weight: float = 0) -> Dual:
    number = Dual(value)
    if first_weight == 1 and not second:
        number.slopes = first
        return number
    number.slopes = slopes = {key: slope * first_weight for key, slope in first.items()}
    if second:
        add_slopes(slopes, second, second_weight)
    return number
