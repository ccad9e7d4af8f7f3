"""Shape rules and folding, against ONNX Runtime on generated graphs."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper

import c7xsim
from helpers import ids, node, onnx_model, saved

small = st.integers(1, 3)


def runtime_shapes(model, shape):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return [out.shape for out in session.run(None, {"x": np.ones(shape, np.float32)})]


def assert_agrees(folder, nodes, constants, shape, opset=19):
    outputs = list(nodes[-1].output)
    model = onnx_model(nodes, {"x": shape}, outputs, constants, opset)
    assert [out.shape for out in c7xsim.simulate(saved(folder, model)).outputs] == runtime_shapes(model, shape)


@st.composite
def windows(draw):
    op = draw(st.sampled_from(["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"]))
    kernel = [draw(st.integers(1, 4)), draw(st.integers(1, 4))]
    attrs = {"kernel_shape": kernel, "strides": [draw(st.integers(1, side)) for side in kernel]}
    if draw(st.booleans()):
        attrs["auto_pad"] = draw(st.sampled_from(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        attrs |= {
            "pads": [draw(st.integers(0, side - 1)) for side in kernel * 2],
            "dilations": [draw(small), draw(small)],
        }
        attrs |= {"ceil_mode": draw(st.integers(0, 1))} if "Pool" in op else {}
    if "Pool" in op:
        return [node(op, "x", "y", **attrs)], {}
    groups = draw(st.sampled_from([1, 2, 4]))
    weights = (8, 4 // groups, *kernel) if op == "Conv" else (4, 2, *kernel)
    return [node(op, "x w", "y", group=groups, **attrs)], {"w": weights}


@st.composite
def rearrangements(draw):
    axis, keep = draw(st.integers(-3, 3)), draw(st.integers(0, 1))
    spatial, bound = draw(st.sampled_from([2, 3, -1])), st.integers(-3, 3)
    choices = [
        (
            [node("Slice", "x s e a t", "y")],
            {
                "s": [draw(st.integers(0, 3))],
                "e": [draw(st.sampled_from([-1, 9, 2**62]))],
                "a": [spatial],
                "t": [draw(small)],
            },
        ),
        ([node("Slice", "x s e a t", "y")], {"s": [-1], "e": [-(2**62)], "a": [spatial], "t": [-draw(small)]}),
        ([node("Transpose", "x", "y", perm=draw(st.permutations(range(4))))], {}),
        ([node("Pad", "x p", "y")], {"p": [0, draw(small), draw(bound), draw(bound), 0, 0, draw(bound), draw(bound)]}),
        (
            [node("Resize", "x _ s", "y")],
            {"s": [1, 1, draw(st.floats(0.5, 4, width=32)), draw(st.floats(0.5, 4, width=32))]},
        ),
        ([node("ReduceMean", "x a", "y", keepdims=keep)], {"a": [axis]}),
        ([node("ArgMax", "x", "y", axis=axis, keepdims=keep)], {}),
        ([node("Flatten", "x", "y", axis=axis)], {}),
        ([node("Unsqueeze", "x a", "y")], {"a": [axis]}),
        ([node("Split", "x", "y z", axis=spatial, num_outputs=2)], {}),
        ([node("Concat", "x x x", "y", axis=axis)], {}),
        ([node("Gather", "x i", "y", axis=axis)], {"i": np.zeros([2] * draw(st.integers(0, 2)), np.int64)}),
        ([node("Tile", "x r", "y")], {"r": [1, draw(small), draw(small), 1]}),
        ([node("TopK", "x k", "y z", axis=spatial)], {"k": [draw(small)]}),
        ([node("Transpose", "x", "t", perm=[0, 1, 3, 2]), node("MatMul", "x t", "y")], {}),
        ([node("Einsum", "x x", "y", equation="...ij,...kj->...ik")], {}),
        ([node("DepthToSpace", "x", "y", blocksize=2)], {}),
        ([node("Expand", "x s", "y")], {"s": [draw(small), 1, 1, 1, 1]}),
    ]
    return draw(st.sampled_from(choices))


@settings(max_examples=250)
@given(st.one_of(windows(), rearrangements()), st.integers(10, 23), st.integers(10, 23))
def test_operator_shapes_agree_with_onnx_runtime(tmp_path, graph, height, width):
    assert_agrees(tmp_path, *graph, (1, 4, height, width))


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize("ceil_mode", [0, 1])
@pytest.mark.parametrize(("side", "kernel", "stride"), [(2, 3, 2), (1, 2, 2), (5, 7, 3), (6, 7, 7)])
def test_pool_window_a_little_larger_than_its_input(tmp_path, op, ceil_mode, side, kernel, stride):
    pool = node(op, "x", "y", kernel_shape=[kernel] * 2, strides=[stride] * 2, ceil_mode=ceil_mode)
    assert_agrees(tmp_path, [pool], {}, (1, 4, side, 20))


def test_pool_window_a_stride_larger_than_its_input_is_refused(tmp_path):
    model = onnx_model([node("MaxPool", "x", "y", kernel_shape=[4, 4], strides=[2, 2])], {"x": (1, 4, 2, 2)}, ["y"])
    with pytest.raises(c7xsim.InputError, match="4x4 window is larger than its 2x2 input"):
        c7xsim.simulate(saved(tmp_path, model))


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize(("kernel", "stride", "extra"), [(1, 2, 0), (2, 4, 0), (1, 3, 1), (3, 2, 1), (2, 2, 1)])
def test_deconvolution_with_same_padding(tmp_path, auto_pad, kernel, stride, extra):
    spread = node("ConvTranspose", "x w", "y", strides=[stride] * 2, auto_pad=auto_pad, output_padding=[extra, 0])
    assert_agrees(tmp_path, [spread], {"w": (4, 2, kernel, kernel)}, (1, 4, 5, 6))


@settings(max_examples=20)
@given(st.integers(3, 30), st.integers(3, 30))
def test_shape_arithmetic_is_folded(tmp_path, height, width):
    nodes = [
        node("Shape", "x", "s"),
        node("Slice", "s two four", "plane"),
        node("Cast", "plane", "real", to=1),
        node("Mul", "real factor", "grown"),
        node("Floor", "grown", "floored"),
        node("Cast", "floored", "sides", to=7),
        node("Concat", "lead sides", "sizes", axis=0),
        node("Resize", "x _ _ sizes", "r"),
        node("ReduceProd", "sides", "area"),
        node("Concat", "lead area", "flat", axis=0),
        node("Reshape", "r flat", "y"),
    ]
    assert_agrees(tmp_path, nodes, {"two": [2], "four": [4], "factor": 1.5, "lead": [1, 4]}, (1, 4, height, width), 13)


def test_operator_without_a_rule_asks_onnx(tmp_path):
    assert_agrees(tmp_path, [node("DFT", "x", "y", axis=1, onesided=1)], {}, (1, 16, 1), 17)


@pytest.mark.parametrize(("split", "keep"), [("", 0), ("", 1), ("three", 1), ("lengths", 1)])
def test_sequences_that_only_split_and_stack(tmp_path, split, keep):
    nodes = [
        node("SplitToSequence", f"x {split}", "pieces", axis=2, keepdims=keep),
        node("SequenceAt", "pieces one", "piece"),
        node("SequenceConstruct", "piece piece", "pair"),
        node("ConcatFromSequence", "pair", "y", axis=1, new_axis=keep),
    ]
    assert_agrees(tmp_path, nodes, {"one": 1, "three": 3, "lengths": [1, 4]}, (1, 4, 5, 6))


def test_if_on_a_shape_takes_its_branch(tmp_path):
    def branch(made):
        return helper.make_graph([made], "branch", [], [helper.make_empty_tensor_value_info(made.output[0])])

    arms = {"then_branch": branch(node("Flatten", "r", "flat")), "else_branch": branch(node("Identity", "r", "same"))}
    nodes = [
        node("Relu", "x", "r"),
        node("Size", "x", "n"),
        node("Equal", "n count", "c"),
        node("If", "c", "y", **arms),
    ]
    for count, shape in ((16, (1, 16)), (5, (1, 4, 2, 2))):
        path = saved(tmp_path, onnx_model(nodes, {"x": (1, 4, 2, 2)}, ["y"], {"count": count}))
        assert c7xsim.simulate(path).outputs[0].shape == shape


@pytest.mark.parametrize("source", [node("Noise", "", "n", domain="acme"), node("RandomNormal", "", "n", shape=[4, 8])])
def test_a_node_with_no_inputs_is_costed_and_not_folded(tmp_path, source):
    model = onnx_model([source, node("Add", "x n", "y")], {"x": (1, 1, 4, 8)}, ["y"], stated={"n": (4, 8)})
    result = c7xsim.simulate(saved(tmp_path, model))
    assert result.verdict == "runs_partly_on_arm" and result.layers[0].time_ms > 0
    assert "operator-unsupported" in ids(result)


def test_unknown_operator_runs_on_the_arm_only_if_its_shape_is_stated(tmp_path):
    nodes = [node("Mystery", "x", "m", domain="acme"), node("Relu", "m", "y")]
    result = c7xsim.simulate(saved(tmp_path, onnx_model(nodes, {"x": (1, 4, 8, 8)}, ["y"], stated={"m": (1, 2, 8, 8)})))
    assert (result.verdict, result.outputs[0].shape) == ("runs_partly_on_arm", (1, 2, 8, 8))
    assert result.layers[0].time_ms > 0 and "operator-unsupported" in ids(result)
    with pytest.raises(c7xsim.InputError, match=r"node m \(acme.Mystery\)"):
        c7xsim.simulate(saved(tmp_path, onnx_model(nodes, {"x": (1, 4, 8, 8)}, ["y"])))
