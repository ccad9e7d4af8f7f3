"""If, Loop and Scan: their shapes, their time, and writing them back."""

import onnx.parser
import pytest

import c7xsim
from c7xsim.writers.opsets import OpsetError
from helpers import ids
from values import assert_same_values, run, written

CONV_MACS = 2 * 2 * 8 * 8
UNCOUNTED = "control-flow-time-unknown"


def network(nodes, outputs="y", passes=3):
    """A model with an image `x`, weights `w`, a count `n`, and a condition `c` that depends on the data."""
    declared = ", ".join(f"float[?] {name}" for name in outputs.split())
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17, "acme": 1]>
        net (float[1, 2, 8, 8] x) => ({declared})
        <float[2, 2, 1, 1] w = {{0.5, -1, 0.25, 1}}, int64 n = {{{passes}}}, float zero = {{0}}> {{
            total = ReduceSum <keepdims = 0> (x)
            c = Greater (total, zero)
            {nodes}
        }}""")
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def loop(step, passes=3, count="n"):
    body = f"""pass (int64 i, bool going, float[1, 2, 8, 8] v) => (bool on, float[1, 2, 8, 8] next) {{
        on = Identity (going)
        next = {step}
    }}"""
    return network(f'y = Loop ({count}, "", x) <body = {body}>', passes=passes)


BRANCHES = """y = If (c) <
    then_branch = light () => (float[1, 2, 8, 8] a) { a = Relu (x) },
    else_branch = heavy () => (float[1, 2, 8, 8] b) { h = STEP (x, w)  b = Conv (h, w) }>"""
ROWS = """y, rows = Loop (n, "", x) <body = pass (int64 i, bool going, float[1, 2, 8, 8] v)
    => (bool on, float[1, 2, 8, 8] next, float[1, 2, 1, 1] row) {
        on = Identity (going)
        next = Conv (v, w)
        row = GlobalAveragePool (next)
    }>"""
SCAN = """y, rows = Scan (zero, x) <num_scan_inputs = 1, scan_input_axes = [2], scan_output_axes = [-1],
    body = pass (float sum, float[1, 2, 8] line) => (float next, float[1, 2, 8] row) {
        part = ReduceSum <keepdims = 0> (line)
        next = Add (sum, part)
        row = Mul (line, next)
    }>"""


@pytest.mark.parametrize("step", ["Conv (v, w)", "Tanh (v)"])
def test_each_pass_of_a_loop_takes_time(step):
    few, many, most = (c7xsim.simulate(loop(step, passes)).latency_ms.invoke for passes in (100, 200, 400))
    assert many > 1.5 * few
    assert most - many == pytest.approx(2 * (many - few), rel=0.01)


def test_loop_counts_its_macs_in_every_pass():
    result = c7xsim.simulate(loop("Conv (v, w)", passes=7))
    assert result.macs == 7 * CONV_MACS and UNCOUNTED not in ids(result)
    assert c7xsim.simulate(loop("Conv (v, w)", passes=7), batch=4).macs == 4 * result.macs


@pytest.mark.parametrize("model", [loop("Conv (v, w)", passes=2**63 - 1), loop("Conv (v, w)", count='""')])
def test_loop_that_only_its_data_ends_is_timed_once_and_says_so(model):
    result = c7xsim.simulate(model)
    assert result.macs == CONV_MACS and UNCOUNTED in ids(result)


def test_if_is_timed_by_its_busier_arm():
    result = c7xsim.simulate(network(BRANCHES.replace("STEP", "Conv")))
    assert (result.verdict, result.macs) == ("runs_partly_on_arm", 2 * CONV_MACS)


def test_if_with_an_unknown_operator_takes_the_shape_that_its_arms_state():
    model = network(BRANCHES.replace("STEP", "acme.Mystery"))
    result = c7xsim.simulate(model)
    assert result.outputs[0].shape == (1, 2, 8, 8) and UNCOUNTED in ids(result)
    assert c7xsim.check(model, size=(16, 16)).verdict == "fails"


def test_shapes_stated_inside_a_subgraph_hold_only_at_the_exported_size():
    model = loop("acme.Mystery (v)")
    assert UNCOUNTED not in ids(c7xsim.simulate(model))
    assert c7xsim.check(model, size=(16, 16)).verdict == "fails"


@pytest.mark.parametrize(
    "model",
    [network(BRANCHES.replace("STEP", "Conv")), network(ROWS, "y rows"), network(SCAN, "y rows")],
    ids=["If", "Loop", "Scan"],
)
def test_subgraphs_have_the_runtimes_shapes_and_are_written_back(model):
    assert_same_values(written(model), model)
    for size in ((8, 8), (12, 20)):
        shapes = [values.shape for values in run(written(model, size)).values()]
        assert [output.shape for output in c7xsim.simulate(model, size=size).outputs] == shapes


def test_subgraph_moves_to_another_opset_only_if_its_nodes_mean_the_same():
    model = loop("Conv (v, w)")
    assert_same_values(written(model, opset=11), model)
    with pytest.raises(OpsetError, match=r"\(Loop\) cannot be written at opset 11: Softmax differs"):
        written(loop("Softmax <axis = 1> (v)"), opset=11)
