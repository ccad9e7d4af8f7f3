"""These rewrites convert between DepthToSpace and other ways to move channels into blocks of pixels."""

import numpy as np

from c7xsim.graph.ir import Array, Shape
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import reshaped_transpose, transposed_in_steps
from c7xsim.transforms.convolutions import Convolution, is_convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

OPSET_WITH_CRD = 11
_DEPTH_TO_SPACE_ORDERS = {"DCR": [0, 3, 4, 1, 5, 2], "CRD": [0, 1, 4, 2, 5, 3]}
_SPACE_TO_DEPTH_ORDER = [0, 3, 5, 1, 2, 4]


def _divided_channels(shape: Shape, block: int, mode: str) -> Shape:
    """Return the six axes that DepthToSpace reshapes its input to, before it transposes them."""
    batch, depth, height, width = shape
    channels = depth // block**2
    if mode == "DCR":
        return (batch, block, block, channels, height, width)
    return (batch, channels, block, block, height, width)


@at_each("Reshape")
def _pixel_shuffle_operator(patch: Patch) -> Site | None:
    """Old exporters write DepthToSpace as a Transpose of six axes."""
    graph = patch.graph
    nodes = reshaped_transpose(graph, patch.node)
    if nodes is None or len(graph.in_shape(nodes[0])) != 4 or len(graph.out_shape(nodes[0])) != 6:
        return None
    divide, transpose, _ = nodes
    block = graph.out_shape(divide)[2]
    for mode, order in _DEPTH_TO_SPACE_ORDERS.items():
        is_divided = graph.out_shape(divide) == _divided_channels(graph.in_shape(divide), block, mode)
        if is_divided and permutation(Operation.of(graph, transpose)) == order:
            patch.absorb(divide, transpose)
            return patch.site(patch.add("DepthToSpace", divide.inputs[0], blocksize=block, mode=mode), OPSET_WITH_CRD)
    return None


@at_each("DepthToSpace")
def _conv_before_depth_to_space(patch: Patch) -> Site | None:
    """TIDL's DepthToSpace is optimised only as part of a 1x1 convolution."""
    graph = patch.graph
    before = graph.producers.get(patch.source)
    if before and is_convolution(graph, before) and Convolution.of(graph, before).kernel == (1, 1):
        return None
    identity = Convolution.identity(patch.in_shape[1])
    return patch.site(patch.repeat(patch.node, identity.add_to(patch, patch.source)))


@at_each("DepthToSpace")
def _depth_to_space_as_deconv(patch: Patch) -> Site | None:
    """Moving channels into 2x2 blocks of pixels is a deconvolution whose weights are 0 and 1."""
    block = patch.operation.attr("blocksize")
    mode = patch.operation.attr("mode", "DCR")
    if block.bit_count() != 1:
        return None
    result = patch.source
    while block > 1:
        depth = patch.shape(result)[1]
        weights = derived((depth, depth // 4, 2, 2), "float32", _quarters, depth=depth, block=block, mode=mode)
        result = patch.add("ConvTranspose", result, weights, kernel_shape=[2, 2], strides=[2, 2])
        block //= 2
        mode = "CRD"
    return patch.site(result)


def _quarters(depth: int, block: int, mode: str) -> Array:
    """Return weights that send each quarter of a block to a pixel of its own, with the channels left in CRD order."""
    numbers: Array = np.arange(depth)
    if mode == "DCR":
        numbers = numbers.reshape(block * block, -1).T
    half = block // 2
    sources = numbers.reshape(-1, 2, half, 2, half).transpose(0, 2, 4, 1, 3)
    return np.asarray(np.equal.outer(np.arange(depth), sources))


@at_each("DepthToSpace", "SpaceToDepth")
def _blocks_by_transposes(patch: Patch) -> Site | None:
    """DepthToSpace and SpaceToDepth are Transposes of six axes, which can be done four axes at a time."""
    block = patch.operation.attr("blocksize")
    if patch.node.op == "DepthToSpace":
        mode = patch.operation.attr("mode", "DCR")
        sides = _divided_channels(patch.in_shape, block, mode)
        order = _DEPTH_TO_SPACE_ORDERS[mode]
    else:
        batch, channels, height, width = patch.in_shape
        sides = (batch, channels, height // block, block, width // block, block)
        order = _SPACE_TO_DEPTH_ORDER
    return patch.site(transposed_in_steps(patch, patch.source, sides, order, patch.out_shape))


REWRITES = (
    Rewrite(
        id="pixel-shuffle-operator",
        description="Write each pixel shuffle as DepthToSpace",
        matches="A Reshape to six axes, a Transpose and a Reshape that move channels into blocks of pixels.",
        ensures="One DepthToSpace, which TIDL merges into a convolution before it.",
        cures=("tensor-rank", "transpose-axes", "transpose-pattern", "reshape-pattern"),
        may_be_faster=True,
        sites=_pixel_shuffle_operator,
    ),
    Rewrite(
        id="conv-before-depth-to-space",
        description="Put a 1x1 identity convolution before each DepthToSpace",
        matches="A DepthToSpace that does not follow a 1x1 convolution.",
        ensures="A 1x1 identity convolution, then the DepthToSpace.",
        cures=("depth-to-space-slow",),
        may_be_faster=True,
        sites=_conv_before_depth_to_space,
        ti_rules=(TiRule("insert_1x1_conv_before_depthtospace", on_by_default=False),),
    ),
    Rewrite(
        id="depth-to-space-as-deconv",
        description="Replace each DepthToSpace with deconvolutions of fixed weights",
        matches="A DepthToSpace, in either mode, whose block is a power of 2.",
        ensures="A 2x2 deconvolution at stride 2 for each doubling.",
        cures=("depth-to-space-device", "depth-to-space-block", "field-depth-to-space-hang"),
        sites=_depth_to_space_as_deconv,
    ),
    Rewrite(
        id="blocks-by-transposes",
        description="Replace each DepthToSpace or SpaceToDepth with Reshapes and Transposes",
        matches="A DepthToSpace, in either mode, or a SpaceToDepth, with any block.",
        ensures="Reshapes and Transposes of four axes.",
        cures=("depth-to-space-device", "depth-to-space-block", "field-depth-to-space-hang", "operator-too-new"),
        sites=_blocks_by_transposes,
        ti_rules=(
            TiRule("convert_depth2space_to_reshp_tr_reshp", on_by_default=False, applies_to=is_a("DepthToSpace")),
            TiRule("convert_space2depth_to_reshp_tr_reshp", on_by_default=True, applies_to=is_a("SpaceToDepth")),
        ),
    ),
)
