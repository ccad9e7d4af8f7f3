"""Small networks, and parts of them, that the tests of the rewrites share."""

import numpy as np

from rewriting import floats

NEAREST = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
END = 2**31


def resize(net, x, scale=None, sizes=None, **attrs):
    if sizes:
        return net.Resize(x, floats(), floats(), sizes, **attrs)
    return net.Resize(x, floats(), floats(1, 1, *scale), **attrs)


def pool(op, kernel, strides, pad=0, **attrs):
    return lambda net, x: getattr(net, op)(x, kernel_shape=kernel, strides=strides, pads=[pad] * 4, **attrs)


def conv(kernel, strides=(1, 1), pad=0, **attrs):
    return lambda net, x: net.conv(x, 4, 4, kernel, strides=strides, pads=[pad] * 4, **attrs)


def deconv(side, stride, pad=0, group=1, **attrs):
    def build(net, x):
        weights = net.weights(4, 6 // group, side, side)
        attrs.update(strides=[stride] * 2, pads=[pad] * 4, group=group)
        return net.Relu(net.ConvTranspose(x, weights, net.weights(6), **attrs))

    return build


def pyramid(net, x):
    pools = [net.MaxPool(x, kernel_shape=[side] * 2, pads=[side // 2] * 4) for side in (5, 9, 13)]
    return net.Concat(x, *pools, axis=1)


def focus(net, x):
    rows = [net.Slice(x, [start], [END], [2], [2]) for start in (0, 1)]
    parts = [net.Slice(rows[row], [column], [END], [3], [2]) for column in (0, 1) for row in (0, 1)]
    return net.conv(net.Concat(*parts, axis=1), 16, 6, (3, 3), pads=[1] * 4)


def unshuffle(net, x):
    blocks = net.Transpose(net.Reshape(x, [1, 4, 4, 2, 4, 2]), perm=[0, 1, 3, 5, 2, 4])
    return net.conv(net.Reshape(blocks, [1, 16, 4, 4]), 16, 6)


def pixel_shuffle(net, x):
    blocks = net.Transpose(net.Reshape(x, [1, 3, 2, 2, 4, 5]), perm=[0, 1, 4, 2, 5, 3])
    return net.Reshape(blocks, [1, 3, 8, 10])


def high_resolution(net, x):
    wide = net.conv(x, 4, 32)
    pooled = net.AveragePool(wide, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)
    return net.conv(net.shuffle(net.Mul(wide, pooled), 4, 32, 384, 384), 32, 2)


def shared_output(net, x):
    shared = net.Relu(net.conv(x, 4, 4))
    return [shared, net.conv(shared, 4, 4)]


def c2f(net, x):
    first, second = net.Split(net.silu(net.conv(x, 4, 8)), axis=1, split=[3, 5], outputs=2)
    return net.conv(net.Concat(first, second, net.conv(second, 5, 5), axis=1), 13, 4)


def siblings(net, x):
    unbiased = net.Conv(x, net.weights(5, 4, 1, 1))
    return [net.silu(net.conv(x, 4, 3)), net.silu(unbiased), net.Relu(net.conv(x, 4, 2))]


def repvgg(net, x):
    return net.Add(net.Add(net.conv(x, 4, 4), net.conv(x, 4, 4, (3, 3), pads=[1] * 4)), x)


def feature_pyramid(net, x):
    enlarged = resize(net, x, sizes=[1, 4, 16, 16], **NEAREST)
    return net.conv(net.Concat(net.input(1, 3, 16, 16), enlarged, axis=1), 7, 5)


def idle(net, x):
    x = net.Slice(resize(net, net.Relu(x), (1, 1)), [0], [END], [2])
    return net.conv(net.Mul(net.Pad(x, [0] * 8, mode="reflect"), 1), 4, 4)


def squeeze_excite(net, x):
    gate = net.Sigmoid(net.conv(net.GlobalAveragePool(x), 4, 4))
    return net.Mul(x, net.Expand(gate, [1, 4, 8, 8]))


def channel_attention(net, x):
    energy = net.MatMul(x, net.Transpose(x, perm=[0, 2, 1]))
    largest = net.Expand(net.ReduceMax(energy, axes=[-1]), [1, 4, 4])
    return net.Softmax(net.Sub(largest, energy), axis=-1)


def box_head(net, x):
    odds = net.Softmax(net.Transpose(x, perm=[0, 2, 1, 3]), axis=1)
    return net.Conv(odds, np.arange(16, dtype=np.float32).reshape(1, 16, 1, 1))


def channel_norm(net, x):
    centred = net.Sub(x, net.ReduceMean(x, axes=[1]))
    return net.Div(centred, net.Sqrt(net.Add(net.ReduceMean(net.Pow(centred, 2), axes=[1]), 1e-3)))


def layer_norm(axis, *shape):
    return lambda net, x: net.LayerNormalization(x, net.weights(*shape), net.weights(*shape), axis=axis)


def instance_norm(net, x):
    return net.InstanceNormalization(x, net.weights(4), net.weights(4), epsilon=0.1)


def hard_swish_by_clip(net, x):
    return net.Div(net.Mul(x, net.Clip(net.Add(x, 3), 0, 6)), 6)


def gemm_with_options(net, x):
    return net.Gemm(x, net.weights(3, 6), net.weights(1), alpha=0.5, beta=2.0, transB=1)


def aligned_resize(side):
    def build(net, x):
        return resize(net, x, sizes=[1, 4, side, side], mode="linear", coordinate_transformation_mode="align_corners")

    return build


def volume_conv(net, x):
    attrs = {"strides": [2, 1, 1], "dilations": [2, 1, 1], "pads": [2, 1, 0, 1, 1, 2]}
    return net.Relu(net.conv(x, 4, 6, (3, 3, 3), group=2, **attrs))


def keras_layer_norm(net, x):
    mean = net.ReduceMean(x, axes=[0, 2, 3], keepdims=0)
    variance = net.ReduceMean(net.Mul(x, x), axes=[0, 2, 3], keepdims=0)
    return net.BatchNormalization(x, net.weights(4), net.weights(4), mean, variance, epsilon=0.1)


def centre_and_size(net, x):
    near = net.Sub(net.weights(1, 2, 12), x)
    far = net.Add(net.weights(1, 2, 12), net.Relu(x))
    return net.Concat(net.Div(net.Add(near, far), 2), net.Sub(far, near), axis=1)


def guarded(net, probabilities):
    return net.Where(net.IsNaN(probabilities), 0.0, probabilities)
