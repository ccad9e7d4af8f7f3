"""Pass: choose 8 or 16 bits for every layer and tensor."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from c7xsim.compiler.program import Layer
from c7xsim.graph.topology import depth_first
from c7xsim.targets import kernels

_WIDE_BITS = 16


def assign_precision(
    layers: Sequence[Layer], base_bits: int, wide_outputs: frozenset[str], wide_weights: frozenset[str]
) -> tuple[list[Layer], dict[str, int]]:
    """The layers with the width that they compute at, and each tensor's width. The two sets hold node names."""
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
        if layer.kernel is kernels.ARM or layer.bits == bits:
            assigned.append(layer)
        else:
            assigned.append(replace(layer, bits=bits))
    return assigned, tensor_bits


def _wide_tensors(layers: Sequence[Layer], wide_outputs: frozenset[str]) -> set[str]:
    """Width spreads both ways through a layer that cannot change it: a 16-bit Concat widens all its inputs."""
    asked: list[str] = []
    same_width: defaultdict[str, list[str]] = defaultdict(list)
    for layer in layers:
        if wide_outputs.intersection(layer.nodes):
            asked += layer.outputs
        if layer.kind.sets_width or layer.kernel is kernels.ARM:
            continue
        for name in layer.inputs:
            same_width[name].append(layer.outputs[0])
            same_width[layer.outputs[0]].append(name)
    return set(depth_first(asked, same_width.__getitem__))
