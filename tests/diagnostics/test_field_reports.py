"""Users' reports are matched no more widely than their evidence, and never called mended without any."""

import pytest

import c7xsim
from c7xsim.diagnostics.field_reports import REPORTS, was_seen_working
from c7xsim.pipeline import simulate
from c7xsim.targets.releases import parse_sdk
from helpers import EXAMPLES, SHARED, finding, ids, needs_shared, request_of, run_built
from rule_forms import IMAGE, TRANSPOSED, conv, deconv, model_of, op, weights

CONV = conv(3, pads=[1] * 4)
SIGMOID = op("Sigmoid", CONV)
SILU = op("Mul", CONV, SIGMOID)
SHUFFLE_PIXELS = op("DepthToSpace", conv(1), blocksize=2)
SCORES = op("MatMul", IMAGE, TRANSPOSED)
PEAKS = op("Expand", op("ReduceMax", SCORES, axes=[3]), shape=[1, 8, 12, 12])
LEAVING_AND_FEEDING = op("Concat", op("Erf", CONV), conv(1, x=CONV), axis=1)


def fc(outputs):
    return op("Gemm", (1, 2048), weights(2048, outputs))


def spilled_attention(pool_kernel):
    x = op("AveragePool", (1, 64, 512, 512), kernel_shape=[pool_kernel] * 2, strides=[1, 1])
    return op("Shuffle", x)


# A report's id, a network that resembles it, one that does not, and where it was seen.
SEEN = [
    ("field-batch-result", conv(3, x=(2, 8, 16, 16)), CONV, {"sdk": "8.1"}),
    ("field-sigmoid-hang", SIGMOID, op("Sigmoid"), {"sdk": "8.2"}),
    ("field-shared-output-hang", LEAVING_AND_FEEDING, conv(1, x=CONV), {"sdk": "8.2"}),
    ("field-high-resolution", spilled_attention(3), spilled_attention(2), {"sdk": "8.2"}),
    ("field-softmax-create", op("Softmax", axis=3), op("Softmax", (1, 10), axis=1), {"sdk": "10.0"}),
    ("field-large-fc-reset", fc(91224), fc(91223), {"sdk": "11.0"}),
    ("field-attention-compile-hang", op("Softmax", op("Sub", PEAKS, SCORES)), op("Softmax", SCORES), {"sdk": "11.0"}),
    ("field-depth-to-space-hang", SHUFFLE_PIXELS, op("DepthToSpace", CONV, blocksize=2), {"sdk": "11_00_06_00"}),
    ("field-silu-init", SILU, SIGMOID, {"device": "am62a"}),
]
NOTES = ["field-deconv-shapes", "field-16-bit-hang"]
LISTED_BY_TI = ["field-depthwise-7x7", "field-matmul-of-variables"]


def severities(form, report, **options):
    result = simulate(request_of(model_of(form), **options))
    return [found.severity for found in result.findings if found.id == report]


def test_every_report_has_a_case():
    assert {report.id for report in REPORTS} == {*(case[0] for case in SEEN), *NOTES, *LISTED_BY_TI}


@pytest.mark.parametrize(("report", "like", "unlike", "options"), SEEN, ids=[case[0] for case in SEEN])
def test_a_report_is_a_risk_where_it_was_seen(report, like, unlike, options):
    result = simulate(request_of(model_of(like), **options))
    found = finding(result, report)
    assert result.verdict == "at_risk" and found.risk and "cause is not known" in found.message
    assert severities(unlike, report, **options) == []


