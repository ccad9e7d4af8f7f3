"""Pass: turn each node into the layer, or layers, that TIDL runs for it."""

from dataclasses import replace
from math import prod

from c7xsim.compiler.program import Layer, dims_of
from c7xsim.compiler.rules.rule import Rule
from c7xsim.graph.ir import Graph, Node, Shape, real_rank
from c7xsim.graph.macs import node_macs, other_products
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import window_of
from c7xsim.targets.releases import Release

# Operators, and the type and kernel of their layer.
_KINDS = {
    "MaxPool AveragePool": ("pool", "pool"),
    "GlobalAveragePool GlobalMaxPool": ("pool", "reduce"),
    "Add Mul Sum Sub Max Min Where And Or Xor Equal Greater GreaterOrEqual Less LessOrEqual": ("eltwise", "eltwise"),
    "Div Mod": ("eltwise", "divide"),
    "BatchNormalization Relu Clip PRelu LeakyRelu Neg Abs Not": ("batchnorm", "batchnorm"),
    "Sigmoid SiLU Swish Tanh HardSigmoid HardSwish Elu Mish GeluPattern Exp Log Sqrt Pow Floor Ceil Round Sign "
    "Sin Asin Asinh Cos Cosh Acos Tan Atan Sinh": ("activation", "lookup"),
    "Softmax": ("softmax", "softmax"),
    "LayerNormPattern LayerNormalization InstanceNormalization GroupNormalization": ("layernorm", "layernorm"),
    "ArgMax ArgMin": ("argmax", "argmax"),
    "ReduceMax ReduceMin ReduceMean ReduceSum": ("reduce", "reduce"),
    "Concat": ("concat", "concat"),
    "Split Slice Crop Gather": ("slice", "copy"),
    "Pad": ("pad", "copy"),
    "Shuffle": ("shuffle", "copy"),
    "Identity Dropout Expand Tile": ("copy", "copy"),
    "Reshape Flatten Squeeze Unsqueeze": ("reshape", "view"),
    "Transpose PatchMerge DepthToSpace SpaceToDepth SpaceToBatch BatchToSpace": ("transpose", "transpose"),
    "Conv": ("conv", "dense"),
    "ConvTranspose": ("deconv", "dense"),
    "Gemm Dense MatMul": ("fc", "matmul"),
    "Resize": ("resize", "resize_nearest"),
    "Detection": ("detection", "detection"),
}
KINDS = {op: kind for ops, kind in _KINDS.items() for op in ops.split()}
_DETECTION_RECORD = 7  # floats for each box that the detection layer keeps


def arm_layer(graph: Graph, node: Node, stage: int, refused: bool) -> Layer:
    kind = KINDS.get(node.op, (node.op.lower(),))[0]
    return replace(_plain_layer(graph, node, stage, kind, "arm"), bits=32, refused=refused)


