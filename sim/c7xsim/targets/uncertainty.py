"""What is known of a device's speed: how sure its constants are, and which sizes and modes were measured on it.

Errors are standard deviations of natural logarithms. What no constant explains is the device's `spread`.
"""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from c7xsim.targets.releases import Release

Mode = Literal["transformer", "batch", "cores_by_frame", "cores_by_layer", "high_res"]
ARM_RATE_KEYS = ("arm.gmac_s", "arm.tensor_gb_s")
_OTHER_CONSTANTS = ("core.clock_mhz", *ARM_RATE_KEYS)


def is_constant(key: str) -> bool:
    """Tell whether the figure with this dotted key sets a speed, and so has a slope."""
    return key.startswith(("timing.", "kernels.")) or key in _OTHER_CONSTANTS


class Coverage(Struct, frozen=True):
    """The sizes and modes that one call uses, or that any of a set of measured calls used."""

    largest_tensor_bytes: int = 0  # of the layers' outputs
    modes: frozenset[Mode] = frozenset()

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage(max(self.largest_tensor_bytes, other.largest_tensor_bytes), self.modes | other.modes)


class Uncertainty(Struct, frozen=True):
    """What a fit learnt of a device. A constant that is not in `errors` is as unsure as its prior."""

    # Each constant's error, as weights on independent errors of size 1: its row of the covariance's Cholesky factor.
    # A row may stop early. Unlike a covariance, a factor stays valid when it is rounded.
    errors: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # A further, independent error of each constant whose timings scatter about the fit, as at a kernel's cliff.
    misfit: Mapping[str, float] = field(default_factory=dict)
    measured: Coverage = Coverage()
    # The releases that a user's board was timed on. The shipped fit names none, since its spread is over all of them.
    releases: frozenset[Release] = frozenset()
