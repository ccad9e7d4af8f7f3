"""ONNX files that TIDL does not load, whatever their layers."""

import numpy as np
import onnx
import pytest

import c7xsim
from helpers import finding, node, onnx_model, saved


def export(opset=11, ir_version=7, dtype=np.float32, is_sorted=True, has_shapes=True):
    nodes = [node("Conv", "x w", "conv"), node("Relu", "conv", "y")]
    stated = {"conv": (1, 4, 8, 8)} if has_shapes else {}
    model = onnx_model(nodes if is_sorted else nodes[::-1], {"x": (1, 3, 8, 8)}, ["y"], opset=opset, stated=stated)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.zeros((4, 3, 1, 1), dtype), "w"))
    model.ir_version = ir_version
    return model


@pytest.mark.parametrize(
    ("model", "sdk", "verdict", "raised"),
    [
        (export(), "8.0", "runs", []),
        (export(opset=13), "8.6", "runs", ["opset-newer"]),
        (export(opset=14), "8.6", "at_risk", ["export-opset"]),
        (export(opset=14), "9.0", "at_risk", ["export-opset"]),
        (export(opset=18), "9.1", "runs", []),
        (export(opset=19), "10.0", "runs", ["opset-newer"]),
        (export(opset=22), "11.1", "at_risk", ["export-opset"]),
        (export(opset=22), "11_02_04_00", "at_risk", ["export-opset"]),
        (export(opset=23), "11.2", "runs", []),
        (export(ir_version=9), "11.1", "runs", []),
        (export(ir_version=10), "11.1", "at_risk", ["export-ir-version"]),
        (export(ir_version=10), "11_02_04_00", "at_risk", ["export-ir-version"]),
        (export(ir_version=10), "11.2", "runs", []),
        (export(dtype=np.float16), "11.1", "at_risk", ["export-float16"]),
        (export(is_sorted=False), "11.1", "at_risk", ["export-unsorted"]),
        (export(has_shapes=False), "11.0", "runs", ["export-inner-shapes"]),
    ],
)
def test_the_verdict_says_whether_a_file_loads(tmp_path, model, sdk, verdict, raised):
    result = c7xsim.check(saved(tmp_path, model), sdk=sdk)
    found = [each for each in result.findings if each.id.startswith(("export-", "opset-"))]
    assert (result.verdict, [each.id for each in found]) == (verdict, raised)
    assert result.latency_ms and all(each.fix for each in found)


def test_the_findings_name_the_nodes_and_the_version_to_use(tmp_path):
    result = c7xsim.check(saved(tmp_path, export(21, 10, np.float16, is_sorted=False)), sdk="9.2")
    assert finding(result, "export-float16").nodes == ("conv",)
    assert finding(result, "export-unsorted").nodes == ("y",)
    assert "opset 18" in finding(result, "export-opset").fix
    assert "ir_version to 9" in finding(result, "export-ir-version").fix


def test_tis_runner_lowers_the_ir_version_itself(tmp_path):
    saved(tmp_path, export(ir_version=10))
    (tmp_path / "config.yaml").write_text("session:\n  model_path: net.onnx\n")
    assert c7xsim.check(tmp_path / "config.yaml", sdk="11.1").verdict == "runs"
