"""These rewrites replace a layer with a cheaper one that gives other values, so the network must be trained again."""

from math import isclose, sqrt

import numpy as np

from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes.windows import window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import Activation, formula_ending_at
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule
from c7xsim.transforms.sampling import OPSET_WITH_SAMPLING_MODES, supported_resize
from c7xsim.writers.expansions import GELU_CUBIC_TERM

_LIKE_RELU = ("HardSwish", "Mish", "Swish", "LeakyRelu", "PRelu", "Elu", "Selu", "Celu", "Gelu")
_SQUEEZES = ("GlobalAveragePool", "ReduceMean", "AveragePool")
_MOST_GATE_NODES = 16


@at_each("Mul", "Div", *_LIKE_RELU)
def _relu_activations(patch: Patch) -> Site | None:
    """ReLU costs nothing after a convolution, where any other activation is a layer of its own."""
    if patch.node.op in _LIKE_RELU:
        return patch.site(patch.add("Relu", patch.source))
    formula = formula_ending_at(patch.graph, patch.node)
    if formula is None:
        return None
    patch.absorb(*formula.nodes)
    return patch.site(patch.add("Relu", formula.source))


@at_each("Gelu", "Mul")
def _gelu_by_erf(patch: Patch) -> Site | None:
    """GELU by tanh approximates GELU by Erf, and only the second is one layer in TIDL."""
    x = patch.source
    if patch.operation.attr("approximate") != "tanh":
        formula = formula_ending_at(patch.graph, patch.node)
        if formula is None or not _has_cubic_term(patch.graph, formula):
            return None
        patch.absorb(*formula.nodes)
        x = formula.source
    gate = patch.add("Add", patch.add("Erf", patch.add("Div", x, sqrt(2))), 1)
    return patch.site(patch.add("Mul", patch.add("Mul", x, gate), 0.5))


def _has_cubic_term(graph: Graph, formula: Activation) -> bool:
    for node in formula.nodes:
        for operand in graph.operands(node):
            if operand and operand.value is not None and isclose(operand.value.item(), GELU_CUBIC_TERM, rel_tol=1e-4):
                return True
    return False


