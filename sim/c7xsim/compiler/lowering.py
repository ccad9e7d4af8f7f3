"""The compiler pass that turns each node into the layer, or layers, that TIDL runs for it."""

from math import prod

from msgspec.structs import replace

from c7xsim.compiler.program import HeadKind, Layer, Scoring, dims_of
from c7xsim.compiler.rules.rule import Slow
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.control_flow import body_work
from c7xsim.graph.ir import Graph, Node, Shape, real_rank
from c7xsim.graph.macs import node_timed_macs
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import window_of
from c7xsim.targets import behaviour, kernels
from c7xsim.targets.releases import Release

_DETECTION_RECORD = 7  # floats for each box that the detection layer keeps
_LARGEST_RESIZE_STEP = 4
# Assumed where a config states none: the values in most of TI's files.
_USUAL_THRESHOLD = 0.3
_USUAL_TOP_K = 200


def arm_layer(graph: Graph, node: Node, stage: int, refused: bool) -> Layer:
    """Return the layer by which the Arm runs the node, in floating point."""
    layer = _plain_layer(graph, node, stage)
    return replace(layer, kernel=kernels.ARM, bits=32, refused=refused, body=body_work(graph, node))


def lower(graph: Graph, node: Node, stage: int, release: Release, slow: list[Slow]) -> list[Layer]:
    """Return the layers by which the C7x runs the node. A tensor that one of them adds has that layer's `shape`."""
    layer = _specialised(_plain_layer(graph, node, stage), graph, node, release)
    for limit in slow:
        layer = _slowed(layer, limit)
    if layer.kind is kinds.RESIZE:
        return _resize_steps(layer, graph.in_shape(node))
    if layer.kind is kinds.DETECTION:
        return _detection_steps(graph, node, layer)
    if node.op == "Split":
        return [_for_output(graph, layer, name) for name in layer.outputs]
    if node.op == "SiLU" and not behaviour.SILU_IS_ONE_LAYER.on(release):
        return _sigmoid_and_multiply(layer, node)
    if len(layer.outputs) > 1:  # the others are statistics or masks, which TIDL does not compute
        return [replace(layer, outputs=layer.outputs[:1])]
    return [layer]


def _plain_layer(graph: Graph, node: Node, stage: int) -> Layer:
    operator = operator_named(node.op)
    weights = 0
    if operator.kind.weighted or node.op == "Gather":
        for tensor in graph.operands(node)[:2]:
            if tensor and tensor.constant and tensor.elements > 1:
                weights += tensor.elements
    macs = node_timed_macs(graph, node)
    is_published = operator.mac_formula is not None and operator.mac_formula.in_macs
    return Layer(
        name=node.name,
        op=node.op,
        kind=operator.kind,
        kernel=operator.kernel,
        nodes=tuple(dict.fromkeys(node.sources + node.absorbed)),
        inputs=tuple(graph.variable_inputs(node)),
        outputs=tuple(name for name in node.outputs if name and not graph.tensors[name].constant),
        shape=graph.out_shape(node),
        stage=stage,
        weights=weights,
        macs=macs if is_published else 0,
        all_macs=macs,
    )


