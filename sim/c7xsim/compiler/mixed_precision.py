"""TI's automatic mixed precision: layers are widened to 16 bits for as long as the latency stays under a cap.

TI's compiler picks the layers by their errors on the calibration images, which no simulation has. What can be known
is the slowest outcome, so layers are widened until the cap is reached.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache

from msgspec import Struct

from c7xsim.compiler.program import Program
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.findings.modes import MIXED_PRECISION_ASSUMED
from c7xsim.targets.options import Options


class Widening(Struct, frozen=True):
    """The options that name the 16-bit layers, and a note that says how they were chosen."""

    options: Options
    note: Finding


def is_automatic(target: Target) -> bool:
    """Whether the options leave the choice of 16-bit layers to the compiler."""
    return target.bits == 8 and (target.options.mixed_precision_factor or 1) > 1


def widen_to_cap(program: Program, target: Target, cycles_with: Callable[[Options], float]) -> Widening:
    """`cycles_with` compiles and times the network with some options changed."""
    named = target.options.features_16bit or ()
    factor = target.options.mixed_precision_factor or 1
    # The smallest layers go first, so that the time comes close to the cap.
    layers = [layer for layer in program.layers if layer.unit == "mma" and layer.nodes]
    names = tuple(layer.nodes[0] for layer in sorted(layers, key=lambda layer: layer.products))

    def widening(count: int) -> Options:
        return Options(features_16bit=named + names[:count], mixed_precision_factor=1)

    @cache
    def slow_down(count: int) -> float:
        return cycles_with(widening(count)) / narrow_cycles

    narrow_cycles = cycles_with(Options(features_16bit=(), weights_16bit=())) or 1
    count = bisect_right(range(1, len(names) + 1), factor, key=slow_down)
    note = MIXED_PRECISION_ASSUMED.raised(factor=factor, widened=count, layers=len(names), reached=slow_down(count))
    return Widening(widening(count), note)
