"""Pass: merge layers that TIDL runs as one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from c7xsim.compiler.program import Layer
from c7xsim.graph.ir import Graph, Shape, real_rank

_WITH_BIAS = ("conv", "deconv", "fc", "batchnorm")
_WITH_CLAMP = (*_WITH_BIAS, "eltwise")


def fuse_layers(layers: Sequence[Layer], graph: Graph, shapes: Mapping[str, Shape], fold_forward: bool) -> list[Layer]:
    """`fold_forward` lets a batch norm fold into the convolution after it."""
    readers = Counter(name for layer in layers for name in set(layer.inputs)) + Counter(graph.outputs)
    fused: list[Layer | None] = []
    made_by: dict[str, int] = {}
    for layer in layers:
        merged = None
        if len(layer.inputs) == 1 and readers[layer.inputs[0]] == 1 and layer.inputs[0] in made_by:
            index = made_by[layer.inputs[0]]
            producer = fused[index]
            if producer and producer.stage == layer.stage and "arm" not in (producer.kernel, layer.kernel):
                producer_op = graph.producers[layer.outputs[0]].op if layer.outputs[0] in graph.producers else ""
                merged = _merged(producer, layer, producer_op, shapes[layer.inputs[0]], fold_forward)
            if merged:
                fused[index] = None
        made_by.update(dict.fromkeys(layer.outputs, len(fused)))
        fused.append(merged or layer)
    return [layer for layer in fused if layer]


def _merged(first: Layer, second: Layer, second_op: str, between: Shape, fold_forward: bool) -> Layer | None:
    nodes = tuple(dict.fromkeys(first.nodes + second.nodes))
    if _absorbs(first, second, second_op, between):
        return replace(first, nodes=nodes, outputs=second.outputs, activated=first.activated or second.activated)
    if fold_forward and first.type == "batchnorm" and not first.activated and second.type == "conv":
        return replace(second, nodes=nodes, inputs=first.inputs)
    return None


def _absorbs(first: Layer, second: Layer, second_op: str, between: Shape) -> bool:
    if second.type == "reshape":
        return first.type == "reshape" or (first.type != "detection" and real_rank(between[1:]) <= 1)
    if second_op == "DepthToSpace":
        return first.kernel == "dense" and first.type == "conv" and first.window.strides == (1, 1)
    if second.type != "batchnorm":
        return False
    if second_op in ("Relu", "Clip"):
        return first.type in _WITH_CLAMP
    # No fusion of a leaky ReLU into a convolution is documented.
    return not first.activated and (first.type == "batchnorm" if second.activated else first.type in _WITH_BIAS)
