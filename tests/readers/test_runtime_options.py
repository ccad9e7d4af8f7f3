"""Each key of TI's option dictionary acts as TI documents it, with the default of the tool that is given it."""

import pytest

import c7xsim
from c7xsim.readers.source import read_source
from c7xsim.targets.releases import parse_sdk
from helpers import finding, ids, node, onnx_model, saved

NUM_CORES = "advanced_options:num_cores"
MODE = "advanced_options:inference_mode"


def with_dictionary(options, **keywords):
    return c7xsim.check("resnet18", runtime_options=options, **keywords)


def yaml_with(folder, *lines, model="resnet18"):
    (folder / "net.yaml").write_text("\n  ".join(["session:", f"model_path: {model}", *lines]))
    return folder / "net.yaml"


def converts(result):
    return [layer.type for layer in result.layers].count("convert")


def test_the_library_and_the_runner_have_their_own_defaults(tmp_path):
    assert converts(with_dictionary({})) == 0
    assert converts(c7xsim.check(yaml_with(tmp_path))) == 2
    assert converts(c7xsim.check(yaml_with(tmp_path), runtime_options={"tensor_bits": 16})) == 2
    assert converts(with_dictionary({}, data_convert=1)) == 1


def test_cores_need_an_inference_mode():
    idle = with_dictionary({NUM_CORES: 4}, device="am69a")
    assert idle.cores == 1 and "cores-unused" in ids(idle)
    assert with_dictionary({NUM_CORES: 4, MODE: 2}, device="am69a").cores == 4
    assert with_dictionary({NUM_CORES: 4}, device="am69a", cores=2).cores == 2


@pytest.mark.parametrize(
    ("key", "last", "others"), [("core_number", 4, {}), ("core_start_idx", 3, {NUM_CORES: 2, MODE: 2})]
)
def test_cores_are_counted_from_one(key, last, others):
    assert with_dictionary({key: last, **others}, device="am69a").verdict == "runs"
    with pytest.raises(c7xsim.InputError, match=f"{key}.*has 4 C7x cores"):
        with_dictionary({key: last + 1, **others}, device="am69a")


@pytest.mark.parametrize(
    ("line", "device", "sdk"),
    [
        ("version: '7.2'", "tda4vm", "11.2"),
        ("version: '8.2'", "tda4vm", "8.2"),
        ("version: '8.2'", "am62a", "11.2"),
        ("advanced_options:c7x_firmware_version: 10_01_00_04", "tda4vm", "10.1"),
        ("advanced_options:c7x_firmware_version: 9.10", "tda4vm", "9.10"),
    ],
)
def test_the_release_of_a_config(tmp_path, line, device, sdk):
    assert c7xsim.check(yaml_with(tmp_path, "runtime_options:", f"  {line}"), device=device).sdk == sdk


@pytest.mark.parametrize(
    ("sdk", "has"),
    [
        ("11.2", True),
        ("11.2.1", True),
        ("11_02_17_00", True),
        ("11_02_00_06", False),
        ("11_02_04_00", False),
        ("11.1", False),
    ],
)
def test_a_patch_counts(sdk, has):
    assert parse_sdk(sdk).includes("11.2.1") == has
    assert parse_sdk(sdk).includes("11.1")
    assert parse_sdk(parse_sdk(sdk).with_patch) == parse_sdk(sdk)


@pytest.mark.parametrize(
    ("device", "scale_type", "warns"), [("tda4vm", 4, True), ("tda4vm", 1, False), ("am68a", 4, False)]
)
def test_asymmetric_quantisation_depends_on_the_device(device, scale_type, warns):
    result = with_dictionary({"advanced_options:quantization_scale_type": scale_type}, device=device)
    assert ("scale-type-unsupported" in ids(result)) == warns


