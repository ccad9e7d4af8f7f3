"""The layers that probes are made of. A block takes a tensor and gives one of the same shape, so it can be repeated."""

from collections.abc import Callable
from math import sqrt

from c7xsim.graph.builder import Builder

Block = Callable[[Builder, str], str]

_HEAD_WIDTH = 64  # features of one head of attention
_GROUP_CHANNELS = 16
_PATCH = 4


def pointwise(net: Builder, x: str) -> str:
    return net.conv(x, net.channels(x), act="relu")


def many_channels(net: Builder, x: str) -> str:
    return net.conv(net.conv(x, 1024, act="relu"), net.channels(x), act="relu")


def conv_3x3(net: Builder, x: str) -> str:
    return net.conv(x, net.channels(x), 3, act="relu")


def strided(net: Builder, x: str) -> str:
    return net.upsample(net.conv(x, net.channels(x), 3, stride=2, act="relu"), 2)


def grouped(net: Builder, x: str) -> str:
    return net.conv(x, net.channels(x), 3, groups=net.channels(x) // _GROUP_CHANNELS, act="relu")


def depthwise(net: Builder, x: str) -> str:
    return net.depthwise(x, act="relu")


def depthwise_5x5(net: Builder, x: str) -> str:
    return net.depthwise(x, 5, act="relu")


def strided_depthwise(net: Builder, x: str) -> str:
    return net.upsample(net.depthwise(x, stride=2, act="relu"), 2)


def deconvolution(net: Builder, x: str) -> str:
    weights = net.weights(net.channels(x), net.channels(x), 4, 4)
    halved = net.max_pool(x, 3, 2)
    return net.op("ConvTranspose", halved, weights, kernel_shape=[4, 4], strides=[2, 2], pads=[1] * 4)


def patch_embedding(net: Builder, x: str) -> str:
    weights = net.weights(net.channels(x), net.channels(x), _PATCH, _PATCH)
    return net.upsample(net.op("Conv", x, weights, kernel_shape=[_PATCH] * 2, strides=[_PATCH] * 2), _PATCH)


def add(net: Builder, x: str) -> str:
    """Several additions follow each depthwise layer, so that they take most of the time."""
    y = depthwise(net, x)
    for _ in range(3):
        x, y = y, net.op("Add", x, y)
    return y


def divide(net: Builder, x: str) -> str:
    return net.op("Div", x, net.op("Sigmoid", _pool(net, x)))


def concat(net: Builder, x: str) -> str:
    y = net.conv(x, net.channels(x) // 2, act="relu")
    return net.concat(y, _pool(net, y))


def slices(net: Builder, x: str) -> str:
    half = net.channels(x) // 2
    upper = net.op("Slice", x, starts=[half], ends=[2 * half], axes=[1])
    lower = net.op("Slice", x, starts=[0], ends=[half], axes=[1])
    return net.concat(upper, lower)


def batch_norm(net: Builder, x: str) -> str:
    """It follows a pool, since TIDL would fold it into a convolution."""
    statistics = [net.weights(net.channels(x)) for _ in ("scale", "bias", "mean", "variance")]
    return net.op("BatchNormalization", _pool(net, x), *statistics)


def _pool(net: Builder, x: str) -> str:
    return net.max_pool(x, 3, 1)


def pool(net: Builder, x: str) -> str:
    return _pool(net, _pool(net, x))


def strided_pool(net: Builder, x: str) -> str:
    return net.upsample(net.max_pool(x, 3, 2), 2)


def nearest_resize(net: Builder, x: str) -> str:
    return net.upsample(_quartered(net, x), 4)


def linear_resize(net: Builder, x: str) -> str:
    return net.upsample(_quartered(net, x), 4, "linear")


def _quartered(net: Builder, x: str) -> str:
    return net.depthwise(net.depthwise(x, stride=2), stride=2)


def sigmoid(net: Builder, x: str) -> str:
    """It follows a pool, since a Sigmoid straight after a convolution has hung a board."""
    return net.op("Sigmoid", _pool(net, x))


def tanh(net: Builder, x: str) -> str:
    return net.op("Tanh", net.depthwise(x))


def silu(net: Builder, x: str) -> str:
    y = net.conv(x, net.channels(x))
    return net.op("Mul", y, net.op("Sigmoid", y))


def squeeze_excite(net: Builder, x: str) -> str:
    squeezed = net.conv(net.op("GlobalAveragePool", x), 16, act="relu")
    return net.op("Mul", x, net.conv(squeezed, net.channels(x)))


def transpose(net: Builder, x: str) -> str:
    return depthwise(net, net.op("Transpose", x, perm=[0, 1, 3, 2]))


def residual(net: Builder, x: str) -> str:
    y = net.conv(conv_3x3(net, net.conv(x, net.channels(x) // 2, act="relu")), net.channels(x))
    return net.op("Relu", net.op("Add", x, y))


def inverted_residual(net: Builder, x: str) -> str:
    wide = depthwise(net, net.conv(x, 2 * net.channels(x), act="relu"))
    return net.op("Add", x, net.conv(wide, net.channels(x)))


def via_arm(net: Builder, x: str) -> str:
    """The probe denies Neg, so that the tensor goes to the Arm and back."""
    return depthwise(net, net.op("Neg", x))


def arm_nodes(net: Builder, x: str) -> str:
    for _ in range(12):
        x = net.op("Neg", x)
    return depthwise(net, x)


def arm_convolution(net: Builder, x: str) -> str:
    """The probe denies Conv, so that only the pool is left on the C7x."""
    return _pool(net, conv_3x3(net, x))


def linear_between_pools(net: Builder, x: str) -> str:
    """The probe denies MatMul."""
    return _pool(net, linear(net, linear(net, x)))


# These blocks take tokens: a tensor of frames, tokens and features.


def linear(net: Builder, x: str) -> str:
    features = net.shape(x)[-1]
    return net.op("MatMul", x, net.weights(features, features))


def softmax(net: Builder, x: str) -> str:
    return net.op("Softmax", x, axis=len(net.shape(x)) - 1)


def layer_norm(net: Builder, x: str) -> str:
    """It is written out, which is the one form that every release with transformers knows."""
    centred = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    variance = net.op("ReduceMean", net.op("Pow", centred, net.scalar(2)), axes=[-1])
    return net.op("Div", centred, net.op("Sqrt", net.op("Add", variance, net.scalar(1e-5))))


def gelu(net: Builder, x: str) -> str:
    y = linear(net, x)
    gate = net.op("Add", net.op("Erf", net.op("Div", y, net.scalar(sqrt(2)))), net.scalar(1))
    return net.op("Mul", net.op("Mul", y, gate), net.scalar(0.5))


def matmul(net: Builder, x: str) -> str:
    """These are attention's two products of computed tensors. A Clip, in place of the Softmax, bounds the values."""
    return _attend(net, x, lambda net, scores: net.op("Clip", scores, min=0.0, max=1.0))


def attention(net: Builder, x: str) -> str:
    return net.op("Add", x, _attend(net, layer_norm(net, x), softmax))


def _attend(net: Builder, x: str, weigh: Block) -> str:
    frames, tokens, features = net.shape(x)
    heads = max(1, features // _HEAD_WIDTH)

    def by_head(order: list[int]) -> str:
        split = net.op("Reshape", linear(net, x), shape=[frames, tokens, heads, features // heads])
        return net.op("Transpose", split, perm=order)

    scores = net.op("MatMul", by_head([0, 2, 1, 3]), by_head([0, 2, 3, 1]))
    mixed = net.op("MatMul", weigh(net, scores), by_head([0, 2, 1, 3]))
    return net.op("Reshape", net.op("Transpose", mixed, perm=[0, 2, 1, 3]), shape=[frames, tokens, features])
