"""The files that `fix` writes."""

import json
import shutil

import onnx
import pytest
import yaml

import c7xsim
from c7xsim.fixing.proving import driver as proof
from detectors import Net, yolov8
from helpers import EXAMPLES, ROOT, command, saved
from values import run, without_weights


def pooled():
    net = Net()
    x = net.op("MaxPool", net.conv("x", 3, 16, 3), kernel_shape=[5, 5], pads=[2] * 4)
    return net.model(net.conv(x, 16, 8))


@pytest.mark.parametrize(
    "options",
    [
        {"device": "beagley-ai", "sdk": "10_01_00_04", "bits": 16},
        {"device": "am69a", "cores": 2, "batch": 4},
        {"device": "am69a", "cores": 2},
        {"overrides": {"l3.size_kib": 64}, "input_type": "float32", "data_convert": 0, "deny": "Conv"},
        {"flow": "tidlrt", "device": "am62a", "size": (32, 48)},
        {"device": EXAMPLES / "my_board.yaml", "exact": True},
    ],
)
def test_the_config_alone_gives_the_promised_figures_on_the_target_asked_for(tmp_path, options):
    fix = c7xsim.fix(pooled(), **options)
    fix.save(tmp_path)
    again, promised = c7xsim.simulate(tmp_path / "config.yaml").summary_dict(), fix.after.summary_dict()
    for finding in again["findings"] + promised["findings"]:
        del finding["fix"]  # its commands name the config by its path
    assert again == promised and "c7xsim-" not in fix.to_json()
    assert c7xsim.simulate(tmp_path).latency_ms == fix.after.latency_ms
    assert c7xsim.simulate(tmp_path / "model.onnx", **options).latency_ms == fix.after.latency_ms
    imported = c7xsim.simulate(tmp_path / "import.txt")
    for setting in ("device", "sdk", "bits", "batch", "cores", "size", "overrides"):
        assert getattr(imported, setting) == getattr(fix.after, setting)


@pytest.mark.parametrize("name", ["package_osrt", "package_tidlrt", "package_detect"])
def test_a_package_of_the_last_release_opens_and_can_be_written_over(tmp_path, name):
    folder = shutil.copytree(ROOT / "tests/released" / name, tmp_path / name)
    promised = json.loads((folder / "result.json").read_text())["after"]
    opened = c7xsim.simulate(folder).summary_dict()
    for key in ("device", "sdk", "flow", "verdict", "nodes", "subgraphs", "inputs", "outputs"):
        assert opened[key] == promised[key]
    assert c7xsim.fix(folder / "config.yaml").after.verdict == promised["verdict"]

    fix = c7xsim.fix(pooled(), device="am67a")
    fix.save(folder)
    assert c7xsim.simulate(folder).latency_ms == fix.after.latency_ms
    assert not (folder / "heads.prototxt").exists()


def test_a_model_in_an_awkward_folder_is_copied_into_a_package_that_can_move(tmp_path):
    awkward = shutil.copytree(EXAMPLES / "multi_output", tmp_path / 'it\'s "#1"')
    fix = c7xsim.fix(awkward / "import.txt")
    fix.save(awkward / "out")
    moved = (awkward / "out").rename(tmp_path / "moved")
    shutil.rmtree(awkward)
    assert c7xsim.simulate(moved).latency_ms == fix.after.latency_ms


def test_the_bars_total_the_headline():
    fix = c7xsim.fix(yolov8(), cut=True)
    bars = fix.figures()["time"].data
    totals = [sum(bar.x[row] for bar in bars) for row in (0, 1)]
    assert totals == pytest.approx([fix.before.latency_ms.invoke, fix.invoke_ms], abs=1e-4)
    assert {"hand-over", "decode.onnx"} <= {bar.name for bar in bars}
    low, high = fix.change_range
    assert low < fix.change < high and f"{low:+.0%} to {high:+.0%}" in " ".join(str(fix).split())


def test_the_top_says_whether_the_values_were_proved():
    assert str(c7xsim.fix(pooled())).splitlines()[2].startswith("Proved")
    assert str(c7xsim.fix(without_weights(pooled()))).splitlines()[2].startswith("Not compared")


def test_a_rewrite_that_fails_its_proof_is_named_at_the_top(monkeypatch):
    def failing_once(fixed):
        if "max-pool-chain" in [change.id for change in fixed.candidate.changes]:
            raise proof.RewriteError("net", "max-pool-chain", "it is off")
        return prove(fixed)

    prove = proof.prove
    monkeypatch.setattr(proof, "prove", failing_once)
    fix = c7xsim.fix(pooled(), only="max-pool-chain")
    assert fix.changes == () and "max-pool-chain was left out" in " ".join(str(fix).split("\n\n")[0].split())


def test_size_is_written_into_the_model():
    model = onnx.load_from_string(c7xsim.fix(pooled(), size="32x48").package["model.onnx"])
    assert [values.shape for values in run(model).values()] == [(1, 8, 32, 48)]


