"""A fix must fit its node, and say truly where the node would be accepted."""

import pytest

from c7xsim.pipeline import simulate
from c7xsim.readers.onnx_model import read_onnx
from helpers import SHARED, finding, needs_shared, request_of, run_built
from rule_forms import IMAGE, TRANSPOSED, box_head, conv, depthwise, model_of, op, pool, resize, values, weights

CLASS_MAP = op("Softmax", axis=1)
ATTENTION = op("MatMul", op("Softmax", op("MatMul", IMAGE, TRANSPOSED), axis=3), IMAGE)
X = op("Identity")


def fix_of(form, rule, **options):
    return finding(simulate(request_of(model_of(form), **options)), rule).fix


@pytest.mark.parametrize(
    ("form", "rule", "options", "said", "unsaid"),
    [
        (CLASS_MAP, "softmax-axis", {}, "ArgMax needs no Softmax", "boxes"),
        (op("ArgMax", CLASS_MAP, axis=1), "softmax-axis", {"sdk": "8.6"}, "ArgMax needs no Softmax", "Transpose"),
        (box_head(), "softmax-axis", {}, "decodes boxes", "ArgMax"),
        (box_head(), "softmax-axis", {"sdk": "8.6"}, "decodes boxes", "ArgMax"),
        (conv(3, x=CLASS_MAP), "softmax-axis", {}, "Transpose its axis", "cut the graph"),
        (op("Softmax", axis=2).but(opset=11), "softmax-axis", {}, "spans every axis", "ArgMax"),
        (ATTENTION, "softmax-axis", {"sdk": "9.0"}, "Release 9.1 accepts it", "ArgMax"),
        (ATTENTION, "lookup-slow", {"device": "am62a"}, "device that accelerates it", "ReLU"),
        (conv(3, x=op("Tanh")), "lookup-slow", {"device": "am62a"}, "ReLU", "cut the graph"),
        (op("Sigmoid", conv(3)), "lookup-slow", {"device": "am62a"}, "in your application", "ReLU"),
        (conv(3, x=op("Mul", IMAGE, op("Sigmoid"))), "lookup-slow", {"device": "am62a"}, "gate", "ReLU"),
        (op("Mul", X, op("HardSigmoid", X)), "lookup-slow", {"device": "am62a"}, "both with ReLU", "gate"),
        (op("Sigmoid", conv(3)), "field-sigmoid-hang", {"sdk": "8.2"}, "in your application", "ReLU"),
        (pool(5), "pool-kernel", {}, "chained 3x3 pools", "retrain"),
        (pool(4, 4), "pool-kernel", {}, "2x2 pools at stride 2", "3x3"),
        (pool(5, kind="AveragePool"), "pool-kernel", {"device": "am68a"}, "depthwise convolution", "MaxPool"),
        (conv(4, 2), "conv-even-kernel", {"sdk": "9.2"}, "zeros to 5x5", "7x7"),
        (depthwise((1, 5)), "depthwise-kernel", {}, "zeros to 5x5", "retrain"),
        (depthwise(9), "depthwise-kernel", {}, "retrain", "zeros"),
        (resize(mode="nearest"), "resize-sampling", {}, "the result is the same", "align_corners"),
        (resize((0.5, 0.5)), "resize-scale", {}, "Shrink", "input size"),
        (op("Div", IMAGE, values(2.0)), "operator-too-new", {"sdk": "9.2"}, "as a Mul", "cut the graph"),
        (op("Div", IMAGE, IMAGE), "operator-too-new", {"sdk": "9.2"}, "cut the graph", "Mul"),
        (conv(3, x=op("Softplus")), "operator-unsupported", {}, "retrain", "cut the graph"),
        (op("Sub", IMAGE, weights(12, 16)), "sub-operand", {"sdk": "10.0"}, "negated constant", "-1"),
        (conv(3, x=op("Gelu").tflite("GELU")).tflite("CONV_2D"), "operator-unsupported", {}, "retrain", "opset"),
    ],
)
def test_a_fix_fits_its_node(form, rule, options, said, unsaid):
    fix = fix_of(form, rule, **options)
    assert said in fix and unsaid not in fix


@pytest.mark.parametrize(
    ("form", "rule", "options", "ending"),
    [
        (op("Tanh"), "operator-too-new", {"sdk": "8.2"}, "Release 8.6 accepts it."),
        (
            op("Neg"),
            "operator-too-new",
            {"sdk": "10.1", "device": "am62a"},
            "Release 11.1 accepts it.",
        ),  # no 11.0
        (op("Ceil"), "operator-too-new", {"sdk": "11_02_04_00"}, "The latest patch of 11.2 accepts it."),
        (pool(5), "pool-kernel", {}, "On release 11.2, am68a would accept it."),
        (op("Clip", min=1.0), "clip-range", {}, "Release 10.0 accepted it."),
        (op("Erf"), "operator-unsupported", {}, "(1 + erf(x / sqrt(2)))."),
    ],
)
def test_a_refusal_says_where_it_would_be_accepted(form, rule, options, ending):
    assert fix_of(form, rule, **options).endswith(ending)


@pytest.mark.parametrize(
    ("sdk", "evidence"), [("8.6", "documented"), ("8.5", "inferred"), ("9.2", "documented"), ("10.0", "inferred")]
)
def test_a_refusal_is_inferred_from_a_borrowed_or_a_generated_table(sdk, evidence):
    found = finding(run_built(lambda net, x: net.op("ArgMax", x, axis=3), sdk=sdk), "argmax-axis")
    assert found.evidence == evidence
    assert ("This rule is inferred." in found.message) == (evidence == "inferred")


@pytest.mark.parametrize(("flow", "outcome"), [("tidlrt", "refuses ArgMax"), ("osrt", "leaves ArgMax to the Arm")])
def test_a_message_says_what_happens_to_the_node_and_why(flow, outcome):
    found = finding(run_built(lambda net, x: net.op("ArgMax", x, axis=3), sdk="9.2", flow=flow), "argmax-axis")
    assert found.message == f"On tda4vm 9.2, TIDL {outcome}. ArgMax and ArgMin must run along the channels."


@needs_shared
def test_a_stock_yolo_is_judged_as_its_user_saw_it():
    model = read_onnx(SHARED / "inputs/stock/yolo11n.onnx")
    on_am68a = simulate(request_of(model, device="am68a"))
    assert on_am68a.nodes.offloaded == on_am68a.nodes.total
    small = simulate(request_of(model, device="am62a"))
    assert small.subgraphs == 3
    assert "ArgMax" not in finding(small, "softmax-axis").fix


@pytest.mark.parametrize(
    ("form", "is_advised"),
    [
        (op("Pad", pads=[0, 0, 1, 1, 0, 0, 1, 1], mode="reflect").tflite("MIRROR_PAD"), False),
        (op("Sqrt").tflite("SQRT"), True),
    ],
)
def test_onnx_is_advised_only_where_it_would_accept_the_node(form, is_advised):
    result = simulate(request_of(model_of(form)))
    assert ("ONNX" in finding(result, "operator-unsupported").fix) is is_advised
