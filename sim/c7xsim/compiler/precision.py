"""Pass: choose 8 or 16 bits for every layer and tensor."""

from collections.abc import Sequence
from dataclasses import replace

from c7xsim.compiler.program import Layer
from c7xsim.graph.topology import depth_first

# The layers that can give an output of another width than their input's.
_CONVERTING = ("conv", "deconv", "fc", "matmul", "batchnorm", "activation", "eltwise")


def assign_precision(
    layers: Sequence[Layer], base_bits: int, wide_outputs: frozenset[str], wide_weights: frozenset[str]
) -> tuple[list[Layer], dict[str, int]]:
    """The layers with the width that they compute at, and each tensor's width. The two sets hold node names."""
    wide = {name for layer in layers if wide_outputs.intersection(layer.nodes) for name in layer.outputs}
    # The other layers keep their width, so it spreads through them both ways: a 16-bit Concat widens all its inputs.
    keeping = [
        layer for layer in layers if layer.type not in (*_CONVERTING, "detection", "reformat") and layer.unit != "arm"
    ]
    linked: dict[str, list[str]] = {}
    for layer in keeping:
        for name in layer.inputs:
            linked.setdefault(name, []).append(layer.outputs[0])
            linked.setdefault(layer.outputs[0], []).append(name)
    wide = set(depth_first(wide, lambda name: linked.get(name, ())))
    bits = {name: 16 if name in wide else base_bits for layer in layers for name in layer.inputs + layer.outputs}

    def computed_at(layer: Layer) -> int:
        return (
            16 if wide_weights.intersection(layer.nodes) else max(bits[name] for name in layer.inputs + layer.outputs)
        )

    return [layer if layer.unit == "arm" else replace(layer, bits=computed_at(layer)) for layer in layers], bits