@pytest.mark.parametrize(
    ("form", "report", "options", "expected"),
    [
        (SIGMOID, "field-sigmoid-hang", {"sdk": "8.4"}, ["note"]),
        (SIGMOID, "field-sigmoid-hang", {"sdk": "10.0"}, []),
        (op("Softmax", axis=3), "field-softmax-create", {"sdk": "10.0", "device": "am68a"}, []),
        (SHUFFLE_PIXELS, "field-depth-to-space-hang", {"sdk": "10.1"}, []),
        (SHUFFLE_PIXELS, "field-depth-to-space-hang", {"sdk": "11.2"}, ["note"]),
        (LEAVING_AND_FEEDING, "field-shared-output-hang", {"sdk": "8.2", "data_convert": 0}, []),
        (SILU, "field-silu-init", {"device": "am62a", "bits": 16}, []),
        (CONV, "field-batch-result", {"sdk": "8.0", "batch": 2}, ["warning"]),
        (CONV, "field-batch-result", {"sdk": "8.2", "batch": 2}, []),
        (CONV, "field-batch-result", {"sdk": "8.1", "batch": 2, "flow": "tidlrt"}, []),
        (CONV, "field-16-bit-hang", {"device": "am62a", "bits": 16}, ["note"]),
        (CONV, "field-16-bit-hang", {"device": "am62a"}, []),
        (
            op("ConvTranspose", CONV, weights(8, 8, 2, 2), strides=[2, 2]),
            "field-deconv-shapes",
            {"sdk": "11.0"},
            ["note"],
        ),
        (deconv(2), "field-deconv-shapes", {"sdk": "11.0"}, []),
    ],
)
def test_elsewhere_a_report_is_a_note_or_nothing(form, report, options, expected):
    assert severities(form, report, **options) == expected


def test_no_later_release_is_said_to_mend_the_high_resolution_case():
    for sdk, verdict in (("8.2", "at_risk"), ("11.2", "runs")):
        result = c7xsim.check(EXAMPLES / "high_resolution/import.txt", sdk=sdk, size="512x1024")
        assert result.verdict == verdict
        assert "release" not in finding(result, "field-high-resolution").fix
    assert not was_seen_working("field-high-resolution", "tda4vm", parse_sdk("11.2"))


@pytest.mark.parametrize(("sdk", "expected"), [("9.2", False), ("10.0", True)])
def test_a_release_mends_a_report_once_the_pattern_ran_on_it(sdk, expected):
    assert was_seen_working("field-sigmoid-hang", "tda4vm", parse_sdk(sdk)) is expected


def warnings(result):
    return [found.id for found in result.findings if found.severity != "note"]


@pytest.mark.parametrize(("shape", "batch"), [((1, 4, 1, 520), 1), ((1, 4, 1, 520), 4), ((1, 4, 16, 520), 1)])
def test_a_line_network_that_ran_on_am67a_raises_no_warning(shape, batch):
    def along_the_width(net, x):
        for channels in (16, 16, 5):
            x = net.op("Relu", net.op("Conv", x, net.weights(channels, net.channels(x), 1, 5), pads=[0, 2, 0, 2]))
        return x

    assert warnings(run_built(along_the_width, shape, device="am67a", sdk="11.1", batch=batch)) == []


@needs_shared
def test_yolo26_that_ran_on_tda4vm_raises_no_warning():
    result = c7xsim.check(SHARED / "networks/yolo26n_obb_14class.onnx", sdk="11.0", size="640x640")
    assert (warnings(result), result.subgraphs) == ([], 1)
    assert not any(name.startswith("field-") for name in ids(result))


def depthwise_7x7(channels):
    return op("Conv", (1, channels, 12, 16), weights(channels, 1, 7, 7), group=channels)


@pytest.mark.parametrize(
    ("channels", "options", "verdict"),
    [
        (10, {"device": "am68a", "sdk": "9.1"}, "at_risk"),
        (9, {"device": "am68a", "sdk": "9.1"}, "runs"),
        (5, {"device": "am62a", "sdk": "9.1"}, "at_risk"),
        (10, {"device": "am68a", "sdk": "9.2"}, "runs"),
        (10, {"device": "tda4vm", "sdk": "9.1"}, "runs"),
    ],
)
def test_a_7x7_depthwise_convolution_wider_than_the_panel_is_a_risk_before_9_2(channels, options, verdict):
    assert simulate(request_of(model_of(depthwise_7x7(channels)), **options)).verdict == verdict


def test_a_listed_fault_without_symptoms_warns_and_leaves_the_verdict():
    result = simulate(request_of(model_of(SCORES), device="am68a", sdk="9.1"))
    assert (result.verdict, finding(result, "field-matmul-of-variables").severity) == ("runs", "warning")
    assert severities(SCORES, "field-matmul-of-variables", device="am68a", sdk="9.2") == []