def lower(graph: Graph, node: Node, stage: int, release: Release, slow: list[Rule]) -> list[Layer]:
    """A layer's `shape` is also the shape of any tensor that it adds between the node's input and output."""
    layer = _plain_layer(graph, node, stage, *KINDS[node.op])
    operation = Operation.of(graph, node)
    layer = replace(layer, slowdown=prod(rule.slowdown for rule in slow))
    if any(rule.id == "lookup-slow" for rule in slow) and layer.kernel == "lookup":
        layer = replace(layer, kernel="lookup_unaided")
    match layer.type:
        case "conv" | "deconv":
            window = window_of(operation)
            depthwise = window.groups == operation.shape()[1] > 1
            return [replace(layer, window=window, kernel="depthwise" if depthwise else "dense")]
        case "pool" if layer.kernel == "pool":
            return [replace(layer, window=window_of(operation))]
        case "fc":
            kind = "fc" if operation.tensor(1).constant else "matmul"
            return [replace(layer, type=kind, inner=layer.macs // prod(layer.shape))]
        case "eltwise" if _is_affine(graph, node):
            return [replace(layer, type="batchnorm", kernel="batchnorm")]
        case "batchnorm":
            return [replace(layer, activated=node.op != "BatchNormalization")]
        case "reshape" if release < (9, 2):
            return [replace(layer, kernel="copy")]
        case "resize":
            linear = operation.attr("mode", "nearest") != "nearest"
            return _resize_steps(replace(layer, kernel="resize_linear") if linear else layer, operation.shape())
        case "detection":
            return _detection_steps(graph, layer)
    if node.op == "Split":
        return [_yielding(graph, layer, name) for name in layer.outputs]
    if node.op == "SiLU" and release < (11, 1):
        gate = replace(layer, nodes=node.sources[:1], outputs=(f"{node.name}:gate",))
        product = replace(layer, name=(node.sources or (node.name,))[-1], type="eltwise", kernel="eltwise")
        return [gate, replace(product, nodes=layer.nodes[1:], inputs=layer.inputs + gate.outputs)]
    return [replace(layer, outputs=layer.outputs[:1])]


def _plain_layer(graph: Graph, node: Node, stage: int, kind: str, kernel: str) -> Layer:
    # Bounds, axes and shapes are parameters, not weights.
    weighted = kind not in ("reshape", "slice", "resize", "pad", "reduce", "transpose", "copy") or node.op == "Gather"
    return Layer(
        name=node.name,
        type=kind,
        kernel=kernel,
        nodes=tuple(dict.fromkeys(node.sources + node.absorbed)),
        inputs=tuple(graph.variable_inputs(node)),
        outputs=tuple(name for name in node.outputs if name and not graph.tensors[name].constant),
        shape=graph.out_shape(node),
        stage=stage,
        weights=sum(t.elements for t in graph.operands(node)[:2] if t and t.constant and t.elements > 1 and weighted),
        macs=node_macs(graph, node),
        products=other_products(graph, node) if kernel == "arm" else 0,
    )


def _yielding(graph: Graph, layer: Layer, output: str) -> Layer:
    name = layer.name if output == layer.outputs[0] else f"{layer.name}:{layer.outputs.index(output)}"
    return replace(layer, name=name, outputs=(output,), shape=graph.tensors[output].shape)


def _is_affine(graph: Graph, node: Node) -> bool:
    """A scale or shift by a constant scalar or vector."""
    constants = [tensor for tensor in graph.operands(node) if tensor and tensor.constant]
    if node.op not in ("Add", "Mul", "Sub", "Div") or len(constants) != 1:
        return False
    shape, result = constants[0].shape, graph.out_shape(node)
    along_channels = len(result) != 4 or prod(shape) in (1, dims_of(shape).channels)
    return real_rank(shape) <= 1 and along_channels and (node.op != "Div" or graph.tensors[node.inputs[1]].constant)


def _resize_steps(layer: Layer, source: Shape) -> list[Layer]:
    """Above x4, TIDL goes in steps of x4 and x2."""
    steps: list[Layer] = []
    scale = layer.shape[-1] // source[-1]
    while scale > 4 and scale.bit_count() == 1 and layer.shape[-2:] == (source[-2] * scale, source[-1] * scale):
        source, scale = (*source[:-2], source[-2] * 4, source[-1] * 4), scale // 4
        name = f"{layer.name}:x4_{len(steps) + 1}"
        steps.append(
            replace(
                layer, name=name, inputs=(steps[-1].outputs if steps else layer.inputs), outputs=(name,), shape=source
            )
        )
    return [*steps, replace(layer, inputs=steps[-1].outputs if steps else layer.inputs)]


def _detection_steps(graph: Graph, layer: Layer) -> list[Layer]:
    """One layer finds the boxes; one more for each output lays them out."""
    boxes = dims_of(layer.shape).height
    found = replace(
        layer, outputs=(f"{layer.name}:boxes",), shape=(layer.shape[0], boxes * _DETECTION_RECORD), weights=0
    )
    template = replace(layer, type="reformat", kernel="reformat", nodes=(), inputs=found.outputs, weights=0)
    return [found, *(replace(_yielding(graph, template, name), name=name) for name in layer.outputs)]