def test_what_a_yaml_said_is_kept_in_both_configs(tmp_path):
    saved(tmp_path, pooled())
    (tmp_path / "own.yaml").write_text(
        "task_type: segmentation\nsession:\n  model_path: net.onnx\n  model_surgery: false\n"
        "  input_mean: [1.5, 2, 3]\n  input_scale: [0.5, 0.5, 0.25]\n"
        "  runtime_options:\n    accuracy_level: 9\n    advanced_options:\n      calibration_frames: 7\n"
        "      output_feature_16bit_names_list: t1\n"
    )
    fix = c7xsim.fix(tmp_path / "own.yaml")
    document = yaml.safe_load(fix.package["config.yaml"])
    options = document["session"]["runtime_options"]
    assert (document["task_type"], document["session"]["input_mean"]) == ("segmentation", [1.5, 2, 3])
    assert (options["accuracy_level"], options["advanced_options:calibration_frames"]) == (9, 7)
    assert options["advanced_options:output_feature_16bit_names_list"] == "t1"
    assert fix.after.verdict == "runs" and any(layer.bits == 16 for layer in fix.after.layers)
    for line in ("inMean = 1.5 2 3", "inScale = 0.5 0.5 0.25", 'outputFeature16bitNamesList = "t1"'):
        assert line in fix.package["import.txt"].splitlines()


def test_what_an_import_config_said_is_kept_in_both_configs(tmp_path):
    saved(tmp_path, pooled())
    (tmp_path / "own.txt").write_text(
        "inputNetFile = net.onnx\nnumParamBits = 12\ninDataNorm = 1\ninmean = 1 2 3\ninScale = 4 5 6\n"
        'inData = "a b.txt"\n'
    )
    fix = c7xsim.fix(tmp_path / "own.txt")
    for line in ("numParamBits = 12", "inmean = 1 2 3", 'inData = "a b.txt"', 'inputNetFile = "model.onnx"'):
        assert line in fix.package["import.txt"].splitlines()
    session = yaml.safe_load(fix.package["config.yaml"])["session"]
    assert (session["input_mean"], session["input_scale"]) == ([1, 2, 3], [4, 5, 6])
    assert (fix.before.verdict, fix.after.verdict, fix.after.flow, fix.after.bits) == ("fails", "runs", "tidlrt", 16)


def test_tis_own_surgery_stays_on_where_it_does_more_than_fix_can(tmp_path):
    saved(tmp_path, pooled())
    (tmp_path / "own.yaml").write_text("session:\n  model_path: net.onnx\n  model_surgery: true\n")
    for skip, surgery in ((None, False), ("max-pool-chain,max-pool-by-axis", True)):
        fix = c7xsim.fix(tmp_path / "own.yaml", skip=skip)
        assert fix.after.verdict == "runs"
        assert yaml.safe_load(fix.package["config.yaml"])["session"]["model_surgery"] is surgery


def test_for_caffe_the_options_alone_are_written(tmp_path):
    fix = c7xsim.fix(EXAMPLES / "multi_output/import.txt", sdk="8.2")
    fix.save(tmp_path)
    assert set(fix.package) == {"README.md", "network.prototxt", "config.yaml", "import.txt"} and fix.max_error is None
    assert any("Caffe" in note and "options alone" in note for note in fix.notes)
    assert c7xsim.simulate(tmp_path / "import.txt").latency_ms == fix.after.latency_ms


def test_the_command_writes_the_package_and_never_its_own_input(tmp_path):
    out = tmp_path / "out"
    first = command("fix", saved(tmp_path, pooled()), "--out", out, "--json")
    document = json.loads(first.stdout)
    assert (first.returncode, document["after"]["verdict"], document["max_error"]) == (0, "runs", 0)
    assert any("has not checked" in note for note in document["notes"])
    model = (out / "model.onnx").read_bytes()
    again = command("fix", out / "model.onnx", "--size", "32x32", "--out", out)
    assert again.returncode == 2 and (out / "model.onnx").read_bytes() == model


def test_a_device_that_names_no_chip_leaves_the_target_to_be_filled_in(tmp_path):
    description = yaml.safe_load((EXAMPLES.parent / "device_configs/am62a.yaml").read_text())
    del description["chip"]
    device = tmp_path / "mine.yaml"
    device.write_text(yaml.safe_dump({**description, "name": "mine"}))
    fix = c7xsim.fix(pooled(), device=device)
    assert "target_device" not in yaml.safe_load(fix.package["config.yaml"])["session"]
    assert any("Fill in target_device" in item for item in fix.to_fill_in)
    assert fix.after.latency_ms == c7xsim.fix(pooled(), device="am62a").after.latency_ms


@pytest.mark.parametrize("config", ["", "config.yaml", "import.txt"])
def test_a_device_file_travels_with_the_package(tmp_path, config):
    device = tmp_path / "board.yaml"
    shutil.copy(EXAMPLES / "my_board.yaml", device)
    fix = c7xsim.fix(pooled(), device=device)
    fix.save(tmp_path / "out")
    device.unlink()
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    again = c7xsim.simulate(moved / config)
    assert again.device == "my-board"
    assert config == "import.txt" or again.latency_ms == fix.after.latency_ms


def test_a_device_file_that_extends_another_file_stays_where_it_is(tmp_path):
    shutil.copy(EXAMPLES / "my_board.yaml", tmp_path / "base.yaml")
    (tmp_path / "slow.yaml").write_text("name: slow\nextends: base.yaml\ncore: {clock_mhz: 500}\n")
    fix = c7xsim.fix(pooled(), device=tmp_path / "slow.yaml")
    assert "device.yaml" not in fix.package and fix.after.device == "slow"
