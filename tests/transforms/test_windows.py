"""Rewrites of pools and convolutions keep the values, over shapes and attributes."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rewriting import assert_keeps_values, network, operators, sites_in

EXAMPLES = settings(max_examples=40)
sides = st.integers(1, 12)


@st.composite
def spans(draw, kernel, strides=(1, 2, 3, 4, 5, 6, 8), dilation=1, widest_pad=None):
    """An input side, a stride and two pads that leave room for one window at least."""
    reach = (kernel - 1) * dilation + 1
    pads = st.integers(0, kernel - 1 if widest_pad is None else widest_pad)
    before, after = draw(pads), draw(pads)
    side = max(1, reach - before - after) + draw(st.integers(0, 12))
    return side, draw(st.sampled_from(strides)), before, after


@st.composite
def windows(draw, kernels, **limits):
    """An input plane, and a window's attributes."""
    kernel = draw(kernels)
    dilation = limits.get("dilation", 1)
    (height, down, top, bottom), (width, across, left, right) = (draw(spans(side, **limits)) for side in kernel)
    attrs = {"kernel_shape": kernel, "strides": [down, across], "pads": [top, left, bottom, right]}
    if dilation > 1:
        attrs["dilations"] = [dilation] * 2
    return (height, width), attrs


def kernels(least, most):
    return st.tuples(st.integers(least, most), st.integers(least, most))


def squares(least, most):
    return st.integers(least, most).map(lambda side: (side, side))


def pool_of(op, window, **options):
    """Of negative values, which a pool padded with zeros would get wrong."""
    plane, attrs = window
    return network(lambda net, x: getattr(net, op)(net.Sub(x, 5), **attrs, **options), 2, 2, *plane, opset=22)


def conv_of(window, group=1, channels=4):
    plane, attrs = window
    kernel = attrs["kernel_shape"]
    return network(lambda net, x: net.conv(x, channels, channels, kernel, group, **attrs), 1, channels, *plane)


def assert_keeps_values_if_matched(proto, rewrite_id):
    assume(sites_in(proto, rewrite_id))
    return assert_keeps_values(proto, rewrite_id)


def assert_pools_are_listed(model):
    for node in model.nodes:
        if node.op == "MaxPool":
            height, width = node.attrs["kernel_shape"]
            assert height == width <= 3
            assert max(node.attrs["strides"]) <= 2


@settings(max_examples=100)
@given(windows(squares(4, 13)), st.integers(0, 1))
def test_large_max_pool(window, ceil_mode):
    assert_pools_are_listed(assert_keeps_values(pool_of("MaxPool", window, ceil_mode=ceil_mode), "max-pool-chain"))


