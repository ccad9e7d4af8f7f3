import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from c7xsim.scripts import compile_json, script_text
from stand_in_board import StandIn

PICTURE_INPUT = [["image", [1, 3, 4, 6], "float"]]


def package(tmp_path, names=("a",), inputs=PICTURE_INPUT, calibration=None, options=None):
    folder = tmp_path / "my package"
    folder.mkdir()
    jobs = []
    for name in names:
        (folder / f"{name}.onnx").write_text(name)
        job = {"name": name, "model": f"{name}.onnx", "artifacts": f"artifacts/{name}", "options": options or {}}
        jobs.append({**job, "calibration": calibration})
    (folder / "compile.json").write_text(compile_json("tda4vm", "9.2", jobs))
    (folder / "compile.py").write_text(script_text("compile.py"))
    models = {name: {"inputs": inputs, "subgraphs": 2, "nodes": 5} for name in names}
    return folder / "compile.py", StandIn(tmp_path / "pc", models)


def pictures(tmp_path, count=2):
    folder = tmp_path / "pictures"
    folder.mkdir()
    for number in range(count):
        Image.new("RGB", (9, 7), (10 + number, 20, 30)).save(folder / f"{number}.PNG")
    return folder


def records(script):
    return json.loads(script.with_name("compiled.json").read_text())["models"]


def test_noise_is_used_only_when_asked_for_and_is_announced(tmp_path):
    script, pc = package(tmp_path)
    refused = pc.run(script)
    assert refused.returncode == 2 and "--images" in refused.stderr and not pc.calls("provider")
    done = pc.run(script, "--noise")
    assert done.returncode == 0 and "CALIBRATING ON NOISE" in done.stdout
    assert records(script)["a"]["calibrated_on"] == "noise"


def test_pictures_are_normalised_and_options_reach_the_compiler(tmp_path):
    calibration = {"images": str(pictures(tmp_path)), "mean": [1, 2, 3], "scale": [9], "reverse_channels": True}
    script, pc = package(tmp_path, calibration=calibration, options={"deny_list:layer_type": ["Softmax", "Neg"]})
    done = pc.run(script, "--scale", "0.5,1,2")
    assert done.returncode == 0 and "NOISE" not in done.stdout
    session, *frames = pc.calls("model")
    assert session["options"]["deny_list:layer_type"] == "Softmax, Neg" and session["soc"] == "am68pa"
    assert [frame["corners"]["image"] for frame in frames] == [[14.5, 14], [14.5, 16]]
    record = records(script)["a"]
    assert (record["subgraphs"], record["nodes"], record["layers"][-1]) == (2, 5, "layer_1")


def test_a_float_input_needs_mean_and_scale(tmp_path):
    script, pc = package(tmp_path)
    pc.models["a"]["prints_at_exit"] = True
    done = pc.run(script, "--images", pictures(tmp_path))
    assert done.returncode == 2 and "--mean" in done.stderr and "Traceback" not in done.stderr
    assert pc.run(script, "--images", tmp_path / "pictures", "--mean", "0", "--scale", "1").returncode == 0


def test_each_of_several_inputs_has_a_folder(tmp_path):
    script, pc = package(tmp_path, inputs=[["pictures", [2, 4, 6, 3], "uint8"], ["in/mask", [1, 5], "float"]])
    frames = tmp_path / "frames"
    (frames / "in_mask").mkdir(parents=True)
    pictures(frames, 1)
    assert "in_mask" in pc.run(script, "--images", frames).stderr
    np.save(frames / "in_mask/0.npy", np.arange(4))
    assert "takes [1, 5]" in pc.run(script, "--images", frames).stderr
    np.save(frames / "in_mask/0.npy", np.arange(5))
    assert pc.run(script, "--images", frames).returncode == 0
    assert pc.calls("corners")[-1]["corners"] == {"pictures": [10, 30], "in/mask": [0, 4]}


def test_a_failure_loses_only_its_own_model(tmp_path):
    faults = {"a": "error", "b": "crash", "c": "reset", "d": "hang", "e": None}
    script, pc = package(tmp_path, faults, calibration={"noise": True})
    for name, fault in faults.items():
        pc.models[name]["compile_fault"] = fault
    assert pc.run(script).returncode < 0
    pc.calls("provider")
    assert pc.run(script, "--timeout", 3).returncode == 1
    assert [call["model"] for call in pc.calls("provider")] == ["d", "e"]
    statuses = [record["status"].removeprefix("compile_") for record in records(script).values()]
    assert statuses == ["failed", "crashed", "crashed", "hung", "ok"]
    assert "TIDL refuses" in records(script)["a"]["detail"]

    for model in pc.models.values():
        model["compile_fault"] = None
    assert pc.run(script, "--again").returncode == 0
    assert [call["model"] for call in pc.calls("provider")] == ["a", "b", "c", "d"]


def test_real_frames_replace_artifacts_that_were_calibrated_on_noise(tmp_path):
    script, pc = package(tmp_path)
    pc.run(script, "--noise")
    assert pc.run(script, "--images", pictures(tmp_path), "--mean", "0", "--scale", "1").returncode == 0
    assert records(script)["a"]["calibrated_on"] == 2


@pytest.mark.parametrize(("environment", "words"), [({"SOC": "am62a"}, "am62a"), ({"TIDL_TOOLS_PATH": ""}, "Set TIDL")])
def test_wrong_tools_are_refused(tmp_path, environment, words):
    script, pc = package(tmp_path)
    done = pc.run(script, "--noise", **environment)
    assert done.returncode == 2 and words in done.stderr


def test_another_folder_of_artifacts_is_never_emptied(tmp_path):
    script, pc = package(tmp_path)
    theirs = script.parent / "artifacts/a/net.bin"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    assert pc.run(script, "--noise").returncode == 2 and theirs.exists()


def test_a_picture_is_turned_upright_and_centred_for_an_int8_input(tmp_path):
    script, pc = package(tmp_path, inputs=[["image", [1, 3, 4, 6], "int8"]])
    picture = Image.new("RGB", (6, 4))
    picture.putpixel((5, 3), (200, 200, 200))
    exif = picture.getexif()
    exif[ExifTags.Base.Orientation] = 3  # upside down
    (tmp_path / "pictures").mkdir()
    picture.save(tmp_path / "pictures/a.png", exif=exif)
    assert pc.run(script, "--images", tmp_path / "pictures").returncode == 0
    assert pc.calls("corners")[-1]["corners"] == {"image": [72, -128]}


def test_other_tools_compile_everything_again(tmp_path):
    script, pc = package(tmp_path, calibration={"noise": True})
    compilations = []
    for release in ("9.1", "9.1", "9.2"):
        (pc.folder / "tools/tidl_model_import_onnx.so").write_text(release)
        assert pc.run(script).returncode == 0
        compilations.append(len(pc.calls("provider")))
    assert compilations == [1, 0, 1]


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    script, pc = package(tmp_path, calibration={"noise": True})
    script.with_name("logs").touch()
    done = pc.run(script)
    assert (done.returncode, done.stderr) == (2, f"{script.with_name('logs')}: File exists.\n")
    script.with_name("logs").unlink()
    assert pc.run(script).returncode == 0