def _specialised(layer: Layer, graph: Graph, node: Node, release: Release) -> Layer:
    """Return the operator's usual layer, unless the node's operands or the release call for another."""
    operation = Operation.of(graph, node)
    if layer.kernel is kernels.DENSE:
        window = window_of(operation)
        is_depthwise = window.is_depthwise(in_channels=operation.shape()[1])
        return replace(layer, window=window, kernel=kernels.DEPTHWISE if is_depthwise else kernels.DENSE)
    if layer.kernel is kernels.POOL:
        return replace(layer, window=window_of(operation))
    if layer.kind is kinds.FC:
        kind = kinds.FC if operation.tensor(1).constant else kinds.MATMUL
        return replace(layer, kind=kind, inner=layer.macs // prod(layer.shape))
    if layer.kind is kinds.ELTWISE and _is_affine(graph, node):
        return replace(layer, kind=kinds.BATCHNORM, kernel=kernels.BATCHNORM)
    if layer.kind is kinds.BATCHNORM and node.op != "BatchNormalization":
        return replace(layer, activated=True)
    if layer.kind is kinds.RESHAPE and behaviour.RESHAPE_MOVES_DATA.on(release):
        return replace(layer, kernel=kernels.COPY)
    if layer.kind is kinds.RESIZE and operation.attr("mode", "nearest") != "nearest":
        return replace(layer, kernel=kernels.RESIZE_LINEAR)
    return layer


def _slowed(layer: Layer, limit: Slow) -> Layer:
    if limit.unaided_lookup and layer.kernel is kernels.LOOKUP:
        return replace(layer, kernel=kernels.LOOKUP_UNAIDED)
    return replace(layer, slowdown=limit.slowdown or layer.slowdown)


def _is_affine(graph: Graph, node: Node) -> bool:
    """Return whether the node scales or shifts by a constant scalar or vector."""
    constants = [tensor for tensor in graph.operands(node) if tensor and tensor.constant]
    if node.op not in ("Add", "Mul", "Sub", "Div") or len(constants) != 1:
        return False
    if node.op == "Div" and not graph.tensors[node.inputs[1]].constant:
        return False
    shape = constants[0].shape
    along_channels = len(graph.out_shape(node)) != 4 or prod(shape) in (1, dims_of(shape).channels)
    return real_rank(shape) <= 1 and along_channels


def _for_output(graph: Graph, layer: Layer, output: str) -> Layer:
    index = layer.outputs.index(output)
    name = f"{layer.name}:{index}" if index else layer.name
    return replace(layer, name=name, outputs=(output,), shape=graph.tensors[output].shape)


def _sigmoid_and_multiply(layer: Layer, node: Node) -> list[Layer]:
    """Return the two layers of a SiLU on releases that do not fuse it."""
    gate = replace(layer, nodes=node.sources[:1], outputs=(f"{node.name}:gate",))
    multiply = replace(
        layer,
        name=node.sources[-1] if node.sources else node.name,
        kind=kinds.ELTWISE,
        kernel=kernels.ELTWISE,
        nodes=layer.nodes[1:],
        inputs=layer.inputs + gate.outputs,
    )
    return [gate, multiply]


def _resize_steps(layer: Layer, source: Shape) -> list[Layer]:
    """Above x4, TIDL goes in steps of x4 and x2."""
    scale = layer.shape[-1] // source[-1]
    if scale.bit_count() != 1 or layer.shape[-2:] != tuple(side * scale for side in source[-2:]):
        return [layer]
    steps: list[Layer] = []
    inputs = layer.inputs
    while scale > _LARGEST_RESIZE_STEP:
        scale //= _LARGEST_RESIZE_STEP
        shape = (*source[:-2], layer.shape[-2] // scale, layer.shape[-1] // scale)
        name = f"{layer.name}:x{_LARGEST_RESIZE_STEP}_{len(steps) + 1}"
        steps.append(replace(layer, name=name, inputs=inputs, outputs=(name,), shape=shape))
        inputs = (name,)
    return [*steps, replace(layer, inputs=inputs)]


def _head_kind(detection: Node) -> HeadKind:
    if detection.attrs.get("block") == "tidl_yolo":
        return "objectness"
    if detection.attrs.get("code_type") == "CODE_TYPE_DIST2BBOX":
        return "anchor-free"
    return "softmax" if detection.attrs.get("score_converter") == "softmax" else "sigmoid"


def _detection_steps(graph: Graph, node: Node, layer: Layer) -> list[Layer]:
    """One layer finds the boxes; one more for each output lays them out."""
    boxes = dims_of(layer.shape).height
    records = (layer.shape[0], boxes * _DETECTION_RECORD)
    scoring = Scoring(
        threshold=node.attrs.get("confidence_threshold", _USUAL_THRESHOLD),
        top_k=node.attrs.get("top_k", _USUAL_TOP_K),
        head=_head_kind(node),
    )
    search = replace(layer, outputs=(f"{layer.name}:boxes",), shape=records, weights=0, scoring=scoring)
    reformat = replace(layer, kind=kinds.REFORMAT, kernel=kernels.REFORMAT, nodes=(), inputs=search.outputs, weights=0)
    steps = [search]
    for name in layer.outputs:
        steps.append(replace(_for_output(graph, reformat, name), name=name))
    return steps
