"""Compiled packages as TI's tools write them, and models in memory."""

import shutil

import onnx
import pytest

import c7xsim
from c7xsim.readers.source import read_source
from helpers import EXAMPLES, NETWORKS, ids
from tflite_writer import small_classifier

SESSION = """task_type: detection
session:
  target_device: AM62A
  model_path: {model}
  runtime_options:
    object_detection:meta_arch_type: 6
    object_detection:meta_layers_names_list: /build/jobs/od-1/model/yolox_s_lite.prototxt
"""
INPUT_DETAILS = "  input_details:\n  - {name: images, shape: !!python/tuple [1, 3, 640, 640], type: tensor(float)}\n"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "od-1"
    (folder / "model").mkdir(parents=True)
    for suffix in ("onnx", "prototxt"):
        shutil.copy(NETWORKS / f"yolox_s_lite.{suffix}", folder / "model")
    (folder / "param.yaml").write_text(SESSION.format(model="model/yolox_s_lite.onnx") + INPUT_DETAILS)
    (folder / "config.yaml").write_text(SESSION.format(model="C:\\training\\best.onnx"))
    return folder


def test_the_folder_and_either_yaml_are_one_package(package):
    whole, compiled, asked = (c7xsim.check(package / name) for name in ("", "param.yaml", "config.yaml"))
    assert (whole.model, whole.device, whole.verdict) == ("od-1", "am62a", "runs")
    assert "detection" in [layer.type for layer in whole.layers]
    assert whole.inputs[0].element_type == "float32"
    assert whole.layers == compiled.layers == asked.layers


def test_what_one_yaml_leaves_out_comes_from_the_rest_of_the_package(package):
    (package / "param.yaml").write_text("session: {model_path: model/yolox_s_lite.onnx}")
    (package / "config.yaml").write_text("session: {target_device: AM68A, runtime_options: {tensor_bits: 16}}")
    result = c7xsim.check(package)
    assert (result.device, result.bits) == ("am68a", 16)
    assert "detection" in [layer.type for layer in result.layers]


def test_the_packages_own_model_comes_before_the_build_machines(package, tmp_path):
    shutil.copy(NETWORKS / "resnet18.onnx", tmp_path / "yolox_s_lite.onnx")
    (package / "config.yaml").write_text(SESSION.format(model=tmp_path / "yolox_s_lite.onnx"))
    assert c7xsim.check(package / "config.yaml").size == (640, 640)


def test_a_renamed_model_is_not_guessed_among_several(package):
    shutil.copy(NETWORKS / "resnet18.onnx", package / "model")
    with pytest.raises(c7xsim.InputError, match=r"best\.onnx was not found"):
        c7xsim.check(package / "config.yaml")


def test_a_folder_without_a_yaml_is_refused(package):
    with pytest.raises(c7xsim.InputError, match=r"neither param\.yaml nor config\.yaml"):
        c7xsim.check(package / "model")


@pytest.mark.parametrize("text", ["inputs: {}\nmodels:\n  net:\n    model_path: x\nflows: {}\n", '{"networks": []}'])
def test_a_pipeline_is_pointed_to_system(tmp_path, text):
    (tmp_path / "demo.yaml").write_text(text)
    with pytest.raises(c7xsim.InputError, match=r"c7xsim system .*demo\.yaml"):
        c7xsim.check(tmp_path / "demo.yaml")


def test_options_that_ti_has_no_key_for_stand_in_model_info(tmp_path):
    (tmp_path / "board.yaml").write_text("extends: am69a\nname: ours\n")
    own = "model_info:\n  c7xsim: {sdk: 10_01_00_04, device: board.yaml, cores: 2, overrides: {l3.size_kib: 1024}}\n"
    (tmp_path / "config.yaml").write_text("session: {model_path: resnet18, target_device: AM62A}\n" + own)
    result = c7xsim.check(tmp_path)
    assert (result.device, result.sdk, result.cores) == ("ours", "10.1", 2)
    assert result.memory["l3"].capacity == (1024 - 56) * 1024
    assert "cores-unused" not in ids(result)


def test_a_model_in_memory_equals_its_file():
    path = NETWORKS / "squeezenet1_1.onnx"
    expected = c7xsim.simulate(path).layers
    assert c7xsim.simulate(path.read_bytes()).layers == expected
    assert c7xsim.simulate(onnx.load(path, load_external_data=False)).layers == expected


@pytest.mark.parametrize(
    "data", [small_classifier(), (EXAMPLES / "multi_output/deploy.prototxt").read_bytes()], ids=len
)
def test_bytes_of_the_other_formats(tmp_path, data):
    (tmp_path / "net").write_bytes(data)
    assert c7xsim.simulate(data).layers == c7xsim.simulate(tmp_path / "net").layers


@pytest.mark.parametrize(("given", "cause"), [(b"", "empty"), (b"PK\x03\x04", "zip"), (None, "not NoneType")])
def test_bad_model_in_memory(given, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.simulate(given)


def test_a_packages_model_has_no_more_surgery(package):
    assert not read_source(package).options.model_surgery
