"""Verdicts: what a broken rule does to one, memory fit, buffers, and the examples."""

import pytest

import c7xsim
from helpers import EXAMPLES, finding, ids, run_built


def pool5(net, x):
    return net.max_pool(x, 5, 1)


def softmax(axis):
    return lambda net, x: net.op("Softmax", x, axis=axis)


def conv(kernel, stride=1, groups=1):
    return lambda net, x: net.conv(x, 16, kernel, stride, groups)


def unary(op, **attrs):
    return lambda net, x: net.op(op, x, **attrs)


@pytest.mark.parametrize(
    ("build", "options", "rule", "severity"),
    [
        (pool5, {"sdk": "8.2"}, "pool-kernel", "error"),
        (conv(6, 2), {"sdk": "10.0"}, "conv-even-kernel", "note"),
        (unary("Resize", sizes=[1, 16, 63, 63]), {"sdk": "9.2"}, "resize-scale", "warning"),
        (conv(1), {"bits": 32}, "float-on-pc-only", "error"),
        (conv(1), {"sdk": "8.3"}, "release-unlisted", "note"),
        (conv(1), {"device": "am69a", "sdk": "9.0", "cores": 2}, "multi-core-split", "error"),
        (conv(3, 1, 16), {"device": "am69a", "sdk": "9.1", "cores": 2}, "multi-core-split", "error"),
        (conv(3, 1, 16), {"device": "am69a", "sdk": "9.2", "cores": 2}, "multi-core-split", None),
    ],
)
def test_the_import_tool_fails_on_a_refusal_alone(build, options, rule, severity):
    result = run_built(build, flow="tidlrt", **options)
    assert [each.severity for each in result.findings if each.id == rule] == ([severity] if severity else [])
    assert (result.verdict == "fails") == (severity == "error") == (result.latency_ms is None)


def test_a_kernel_that_ti_called_slow_takes_longer():
    slow, mended = (run_built(softmax(3), sdk=sdk).layers[1].compute_cycles for sdk in ("9.1", "9.2"))
    assert 25 < slow / mended <= 30


@pytest.mark.parametrize("sdk", ["8.2", "8.02", "08_02_00_05", "08.02.00.11", 8.2])
def test_release_spellings(sdk):
    assert run_built(conv(1), sdk=sdk).sdk == "8.2"


def test_heap_overflow_names_the_heap_its_contents_and_sizes_that_work():
    result = c7xsim.check("resnet50", size=(4096, 4096))
    fault = finding(result, "heap-overflow")
    assert result.verdict == "fails" and result.latency_ms and fault.nodes and "persistent heap" in fault.message
    heap_mib, size = fault.fix.split("_mib=")[1].split(".")[0], fault.fix.split("--size ")[1].rstrip(".")
    assert not {"heap-overflow", "heap-nearly-full"} & ids(c7xsim.check("resnet50", size=size))
    assert "heap-overflow" not in ids(
        c7xsim.check("resnet50", size=(4096, 4096), overrides={"heaps.persistent_mib": heap_mib})
    )


def test_an_assumed_capacity_is_a_risk_and_a_given_one_a_failure():
    options = {"device": "am62a", "size": (1024, 1024)}
    assert c7xsim.check("mobilenet_v2", **options).verdict == "at_risk"
    assert c7xsim.check("mobilenet_v2", **options, overrides={"heaps.nc_persistent_mib": 16}).verdict == "fails"


@pytest.mark.parametrize(("sdk", "scratch_mib"), [("8.0", 256), ("8.1", 384), ("8.2", 368)])
def test_heaps_follow_the_release(sdk, scratch_mib):
    assert run_built(conv(1), sdk=sdk).memory["ddr_scratch"].capacity == scratch_mib * 2**20


def test_the_spill_comes_from_the_allocator():
    def written(l3_kib):
        return run_built(
            lambda net, x: net.max_pool(net.conv(x, 64), 3, 2),
            (1, 3, 128, 128),
            device="am68a",
            overrides={"l3.size_kib": l3_kib},
        ).ddr_bytes.write

    assert written(1000) - written(1200) == 64 * 128 * 128


def test_high_resolution_case():
    config = EXAMPLES / "high_resolution/import.txt"
    assert c7xsim.check(config, sdk="8.2").verdict == "runs"
    risk = finding(c7xsim.check(config, sdk="8.2", size="512x1024"), "field-high-resolution")
    assert {"/pool/AveragePool", "/Transpose"} <= set(risk.nodes) and "to DDR" in risk.message and "352x704" in risk.fix
    assert c7xsim.check(config, sdk="8.2", size="352x704").verdict == "runs"


def test_yolov5_case_reports_every_fault_in_one_run():
    result = c7xsim.check(EXAMPLES / "yolov5_pooling/import_reported.txt", sdk="8.2")
    assert {"pool-kernel", "conv-even-kernel", "head-channels", "head-code-type"} <= ids(result)
    assert [each.fix.split()[1] for each in result.findings if each.id == "head-channels"] == ["525", "526", "527"]
    assert c7xsim.check(EXAMPLES / "yolov5_pooling/import_fixed.txt", sdk="8.2").verdict == "at_risk"


def test_yolact_case():
    result = c7xsim.check(EXAMPLES / "yolact/yolact_resnet50.onnx", sdk="9.2")
    notice = finding(result, "resize-scale")
    assert (result.nodes.offloaded, result.subgraphs, notice.nodes) == (211, 1, ("/Resize", "/Resize_1"))
    assert "544x544" in notice.fix and result.outputs[0].runtime_shape == (1, 1, 1, 1, 19248, 4)


def test_raw_input_case():
    assert "raw-input-type" in ids(c7xsim.check(EXAMPLES / "raw_input/import_10ch.txt"))
    cured = c7xsim.check(EXAMPLES / "raw_input/import_8ch.txt")
    assert "raw-input-type" not in ids(cured) and "-2 to 1.98" in finding(cured, "input-range").message


def test_multi_output_case():
    result = c7xsim.check(EXAMPLES / "multi_output/import.txt")
    assert [(out.name, out.scaled_by) for out in result.outputs] == [
        (f"head_{n}", "application") for n in ("small", "medium", "large")
    ]
    for out in result.outputs:
        top, left, bottom, _ = out.padding
        _, channels, height, width = out.shape
        assert out.line_pitch == left + width and out.bytes == channels * out.channel_pitch
        assert out.channel_pitch >= (top + height + bottom) * out.line_pitch


@pytest.mark.parametrize(("ending", "bits", "element_type"), [("Relu", 8, "uint8"), ("Tanh", 16, "int16")])
def test_an_import_tool_output_has_its_last_layers_integers(ending, bits, element_type):
    result = run_built(lambda net, x: net.op(ending, net.conv(x, 5)), flow="tidlrt", bits=bits, data_convert=0)
    (buffer,) = result.outputs
    assert (buffer.element_type, buffer.bytes) == (element_type, 5 * buffer.channel_pitch * bits // 8)


def test_an_import_tool_input_has_a_spare_plane():
    (buffer,) = c7xsim.check("mobilenet_v1", flow="tidlrt", data_convert=1).inputs
    assert buffer.bytes == 200_704
