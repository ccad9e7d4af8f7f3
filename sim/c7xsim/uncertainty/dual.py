"""Numbers that carry their derivatives, so that one pass through a formula gives its slope against every constant."""

from collections.abc import Mapping
from math import log

Slopes = Mapping[str, float]  # the change in a number for each unit of a constant's natural logarithm, by dotted key


class Dual(float):
    """A float that knows what it was made of. `min` and `max` keep that; `float()` and `math` drop it.

    It is a sum of two operands, each times this number's derivative against it. A constant has its key for an operand.
    """

    __slots__ = ("terms",)
    terms: tuple["Dual | str", float, float, float]

    def __add__(self, other: float) -> "Dual":
        if other == 0 and type(other) is not Dual:  # most sums start so
            return self
        return _dual(self.real + other.real, (self, 1, other, 1))

    def __sub__(self, other: float) -> "Dual":
        return _dual(self.real - other.real, (self, 1, other, -1))

    def __rsub__(self, other: float) -> "Dual":
        return _dual(other - self.real, (self, -1, 0, 0))

    def __mul__(self, other: float) -> "Dual":
        return _dual(self.real * other.real, (self, other.real, other, self.real))

    def __truediv__(self, other: float) -> "Dual":
        quotient = self.real / other.real
        return _dual(quotient, (self, 1 / other.real, other, -quotient / other.real))

    def __rtruediv__(self, other: float) -> "Dual":
        quotient = other / self.real
        return _dual(quotient, (self, -quotient / self.real, 0, 0))

    def __rpow__(self, base: float, _: None = None) -> "Dual":
        power = base**self.real
        return _dual(power, (self, power * log(base), 0, 0))

    __radd__ = __add__
    __rmul__ = __mul__


def variable(key: str, value: float) -> Dual:
    """Return a constant's value as a number whose slope is against that constant."""
    return _dual(value, (key, value, 0, 0))


def slopes_of(number: float) -> Slopes:
    """Return a number's slopes, by the chain rule. A plain number has none."""
    slopes: dict[str, float] = {}
    pending: list[tuple[Dual | str, float]] = [(number, 1)] if type(number) is Dual else []
    while pending:
        result, weight = pending.pop()
        while weight and type(result) is Dual:
            result, derivative, other, other_derivative = result.terms
            if type(other) is Dual:
                pending.append((other, weight * other_derivative))
            weight *= derivative
        if weight and isinstance(result, str):
            slopes[result] = slopes.get(result, 0) + weight
    return slopes


def add_slopes(total: dict[str, float], slopes: Slopes) -> None:
    """Add `slopes` to `total`."""
    for key, slope in slopes.items():
        total[key] = total.get(key, 0) + slope


def _dual(value: float, terms: tuple[Dual | str, float, float, float]) -> Dual:
    number = Dual(value)
    number.terms = terms
    return number