@at_each("ConvTranspose")
def _deconv_as_resize(patch: Patch) -> Site | None:
    """TI advises enlarging a plane with a Resize and a convolution."""
    operation = patch.operation
    if len(patch.in_shape) != 4 or not patch.has_constant_parameters:
        return None
    window = window_of(operation)
    enlarged = supported_resize(patch, patch.source, list(window.strides), "nearest")
    side = 1 if window.kernel == window.strides and window.groups == 1 else 3
    shape = (patch.out_shape[1], patch.in_shape[1] // window.groups, side, side)
    taps = side * side * window.strides[0] * window.strides[1]
    weights = derived(shape, "float32", _same_gain, operation.tensor(1), groups=window.groups, side=side, taps=taps)
    bias = operation.tensor(2) if operation.has(2) else None
    convolution = Convolution(weights, bias, pads=(side // 2,) * 4, groups=window.groups)
    return patch.site(convolution.add_to(patch, enlarged))


def _same_gain(weights: Array, groups: int, side: int, taps: int) -> Array:
    """Return initial weights for training, with which a flat picture keeps its average brightness."""
    gains = weights.sum(axis=(2, 3)).reshape(groups, -1, weights.shape[1]).transpose(0, 2, 1)
    return np.repeat(gains / taps, side * side)


@at_each("Resize")
def _listed_sampling(patch: Patch) -> Site | None:
    """The supported sampling mode moves the picture by under a pixel, and costs far less than an exact rewrite."""
    if len(patch.in_shape) != 4:
        return None
    scale = patch.out_shape[3] // patch.in_shape[3]
    mode = patch.operation.attr("mode", "nearest")
    coordinates = patch.operation.attr("coordinate_transformation_mode", "half_pixel")
    if mode == "nearest":
        is_supported = coordinates == "asymmetric" and patch.operation.attr("nearest_mode") == "floor"
    else:
        is_supported = mode == "linear" and coordinates in ("half_pixel", "pytorch_half_pixel")
    if is_supported or scale.bit_count() != 1 or coordinates == "tf_crop_and_resize":
        return None
    result = supported_resize(patch, patch.source, [scale, scale], "nearest" if mode == "nearest" else "linear")
    return patch.site(result, OPSET_WITH_SAMPLING_MODES)


@at_each("Mul")
def _no_squeeze_excite(patch: Patch) -> Site | None:
    """Squeeze-and-excite has few weights, but reads the whole feature map twice and writes it once."""
    for features, gate in (patch.node.inputs, patch.node.inputs[::-1]):
        if len(patch.out_shape) != 4 or patch.shape(gate)[2:] != (1, 1) or patch.shape(features)[2:] == (1, 1):
            continue
        nodes = _gate_nodes(patch.graph, features, gate)
        if nodes:
            patch.absorb(*nodes)
            return patch.site(features)
    return None


def _gate_nodes(graph: Graph, features: str, gate: str) -> list[Node]:
    """Return the few nodes that compute the gate from the features' means alone, or no nodes."""
    nodes: list[Node] = []
    pending = [gate]
    while pending:
        node = graph.producers.get(pending.pop())
        if node is None or len(nodes) > _MOST_GATE_NODES:
            return []
        if node in nodes:
            continue
        nodes.append(node)
        if node.op not in _SQUEEZES:
            pending += graph.variable_inputs(node)
        elif node.inputs[0] != features:
            return []
    return nodes


REWRITES = (
    Rewrite(
        id="relu-activations",
        description="Replace SiLU and other gated or leaky activations with ReLU",
        matches="SiLU, HardSwish, Mish, GELU, ELU, SELU, LeakyRelu and PRelu, as one node or as their formula.",
        ensures="A Relu, which TIDL merges into the layer before it.",
        keeps_result=False,
        cures=("lookup-slow", "lookup-refused", "field-sigmoid-hang", "field-silu-init", "operator-too-new"),
        may_be_faster=True,
        sites=_relu_activations,
    ),
    Rewrite(
        id="gelu-by-erf",
        description="Replace GELU by tanh with GELU by Erf",
        matches="A Gelu node that approximates by tanh, or its formula.",
        ensures="The formula by Erf, which TIDL fuses into one layer. Each value moves by less than 0.001.",
        keeps_result=False,
        cures=("operator-too-new", "operator-unsupported"),
        may_be_faster=True,
        sites=_gelu_by_erf,
        ti_rules=(TiRule("convert_tanhgelu_to_erfgelu", on_by_default=True),),
    ),
    Rewrite(
        id="deconv-as-resize",
        description="Replace each deconvolution with Resize and a convolution",
        matches="A ConvTranspose that enlarges the plane by exactly its strides.",
        ensures="A nearest Resize, then a 3x3 convolution (1x1 where the deconvolution's windows did not overlap).",
        keeps_result=False,
        cures=("deconv-slow", "deconv-stride", "deconv-kernel", "deconv-groups", "deconv-dilation", "deconv-16-bit"),
        may_be_faster=True,
        sites=_deconv_as_resize,
    ),
    Rewrite(
        id="listed-sampling",
        description="Resize in the sampling mode that TIDL supports, in place of align_corners or cubic",
        matches="A Resize by a power of 2 that is cubic, or has an unsupported sampling mode.",
        ensures="A linear Resize with half_pixel, or a nearest one that is asymmetric with floor.",
        keeps_result=False,
        cures=("resize-sampling", "resize-mode"),
        sites=_listed_sampling,
    ),
    Rewrite(
        id="no-squeeze-excite",
        description="Remove each squeeze-and-excite block",
        matches="A feature map multiplied by a gate for each channel that is computed from its own means.",
        ensures="The gate is removed, and the feature map passes on unscaled.",
        keeps_result=False,
        cures=("global-pool-plane",),
        may_be_faster=True,
        sites=_no_squeeze_excite,
    ),
)
