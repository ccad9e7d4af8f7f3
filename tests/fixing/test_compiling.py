"""What TI's tools are told, and what a colleague is told, to compile a package."""

import html
import json
import shlex
import shutil

import numpy as np
import onnx
import pytest
import yaml
from PIL import Image

import c7xsim
from c7xsim.graph.ir import Input
from c7xsim.readers.frames import read_frames
from c7xsim.targets.options import Options
from detectors import Net, yolov5
from helpers import SHARED, command, ids, needs_shared, onnx_model, saved
from stand_in_board import StandIn

SCALE_TYPE = "advanced_options:quantization_scale_type"


def small(shape=(1, 3, 32, 32), quantised=False):
    net = Net(shape)
    x = net.op("MaxPool", net.conv("x", shape[1], 8, 3), kernel_shape=[2, 2], strides=[2, 2])
    if quantised:
        x = net.op("DequantizeLinear", net.op("QuantizeLinear", x, 0.1), 0.1)
    return net.model(net.conv(x, 8, 4))


def config_of(fix):
    return yaml.safe_load(fix.package["config.yaml"])


def options_of(fix):
    return config_of(fix)["session"]["runtime_options"]


def script_model(fix):
    (model,) = json.loads(fix.package["compile.json"])["models"]
    return model


def pictures(folder, count=3):
    folder.mkdir()
    for index in range(count):
        pixels = np.random.default_rng(index).integers(0, 256, (40, 48, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{index}.png")
    return folder


@pytest.mark.parametrize(
    ("device", "sdk", "chip", "scale_type"),
    [("tda4vm", "11.2", "TDA4VM", 1), ("am68a", "11.2", "AM68A", 4), ("am68a", "9.0", "AM68A", 1)],
)
def test_the_runner_is_told_the_chip_and_a_kind_of_scales_that_it_has(device, sdk, chip, scale_type):
    fix = c7xsim.fix(small(), device=device, sdk=sdk)
    assert f"--target_device {chip}" in fix.commands[0] and fix.commands[0] in fix.package["config.yaml"]
    assert config_of(fix)["session"]["ext_options"] == {SCALE_TYPE: scale_type}
    assert script_model(fix)["options"][SCALE_TYPE] == scale_type


def test_denied_operators_are_a_list_for_the_runner():
    assert options_of(c7xsim.fix(small(), deny="MaxPool"))["deny_list:layer_type"] == ["MaxPool"]
    assert options_of(c7xsim.fix(small(), deny="MaxPool", sdk="8.2"))["deny_list"] == "MaxPool"


def test_a_qdq_model_keeps_its_scales():
    key = "advanced_options:prequantized_model"
    assert options_of(c7xsim.fix(small(quantised=True)))[key] == 1
    assert key not in options_of(c7xsim.fix(small()))


def test_the_prototxts_thresholds_are_repeated_in_the_options_unless_those_have_their_own(tmp_path):
    c7xsim.fix(yolov5(), detect=True).save(tmp_path)
    heads = tmp_path / "heads.prototxt"
    heads.write_text(heads.read_text().replace("0.25", "0.6").replace("0.45", "0.7"))
    given = {"meta_arch_type": 6, "meta_layers_names_list": str(heads), "object_detection:top_k": 50}
    options = options_of(c7xsim.fix(tmp_path / "model.onnx", runtime_options=given))
    keys = ("confidence_threshold", "nms_threshold", "top_k", "keep_top_k")
    assert [options[f"object_detection:{key}"] for key in keys] == [0.6, 0.7, 50, 200]


def test_without_frames_no_tool_is_left_to_calibrate_on_noise():
    fix = c7xsim.fix(small())
    assert config_of(fix)["dataloader"] == {"name": "image_files_dataloader", "path": "calibration"}
    assert script_model(fix)["calibration"]["images"] == "calibration"
    frames, normalisation = fix.to_fill_in
    assert "noise" in frames and "input_mean" in normalisation


def test_frames_mean_and_scale_reach_every_tool(tmp_path):
    folder = pictures(tmp_path / 'it\'s_"#1"')
    fix = c7xsim.fix(small(), images=folder, mean="1,2,3", scale=0.5)
    config, calibration = config_of(fix), script_model(fix)["calibration"]
    assert fix.to_fill_in == ()
    assert config["dataloader"]["path"] == calibration["images"] == "calibration"
    assert config["preprocess"]["name"] == "image_preprocess"
    assert config["session"]["input_mean"] == calibration["mean"] == [1, 2, 3]
    assert config["session"]["input_scale"] == calibration["scale"] == [0.5] * 3
    assert options_of(fix)["advanced_options:calibration_frames"] == 3
    lines = fix.package["import.txt"].splitlines()
    assert {"inMean = 1 2 3", "inScale = 0.5 0.5 0.5", 'inData = "pictures.txt"', "numFrames = 3"} <= set(lines)
    assert fix.package["pictures.txt"].splitlines() == [f"calibration/000{index}.png" for index in range(3)]

    fix.save(tmp_path / "out")
    assert c7xsim.fix(tmp_path / "out").to_fill_in == ()


def test_a_package_that_is_moved_calibrates_on_the_very_frames_that_were_emulated(tmp_path):
    folder = pictures(tmp_path / "my pictures")
    fix = c7xsim.fix(small(), images=folder, mean=100, scale=0.5)
    fix.save(tmp_path / "out")
    shape = (1, 3, 32, 32)
    normalised = Options(input_mean=(100,), input_scale=(0.5,))
    emulated = read_frames(folder, [Input("x", shape, "float32")], {"x": shape}, normalised, 3).values
    shutil.rmtree(folder)
    moved = (tmp_path / "out").rename(tmp_path / "elsewhere")
    assert not any(str(tmp_path) in content for content in fix.package.values() if isinstance(content, str))

    pc = StandIn(tmp_path / "pc", {"model": {"inputs": [["x", shape, "float"]], "subgraphs": 1, "nodes": 3}})
    assert pc.run(moved / "compile.py").returncode == 0
    fed = [call["corners"]["x"] for call in pc.calls("corners")]
    assert fed == [frame["x"].reshape(-1)[[0, -1]].tolist() for frame in emulated]


def test_an_earlier_packages_frames_do_not_stay_to_calibrate(tmp_path):
    for count in (3, 2):
        c7xsim.fix(small(), images=pictures(tmp_path / str(count), count)).save(tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out/calibration").iterdir()) == ["0000.png", "0001.png"]


def test_each_of_several_inputs_gets_a_subfolder_of_frames(tmp_path):
    add = onnx.helper.make_node("Add", ["left", "in/right"], ["y"])
    for name in ("left", "in_right"):
        np.save(tmp_path / f"{name}_7.npy", np.ones((1, 8, 4, 4)))
    fix = c7xsim.fix(onnx_model([add], {"left": (1, 8, 4, 4), "in/right": (1, 8, 4, 4)}, ["y"]), images=tmp_path)
    assert {"calibration/left/0000.npy", "calibration/in_right/0000.npy"} <= set(fix.package)


@pytest.mark.parametrize("name", ["README.md", "model.onnx"])
def test_a_folder_with_the_users_own_file_is_refused_before_the_model_is_read(tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = command("fix", tmp_path / "missing.onnx", "--out", tmp_path)
    assert done.returncode == 2 and f"{name}: c7xsim did not write" in " ".join(done.stderr.split())


def test_a_signal_that_was_measured_on_raw_pixels_is_said_to_be(tmp_path):
    folder = pictures(tmp_path / "pictures")
    assert "0 to 255" in c7xsim.fix(small(), images=folder).notes[0]
    assert "0 to 255" not in c7xsim.fix(small(), images=folder, scale=0.004).notes[0]


def test_a_network_that_takes_no_pictures_is_not_sent_to_the_runner():
    fix = c7xsim.fix(small((1, 8, 16, 16)))
    assert fix.commands == ("python3 compile.py",)
    (frames,) = fix.to_fill_in
    assert ".npy" in frames and config_of(fix)["session"]["input_optimization"] is False


def test_an_input_that_nothing_reads_is_kept_and_needs_frames_too():
    model = yolov5()
    model.graph.input.append(onnx.helper.make_tensor_value_info("spare", onnx.TensorProto.FLOAT, [1, 2]))
    fix = c7xsim.fix(model, cut=True)
    assert [entry.name for entry in onnx.load_from_string(fix.package["model.onnx"]).graph.input] == ["x", "spare"]
    assert fix.commands == ("python3 compile.py",) and any("spare" in item for item in fix.to_fill_in)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"mean": "1,2"}, "2 values"), ({"scale": 0}, "blank"), ({"min_snr": 20}, "images"), ({"images": "none"}, "none")],
)
def test_bad_calibration_is_refused(options, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.fix(small(), **options)


def test_the_model_is_not_taken_without_its_options_unannounced(tmp_path):
    fix = c7xsim.fix(yolov5(), device="am68a")
    assert any(note.startswith("Do not compile model.onnx") and "is at risk" in note for note in fix.notes)
    fix.save(tmp_path)
    assert "package-options-left-out" in ids(c7xsim.simulate(tmp_path / "model.onnx"))


def test_the_time_of_the_scripts_float_input_is_stated(tmp_path):
    fix = c7xsim.fix(small((1, 3, 256, 256)))
    fix.save(tmp_path)
    with_floats = c7xsim.simulate(tmp_path, input_type="float32").latency_ms.invoke
    (note,) = (note for note in fix.notes if note.startswith("compile.py"))
    assert f"{with_floats:.3g} ms" in note
    assert not any(note.startswith("compile.py") for note in c7xsim.fix(small(), input_type="float32").notes)


@pytest.mark.parametrize("flow", ["osrt", "tidlrt"])
def test_readme_terminal_and_page_give_the_same_steps(tmp_path, flow):
    out = tmp_path / 'it\'s "#1"'
    printed = command("fix", saved(tmp_path, small()), "--flow", flow, "--out", out).stdout
    document = json.loads((out / "result.json").read_text())
    readme, page = (out / "README.md").read_text(), html.unescape((out / "report.html").read_text())
    assert shlex.join(["cd", str(out)]) in printed.splitlines()
    for line in document["commands"]:
        assert line in printed and line in readme and line in page
    for item in document["to_fill_in"]:
        assert item in readme and item[1:] in " ".join(printed.split()) and item[1:].split("`")[0] in page
    assert all(f"`{name}`" in readme for name in document["files"] if name != "README.md")
    assert ("ORT_DISABLE_ALL" in readme) == (flow == "osrt")


@needs_shared
@pytest.mark.parametrize(
    ("name", "device", "scale_type"),
    [("vww_96_int8", "am68a", 3), ("vww_96_int8", "tda4vm", 1), ("resnet8_float", "am68a", 4)],
)
def test_a_quantised_tflite_model_keeps_its_scales_where_the_chip_can(name, device, scale_type):
    fix = c7xsim.fix(SHARED / f"inputs/tflite/{name}.tflite", device=device)
    assert options_of(fix)[SCALE_TYPE] == scale_type
    assert any("own scales" in note for note in fix.notes) == (scale_type == 1)


def test_the_script_compiles_the_package_with_its_options_and_never_on_noise(tmp_path):
    fix = c7xsim.fix(yolov5(), detect=True, device="am68a", deny="Softmax,Relu", mean=0, scale=1)
    fix.save(tmp_path / "out")
    script = tmp_path / "out/compile.py"
    pc = StandIn(tmp_path / "pc", {"model": {"inputs": [["x", [1, 3, 64, 96], "float"]], "subgraphs": 1, "nodes": 5}})
    assert pc.run(script).returncode == 2 and not pc.calls("provider")
    pictures(tmp_path / "out/calibration")
    assert pc.run(script).returncode == 0
    (session,) = pc.calls("provider")
    assert session["options"]["deny_list:layer_type"] == "Relu"
    assert session["options"]["object_detection:meta_layers_names_list"] == str(tmp_path / "out/heads.prototxt")