@pytest.mark.parametrize(("side", "pools"), [(5, 2), (9, 4), (13, 6)])
def test_a_chain_has_as_many_pools_as_span_the_window(side, pools):
    window = (20, 20), {"kernel_shape": [side] * 2, "pads": [side // 2] * 4}
    model = assert_keeps_values(pool_of("MaxPool", window), "max-pool-chain")
    assert [node.attrs["pads"] for node in model.nodes if node.op == "MaxPool"] == [[1, 1, 1, 1]] * pools


@EXAMPLES
@given(windows(kernels(1, 7).filter(lambda kernel: kernel[0] != kernel[1])), st.integers(0, 1))
def test_oblong_max_pool(window, ceil_mode):
    assert_pools_are_listed(assert_keeps_values(pool_of("MaxPool", window, ceil_mode=ceil_mode), "max-pool-by-axis"))


@settings(max_examples=80)
@given(windows(kernels(1, 9)) | windows(kernels(2, 3), dilation=2, widest_pad=1), st.integers(0, 1), st.integers(0, 1))
def test_average_pool_as_a_convolution(window, ceil_mode, count_include_pad):
    proto = pool_of("AveragePool", window, ceil_mode=ceil_mode, count_include_pad=count_include_pad)
    assert "AveragePool" not in operators(assert_keeps_values(proto, "average-pool-as-conv"))


@EXAMPLES
@given(windows(st.sampled_from([(4, 4), (6, 6), (8, 4), (12, 8)]), strides=(2, 4, 6, 8), widest_pad=0))
def test_average_pool_chain(window):
    assert_keeps_values(pool_of("AveragePool", window), "average-pool-chain")


@EXAMPLES
@given(st.integers(1, 150), st.integers(1025, 9000), st.sampled_from(["in-stages", "as-matmul"]))
def test_large_global_pool(height, pixels, way):
    proto = network(lambda net, x: net.GlobalAveragePool(net.Sub(x, 2)), 1, 2, height, pixels // height + 1)
    assert_keeps_values(proto, f"global-pool-{way}")


@EXAMPLES
@given(sides, sides)
def test_global_max_pool(height, width):
    assert_keeps_values(
        network(lambda net, x: net.GlobalMaxPool(net.Sub(x, 5)), 2, 2, height, width), "global-max-pool"
    )


@EXAMPLES
@given(st.integers(1, 2).flatmap(lambda gap: windows(kernels(1, 6), strides=(1, 2), dilation=gap)), st.booleans())
def test_kernels_grown_with_zeros(window, is_depthwise):
    proto = conv_of(window, group=4 if is_depthwise else 2)
    assert_keeps_values_if_matched(proto, "square-depthwise" if is_depthwise else "odd-kernel")


@EXAMPLES
@given(st.integers(1, 2).flatmap(lambda gap: windows(kernels(1, 9), dilation=gap)), st.sampled_from([1, 2, 4]))
def test_stride_apart(window, group):
    assert_keeps_values_if_matched(conv_of(window, group), "stride-apart")


@EXAMPLES
@given(st.integers(1, 9).flatmap(lambda gap: windows(kernels(1, 5), strides=(1, 2), dilation=gap, widest_pad=20)))
def test_trimmed_kernel(window):
    assert_keeps_values_if_matched(conv_of(window), "trimmed-kernel")


@pytest.mark.parametrize("channels", [2, 6, 7, 9])
def test_grouped_depthwise(channels):
    assert_keeps_values(conv_of(((9, 9), {"kernel_shape": (1, 9)}), channels, channels), "grouped-depthwise")


@settings(max_examples=80)
@given(st.data(), kernels(1, 8), st.integers(1, 4), st.integers(1, 2), st.sampled_from([1, 2]))
def test_deconvolution_as_a_convolution(data, kernel, stride, dilation, group):
    pads = [data.draw(st.integers(0, side // 2)) for side in kernel * 2]
    extra = [data.draw(st.integers(0, stride - 1)) for _ in kernel]
    attrs = {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads": pads, "output_padding": extra}

    def build(net, x):
        return net.ConvTranspose(x, net.weights(4, 3, *kernel), net.weights(3 * group), group=group, **attrs)

    assert "ConvTranspose" not in operators(assert_keeps_values(network(build, 1, 4, 4, 5), "deconv-as-conv"))


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding(auto_pad):
    attrs = {"kernel_shape": (4, 4), "strides": (2, 2), "auto_pad": auto_pad}
    assert_keeps_values(pool_of("MaxPool", ((9, 10), attrs)), "max-pool-chain")
    assert_keeps_values(pool_of("AveragePool", ((9, 10), attrs)), "average-pool-as-conv")
    assert_keeps_values(conv_of(((9, 10), attrs)), "odd-kernel")
    attrs["kernel_shape"] = (5, 5)
    deconvolution = network(lambda net, x: net.ConvTranspose(x, net.weights(2, 3, 5, 5), **attrs), 1, 2, 4, 5)
    assert_keeps_values(deconvolution, "deconv-as-conv")


@pytest.mark.parametrize(
    "build",
    [
        lambda net, x: net.conv(x, 4, 4, (3,), group=2, dilations=[2], auto_pad="VALID"),
        lambda net, x: net.ConvTranspose(x, net.weights(4, 2, 3), strides=[2], output_padding=[1], pads=[1, 0]),
        lambda net, x: net.MaxPool(x, kernel_shape=[3], strides=[2], ceil_mode=1),
        lambda net, x: net.AveragePool(x, kernel_shape=[3], pads=[1, 1]),
        lambda net, x: net.silu(net.GlobalAveragePool(x)),
    ],
)
def test_one_dimensional_windows(build):
    assert_keeps_values(network(build, 2, 4, 10), "two-dimensions")


@EXAMPLES
@given(kernels(1, 3), kernels(1, 3), st.sampled_from([1, 2, 4]), st.sampled_from([1, 2, 4]), st.integers(1, 2))
def test_parallel_convolutions(first, second, first_groups, second_groups, stride):
    def branch(net, x, radii, group):
        kernel = [2 * radius - 1 for radius in radii]
        return net.conv(x, 4, 4, kernel, group, pads=[side // 2 for side in kernel * 2], strides=[stride] * 2)

    def build(net, x):
        return net.Add(branch(net, x, first, first_groups), branch(net, x, second, second_groups))

    assert operators(assert_keeps_values(network(build, 1, 4, 7, 8), "parallel-convs")) == ["Conv"]
