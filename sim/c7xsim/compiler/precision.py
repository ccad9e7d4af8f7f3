"""Pass: choose 8 or 16 bits for every layer and tensor, as the options name them or as TI's automatic mode would."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.compiler.program import Layer, Program
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.findings.modes import MIXED_PRECISION_ASSUMED
from c7xsim.graph.topology import depth_first
from c7xsim.targets.options import Options

_WIDE_BITS = 16


def assign_precision(
    layers: Sequence[Layer], base_bits: int, wide_outputs: frozenset[str], wide_weights: frozenset[str]
) -> tuple[list[Layer], dict[str, int]]:
    """Return the layers with the width that they compute at, and each tensor's width. The two sets hold node names."""
    wide = _wide_tensors(layers, wide_outputs)
    tensor_bits = {}
    assigned = []
    for layer in layers:
        tensors = layer.inputs + layer.outputs
        for name in tensors:
            tensor_bits[name] = _WIDE_BITS if name in wide else base_bits
        bits = base_bits
        if wide.intersection(tensors) or wide_weights.intersection(layer.nodes):
            bits = _WIDE_BITS
        if layer.on_arm or layer.bits == bits:
            assigned.append(layer)
        else:
            assigned.append(replace(layer, bits=bits))
    return assigned, tensor_bits


def _wide_tensors(layers: Sequence[Layer], wide_outputs: frozenset[str]) -> set[str]:
    """Return the 16-bit tensors.

    Width spreads through a layer that cannot change it, so a 16-bit Concat widens all its inputs.
    """
    asked: list[str] = []
    same_width: defaultdict[str, list[str]] = defaultdict(list)
    for layer in layers:
        if wide_outputs.intersection(layer.nodes):
            asked += layer.outputs
        if layer.kind.sets_width or layer.on_arm:
            continue
        for name in layer.inputs:
            same_width[name].append(layer.outputs[0])
            same_width[layer.outputs[0]].append(name)
    return set(depth_first(asked, same_width.__getitem__))


class Widening(Struct, frozen=True):
    """The options that name the 16-bit layers, and a note that says how they were chosen."""

    options: Options
    note: Finding


def is_automatic(target: Target) -> bool:
    """Return whether the options leave the choice of 16-bit layers to the compiler."""
    return target.bits == 8 and (target.options.mixed_precision_factor or 1) > 1


def widen_to_cap(program: Program, target: Target, cycles_with: Callable[[Options], float]) -> Widening:
    """Widen layers to 16 bits while the latency stays under the cap of TI's automatic mixed precision.

    TI's compiler picks layers by their errors on the calibration images, so only the slowest outcome can be known.
    `cycles_with` compiles and times the network with some options changed.
    """
    named = target.options.features_16bit or ()
    factor = target.options.mixed_precision_factor or 1
    # The smallest layers go first, so that the time comes close to the cap.
    layers = [layer for layer in program.layers if layer.unit == "mma" and layer.nodes]
    names = tuple(layer.nodes[0] for layer in sorted(layers, key=lambda layer: layer.all_macs))

    def widening(count: int) -> Options:
        return Options(features_16bit=named + names[:count], mixed_precision_factor=1)

    @cache
    def slow_down(count: int) -> float:
        return cycles_with(widening(count)) / narrow_cycles

    narrow_cycles = cycles_with(Options(features_16bit=(), weights_16bit=())) or 1
    count = bisect_right(range(1, len(names) + 1), factor, key=slow_down)
    note = MIXED_PRECISION_ASSUMED.raised(factor=factor, widened=count, layers=len(names), reached=slow_down(count))
    return Widening(widening(count), note)
