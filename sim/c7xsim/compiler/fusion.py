"""Pass: merge layers that TIDL runs as one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from c7xsim.compiler.program import Layer
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Graph, Shape, real_rank
from c7xsim.targets import kernels

_CLAMPS = ("Relu", "Clip")


def fuse_layers(layers: Sequence[Layer], graph: Graph, shapes: Mapping[str, Shape], fold_forward: bool) -> list[Layer]:
    """Merge layers into their neighbours. `fold_forward` lets a batch norm fold into the convolution after it."""
    readers = Counter(graph.outputs)
    for layer in layers:
        readers.update(set(layer.inputs))
    fused: dict[int, Layer] = {}  # by the position of the last layer merged into it
    written_at: dict[str, int] = {}
    for position, layer in enumerate(layers):
        fused[position] = layer
        written_at.update(dict.fromkeys(layer.outputs, position))
        if len(layer.inputs) != 1:
            continue
        (between,) = layer.inputs
        if readers[between] != 1 or written_at.get(between) not in fused:
            continue
        merged = _merged(fused[written_at[between]], layer, shapes[between], fold_forward)
        if merged:
            del fused[written_at[between]]
            fused[position] = merged
    return list(fused.values())


def _merged(first: Layer, second: Layer, between: Shape, fold_forward: bool) -> Layer | None:
    if first.stage != second.stage or first.on_arm or second.on_arm:
        return None
    nodes = tuple(dict.fromkeys(first.nodes + second.nodes))
    if _absorbs(first, second, between):
        return replace(first, nodes=nodes, outputs=second.outputs, activated=first.activated or second.activated)
    # Once it has taken in a Reshape, its channels are no longer the convolution's.
    is_plain_norm = first.kind is kinds.BATCHNORM and not first.activated and first.shape == between
    if fold_forward and is_plain_norm and second.kind is kinds.CONV:
        return replace(second, nodes=nodes, inputs=first.inputs)
    return None


def _absorbs(first: Layer, second: Layer, between: Shape) -> bool:
    if second.kind is kinds.RESHAPE:
        is_one_row = real_rank(between[1:]) <= 1
        return first.kind is kinds.RESHAPE or (first.kind is not kinds.DETECTION and is_one_row)
    if second.op == "DepthToSpace":
        return first.kind is kinds.CONV and first.kernel is kernels.DENSE and first.window.strides == (1, 1)
    if second.kind is not kinds.BATCHNORM:
        return False
    if second.op in _CLAMPS:
        return first.kind.absorbs != "nothing"
    if first.activated:
        return False
    if second.activated:  # no fusion of a leaky ReLU into a convolution is documented
        return first.kind is kinds.BATCHNORM
    return first.kind.absorbs == "scale_and_clamp"