def test_mixed_precision_comes_close_to_its_cap():
    narrow = with_dictionary({}).cycles
    capped = with_dictionary({"advanced_options:mixed_precision_factor": 1.3})
    assert 1.1 * narrow < capped.cycles <= 1.3 * narrow
    assert "1.3 times" in finding(capped, "mixed-precision-assumed").message
    assert with_dictionary({"advanced_options:mixed_precision_factor": -1}).cycles == narrow


def test_the_subgraph_node_limit_cuts_the_network():
    assert with_dictionary({"advanced_options:max_num_subgraph_nodes": 30}).subgraphs == 2


@pytest.mark.parametrize(
    ("line", "surgery"),
    [
        ("", True),
        ("model_surgery: false", False),
        ("model_surgery: {rule_a: true, rule_b: false}", ("rule_a", "-rule_b")),
        ("model_surgery: [rule_a, rule_b]", ("rule_a", "rule_b")),
    ],
)
def test_surgery_is_a_flag_or_rules_by_name(tmp_path, line, surgery):
    assert read_source(yaml_with(tmp_path, line)).options.model_surgery == surgery


def test_only_the_runner_rewrites_a_large_pool(tmp_path):
    pool = node("MaxPool", "x", "y", kernel_shape=[9, 9], pads=[4] * 4)
    model = saved(tmp_path, onnx_model([pool], {"x": (1, 8, 32, 32)}, ["y"]))
    assert c7xsim.check(yaml_with(tmp_path, model=model.name), device="am62a").verdict == "runs"
    assert c7xsim.check(model, device="am62a", runtime_options={}).verdict == "runs_partly_on_arm"


def test_an_option_is_known_even_where_it_is_not_simulated():
    quiet = {"advanced_options:packetize_mode": 0, "bias_calibration_factor": 0.05, "object_detection:nms_type": 1}
    assert ids(with_dictionary(quiet)) == ids(with_dictionary({}))
    assert "option-not-simulated" in ids(with_dictionary({"advanced_options:packetize_mode": 1}))
    assert "tensor_bits" in finding(with_dictionary({"tensor_bit": 16}), "unknown-key").fix


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"advanced_options:mixed_precision_factor": 0.5}, "faster than 8 bits"),
        ({"object_detection:confidence_threshold": 30}, "between 0 and 1"),
        ({"deny_list": "Relu", "allow_list:layer_name": "conv_1"}, "Remove one"),
    ],
)
def test_bad_value(options, cause):
    with pytest.raises(c7xsim.InputError, match=f"runtime_options.*{cause}"):
        with_dictionary(options)


@pytest.mark.parametrize(("sdk", "warns"), [("8.5", True), ("8.6", False)])
def test_an_option_that_the_release_lacks(sdk, warns):
    assert ("option-too-new" in ids(with_dictionary({"allow_list:layer_name": "conv_1"}, sdk=sdk))) == warns


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("model_surgey: false", "Did you mean model_surgery?"),
        ("advanced_options:num_cores: 2", "Indent it under runtime_options."),
        ("\ntensor_bits: 16", "Indent it under session."),
    ],
)
def test_a_misplaced_key_is_not_passed_over(tmp_path, line, fix):
    assert finding(c7xsim.check(yaml_with(tmp_path, line)), "unknown-key").fix == fix


def test_a_tab_stands_for_one_level_of_indent(tmp_path):
    assert c7xsim.check(yaml_with(tmp_path, "\n\ttarget_device: AM62A", "tensor_bits: 16")).device == "am62a"


def test_without_input_optimization_the_runner_feeds_floats(tmp_path):
    def fed(*lines):
        return c7xsim.check(yaml_with(tmp_path, *lines)).inputs[0].element_type

    assert (fed(), fed("input_optimization: true"), fed("input_optimization: false")) == ("uint8", "uint8", "float32")


def test_ext_options_win_over_runtime_options(tmp_path):
    config = yaml_with(tmp_path, "runtime_options: {tensor_bits: 8}", "ext_options: {tensor_bits: 16}")
    assert c7xsim.check(config).bits == 16
