"""Import configs and model-zoo YAML, as people write them."""

import shutil

import pytest

import c7xsim
from helpers import NETWORKS, finding, ids, node, onnx_model, saved

CONFIG = 'modelType = 2\nnumParamBits = 12\ninputNetFile = "models/net.onnx"\ninWidth = 320\ninHeight = 256\n'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(NETWORKS / "squeezenet1_1.onnx", tmp_path / "models/net.onnx")
    return tmp_path


def check(folder, content, **options):
    (folder / "config").write_bytes(content if isinstance(content, bytes) else content.encode())
    return c7xsim.check(folder / "config", **options)


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.replace("\n", "\r"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        CONFIG.encode("utf-8-sig"),
        ("# 模型: a=b\n" + CONFIG).encode("gb18030"),
        ("# größe\n" + CONFIG).encode("cp1252"),
        CONFIG.upper().replace("MODELS/NET.ONNX", "models/net.onnx"),
        CONFIG.replace("\n", '  # a "quoted" remark, x = 1\n'),
        CONFIG.replace('onnx"', "onnx"),
        CONFIG.replace('"m', "\u201cm").replace('x"', "x\u201d"),
        CONFIG.replace("models/", "..\\..\\models\\"),
        CONFIG.replace(" = ", "\u00a0=\u00a0"),
        CONFIG + "layersGroupId = 0\t1\t1\n2\t2\n",
        "tidl_model_import.out --numParamBits 12 \\\n --inputNetFile models/net.onnx --inWidth 320 --inHeight 256",
    ],
)
def test_import_config_as_people_type_it(folder, content):
    result = check(folder, content)
    assert (result.size, result.bits, result.flow, result.verdict) == ((256, 320), 16, "tidlrt", "runs")


def test_the_command_line_overrides_the_config(folder):
    result = check(folder, CONFIG, bits=8, size="64x96", network=NETWORKS / "resnet18.onnx")
    assert (result.bits, result.size, result.outputs[0].shape, result.nodes.total) == (8, (64, 96), (1, 1000), 49)


def test_unknown_key_is_a_note_with_a_suggestion(folder):
    assert finding(check(folder, CONFIG + "inWidht = 3\n"), "unknown-key").fix == "Did you mean inWidth?"


def test_names_cut_the_graph_at_both_ends(folder):
    result = check(
        folder, 'inputNetFile = resnet18\ninDataNamesList = "maxpool_1"\noutDataNamesList = "relu_3, relu_2"'
    )
    assert [x.name for x in result.inputs + result.outputs] == ["maxpool_1", "relu_3", "relu_2"]
    assert result.macs == 2 * 56 * 56 * 64 * 64 * 9


@pytest.mark.parametrize(
    ("line", "rule", "verdict"),
    [
        ("outDataNamesList = nope", "name-not-in-model", "fails"),
        ("params16bitNamesList = nope", "name-not-in-model", "runs"),
        ("inNumChannels = 1", "input-channels", "fails"),
    ],
)
def test_config_faults(folder, line, rule, verdict):
    result = check(folder, CONFIG + line)
    assert rule in ids(result) and result.verdict == verdict


def test_model_zoo_yaml_equals_the_same_runtime_options(folder):
    text = (
        "session:\n  model_path: models/net.onnx\n  target_device: AM62A\n  runtime_options:\n    tensor_bits: "
        "16\n    version: '9.0'\n    deny_list: Concat\n    accuracy_level: null\n"
    )
    result = check(folder, text)
    assert (result.device, result.sdk, result.bits, result.flow, result.subgraphs) == ("am62a", "9.0", 16, "osrt", 9)
    same = c7xsim.check(
        folder / "models/net.onnx",
        device="am62a",
        sdk="9.0",
        runtime_options={"tensor_bits": 16, "deny_list": "Concat", "advanced_options:add_data_convert_ops": 3},
    )
    assert same.layers == result.layers


def test_model_zoo_yaml_gives_an_open_model_its_crop(tmp_path):
    saved(tmp_path, onnx_model([node("Relu", "x", "y")], {"x": (1, 3, "h", "w")}, ["y"]))
    assert check(tmp_path, "preprocess: {crop: [48, 64]}\nsession: {model_path: net.onnx}").size == (48, 64)


def test_device_config_by_perf_sim_config(folder):
    (folder / "device_config.cfg").write_text(
        "# id = 4\nL2MEMSIZE_KB = 224\nMSMCSIZE_KB = 512\nDEVICE_NAME = 0\nDEVICE_NAME = 4\n"
    )
    result = check(folder, CONFIG + "perfSimConfig = ../../somewhere/device_config.cfg")
    assert (result.device, result.memory["l3"].capacity) == ("am62a", (512 - 56) * 1024)
