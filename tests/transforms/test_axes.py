"""Rewrites that move, pick or resample elements keep the values, over shapes and attributes."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rewrite_networks import END, resize
from rewriting import assert_keeps_values, context_of, network, operators, sites_in

EXAMPLES = settings(max_examples=30)
shapes = st.lists(st.integers(1, 4), min_size=2, max_size=6)
COORDINATES = ["asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners", "tf_half_pixel_for_nn"]
samplings = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(["nearest", "linear"]),
        "coordinate_transformation_mode": st.sampled_from(COORDINATES),
        "nearest_mode": st.sampled_from(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
    }
)


@st.composite
def shapes_and_axes(draw):
    shape = draw(shapes)
    return shape, draw(st.integers(-len(shape), len(shape) - 1))


def assert_keeps_values_if_matched(proto, rewrite_id):
    assume(sites_in(proto, rewrite_id))
    return assert_keeps_values(proto, rewrite_id)


@settings(max_examples=100)
@given(samplings, st.lists(st.integers(1, 24), min_size=4, max_size=4))
def test_resize_by_sizes_as_matmul(sampling, sides):
    assume(sides[:2] != sides[2:])
    proto = network(lambda net, x: resize(net, x, sizes=[1, 2, *sides[2:]], **sampling), 1, 2, *sides[:2])
    assert "Resize" not in operators(assert_keeps_values(proto, "resize-as-matmul"))


@settings(max_examples=100)
@given(samplings, st.sampled_from([0.25, 1 / 3, 0.5, 0.7, 1.5, 1.9, 2, 3, 4]), st.integers(4, 12), st.integers(4, 12))
def test_resize_by_scales(sampling, scale, height, width):
    proto = network(lambda net, x: resize(net, x, (scale, scale), **sampling), 1, 2, height, width)
    assert_keeps_values(proto, "resize-as-matmul")
    for rewrite_id in ("plain-resize", "resize-as-pool"):
        if sites_in(proto, rewrite_id):
            assert_keeps_values(proto, rewrite_id)


@EXAMPLES
@given(st.sampled_from(COORDINATES[:4]), st.sampled_from([0.5, 1.5, 4]), st.sampled_from([-0.5, -0.75]), st.booleans())
def test_cubic_resize(coordinates, scale, sharpness, excludes):
    attrs = {"coordinate_transformation_mode": coordinates, "cubic_coeff_a": sharpness, "exclude_outside": excludes}
    proto = network(lambda net, x: resize(net, x, (scale, scale), mode="cubic", **attrs), 1, 2, 6, 8)
    assert_keeps_values(proto, "resize-as-matmul")
    assert not sites_in(proto, "plain-resize")


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
@pytest.mark.parametrize("block", [2, 3, 4, 8])
def test_depth_to_space(mode, block):
    proto = network(lambda net, x: net.DepthToSpace(x, blocksize=block, mode=mode), 2, 3 * block**2, 2, 3)
    assert_keeps_values(proto, "blocks-by-transposes")
    assert_keeps_values(proto, "conv-before-depth-to-space" if block == 3 else "depth-to-space-as-deconv")


@pytest.mark.parametrize("rewrite_id", ["blocks-by-transposes", "space-to-depth-as-conv", "focus-into-conv"])
@pytest.mark.parametrize("block", [2, 3, 4])
def test_space_to_depth(rewrite_id, block):
    def build(net, x):
        return net.conv(net.SpaceToDepth(x, blocksize=block), 3 * block**2, 4)

    assert "SpaceToDepth" not in operators(assert_keeps_values(network(build, 2, 3, 12, 24), rewrite_id))


@EXAMPLES
@given(st.permutations([(0, 0), (0, 1), (1, 0), (1, 1)]), st.integers(2, 4), st.integers(1, 3), st.integers(0, 1))
def test_focus_in_any_order(corners, count, side, pad):
    def build(net, x):
        parts = [net.Slice(x, list(corner), [END, END], [2, 3], [2, 2]) for corner in corners[:count]]
        return net.conv(net.Concat(*parts, axis=1), 3 * count, 4, (side, side), pads=[pad] * 4)

    for rewrite_id in ("focus-into-conv", "space-to-depth-as-conv"):
        assert set(operators(assert_keeps_values(network(build, 1, 3, 8, 10), rewrite_id))) == {"Conv"}


cuts = st.tuples(st.integers(0, 8), st.sampled_from([END, -1, -3, 9]), st.integers(1, 5))


@settings(max_examples=60)
@given(cuts, cuts, st.integers(12, 15), st.sampled_from(["slice-as-conv", "strided-slice-by-reshape", "slice-by-axis"]))
def test_slices_of_a_plane(rows, columns, side, rewrite_id):
    starts, ends, steps = map(list, zip(rows, columns, strict=True))
    proto = network(lambda net, x: net.Slice(x, starts, ends, [2, 3], steps), 1, 2, side, 13)
    assert_keeps_values_if_matched(proto, rewrite_id)


@EXAMPLES
@given(shapes_and_axes(), st.sampled_from([-2, -1, 2, 3]))
def test_strided_slice_of_any_axis(place, step):
    shape, axis = place
    start, end = (0, END) if step > 0 else (-1, -END)
    proto = network(lambda net, x: net.Slice(net.Relu(x), [start], [end], [axis], [step]), *shape)
    assert_keeps_values(proto, "strided-slice-by-reshape")


@EXAMPLES
@given(st.data(), shapes_and_axes(), st.sampled_from([(), (3,), (2, 2)]))
def test_gather(data, place, index_shape):
    shape, axis = place
    count = int(np.prod(index_shape))
    indices = data.draw(st.lists(st.integers(-shape[axis], shape[axis] - 1), min_size=count, max_size=count))
    proto = network(lambda net, x: net.Gather(x, np.reshape(indices, index_shape), axis=axis), *shape)
    assert_keeps_values(proto, "gather-as-slice")


@EXAMPLES
@given(shapes_and_axes())
def test_joining_and_cutting_any_axis(place):
    shape, axis = place

    def build(net, x):
        return net.Split(
            net.Concat(x, net.Relu(x), net.Neg(x), axis=axis), [1, 3 * shape[axis] - 1], axis=axis, outputs=2
        )

    proto = network(build, *shape, opset=13)
    assert_keeps_values_if_matched(proto, "concat-on-channels")
    assert_keeps_values(proto, "cut-on-channels")


@EXAMPLES
@given(st.data(), st.lists(st.integers(1, 3), min_size=5, max_size=7))
def test_transpose_in_steps(data, shape):
    order = data.draw(st.permutations(range(len(shape))))
    model = assert_keeps_values(network(lambda net, x: net.Transpose(x, perm=order), *shape), "transpose-in-steps")
    assert all(node.attrs["perm"] == [0, 2, 1, 3] for node in model.nodes if node.op == "Transpose")


@EXAMPLES
@given(st.permutations(range(4)), st.permutations(range(4)))
def test_transposes_in_a_row(first, second):
    proto = network(lambda net, x: net.Transpose(net.Transpose(x, perm=first), perm=second), 2, 1, 3, 4)
    assert len(assert_keeps_values(proto, "merged-moves").nodes) == 1


@settings(max_examples=60)
@given(shapes_and_axes(), st.sampled_from([11, 13]), st.sampled_from(["softmax-on-width", "softmax-on-height"]))
def test_softmax(place, opset, rewrite_id):
    shape, axis = place
    assert_keeps_values_if_matched(network(lambda net, x: net.Softmax(x, axis=axis), *shape, opset=opset), rewrite_id)


@EXAMPLES
@given(shapes_and_axes(), st.sampled_from(["ArgMax", "ArgMin"]), st.integers(0, 1), st.integers(0, 1))
def test_argmax_with_ties(place, op, keepdims, last):
    shape, axis = place
    attrs = {"axis": axis, "keepdims": keepdims, "select_last_index": last}
    proto = network(lambda net, x: getattr(net, op)(net.Round(x), **attrs), *shape, opset=13)
    assert_keeps_values_if_matched(proto, "argmax-on-channels")


REDUCTIONS = {
    "ReduceMean": "reduction-as-pool",
    "ReduceSum": "reduction-as-pool",
    "ReduceMax": "extreme-on-height",
    "ReduceMin": "extreme-on-height",
    "ReduceL2": "length-formula",
    "ReduceSumSquare": "length-formula",
}


@settings(max_examples=80)
@given(st.data(), shapes, st.sampled_from(list(REDUCTIONS)), st.integers(0, 1))
def test_reductions(data, shape, op, keepdims):
    axes = sorted(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    proto = network(lambda net, x: getattr(net, op)(x, axes=axes, keepdims=keepdims), *shape)
    assert_keeps_values_if_matched(proto, REDUCTIONS[op])


@EXAMPLES
@given(st.data(), st.sampled_from([(), (1,), (2,), (1, 1)]), st.sampled_from(["ReduceMean", "ReduceSum"]))
def test_short_sums(data, outer, op):
    terms = data.draw(st.integers(2, 8))
    inner = data.draw(st.lists(st.integers(1, 4), min_size=0 if outer else 1, max_size=3))
    keepdims = data.draw(st.integers(0, 1))
    proto = network(lambda net, x: getattr(net, op)(x, axes=[len(outer)], keepdims=keepdims), *outer, terms, *inner)
    assert_keeps_values(proto, "short-sum-as-adds")


@pytest.mark.parametrize(("shape", "axis"), [((1, 9, 4, 4), 1), ((1, 3, 2, 4), 2)])
def test_a_long_or_an_inner_axis_is_not_summed_by_adds(shape, axis):
    assert not sites_in(network(lambda net, x: net.ReduceSum(x, axes=[axis]), *shape), "short-sum-as-adds")


@EXAMPLES
@given(st.lists(st.booleans(), min_size=4, max_size=4), st.booleans(), st.sampled_from(["Add", "Mul", "Sub"]))
def test_broadcasting(is_whole, is_constant, op):
    shape = (2, 3, 5, 6)
    small = [side if whole else 1 for side, whole in zip(shape, is_whole, strict=True)]

    def build(net, x):
        return getattr(net, op)(net.weights(*small) if is_constant else net.input(*small), x)

    model = assert_keeps_values_if_matched(network(build, *shape), "explicit-broadcast")
    assert [operand.shape for operand in context_of(model).graph.operands(model.nodes[-1])] == [shape, shape]


@EXAMPLES
@given(st.booleans(), st.booleans(), st.sampled_from([None, (), (3,), (1, 3), (4, 1), (4, 3)]), st.booleans())
def test_gemm(turns_input, turns_weights, bias, is_scaled):
    attrs = {"transA": turns_input, "transB": turns_weights} | ({"alpha": -0.5, "beta": 3.0} if is_scaled else {})

    def build(net, x):
        constants = [net.weights(3, 5) if turns_weights else net.weights(5, 3)]
        return net.Gemm(x, *constants, *([] if bias is None else [np.array(net.weights(*bias))]), **attrs)

    proto = network(build, *((5, 4) if turns_input else (4, 5)))
    assert_keeps_values(proto, "gemm-as-matmul")
    if not turns_input and bias not in ((4, 1), (4, 3)):
        assert_keeps_values(proto, "matmul-as-conv")


@EXAMPLES
@given(shapes, st.sampled_from([(), (1,), (3,)]))
def test_matmul_as_a_convolution(shape, columns):
    assert_keeps_values(
        network(lambda net, x: net.MatMul(x, net.weights(shape[-1], *columns)), *shape), "matmul-as-conv"
    )


@pytest.mark.parametrize("equation", ["bnc,bchw->bnhw", "bmchw,bnmc->bmhwn", "ij,jk", "bhid,bhjd->bhij", "ab,cd->dacb"])
def test_einsum(equation):
    sides = {letter: 2 + index % 3 for index, letter in enumerate(dict.fromkeys(equation))}
    left, right = ([sides[letter] for letter in term] for term in equation.partition("->")[0].split(","))
    proto = network(lambda net, x: net.Einsum(x, net.input(*right), equation=equation), *left, opset=12)
    assert_keeps_values(proto, "einsum-as-matmul")
