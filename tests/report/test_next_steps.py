"""The command that ends a report carries the user's files and options, and gives what the report said."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import c7xsim
from c7xsim.cli import commands
from c7xsim.report.presenter import Presenter
from helpers import EXAMPLES


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workload(network):
    Path("my product.yaml").write_text(f"duration_s: 0.2\nnetworks: [{{name: net, model: resnet18, {network}}}]\n")
    return "my product.yaml"


def next_commands(answer):
    return list(Presenter(answer).view().next_step.commands)


def output_of(line):
    done = CliRunner().invoke(commands, shlex.split(line)[1:], standalone_mode=False, catch_exceptions=False)
    return done.stdout


def document_of(line):
    return json.loads(output_of(f"{line} --json"))


def test_a_workload_that_is_not_held_leads_to_every_chip_and_to_this_ones_figures():
    system = c7xsim.system(workload("fps: 400"), device="am62a", sdk="10.1", overrides={"ddr.mts": 3200})
    assert next_commands(system) == [
        "c7xsim choose 'my product.yaml' --sdk 10.1 --set ddr.mts=3200",
        "c7xsim whatif 'my product.yaml' --device am62a --sdk 10.1 --set ddr.mts=3200 --sensitivity",
    ]


def test_a_workload_in_memory_gets_no_command_that_needs_its_file():
    system = c7xsim.system({"duration_s": 0.2, "networks": [{"model": "resnet18", "fps": 30}]}, device="am62a")
    assert next_commands(system) == ["c7xsim probe --device am62a --out kit"]


@pytest.mark.parametrize("network", ["fps: 30, core: auto", "fps: 30"])
def test_a_chosen_device_of_the_users_is_named_by_its_file(network):
    shutil.copy(EXAMPLES / "my_board.yaml", "board.yaml")
    choice = c7xsim.choose(workload(network), device="board.yaml")
    probing, showing = next_commands(choice)
    assert probing == "c7xsim probe --device board.yaml --out kit"
    assert document_of(showing)["networks"] == choice.chosen.system.to_dict()["networks"]


@pytest.mark.parametrize("network", ["fps: 30, core: 1", "fps: 190, core: auto, alternatives: [{size: 32}]"])
def test_system_is_not_offered_where_it_would_not_repeat_the_choice(network):
    choice = c7xsim.choose(workload(network), device="am62a")
    assert next_commands(choice) == ["c7xsim probe --device am62a --out kit"]


def test_the_smallest_point_of_a_workload_is_repeated_by_system():
    study = c7xsim.whatif(workload("fps: 100"), {"core.clock_mhz": [50, 500, 1000]}, device="am68a")
    (line,) = next_commands(study)
    assert line.endswith("--device am68a --set core.clock_mhz=500")
    assert document_of(line)["networks"] == study.frontier[0].system.to_dict()["networks"]


def test_a_point_that_system_has_no_flag_for_leads_to_its_network():
    (line,) = next_commands(c7xsim.whatif(workload("fps: 30"), {"bits": [16]}))
    assert line.startswith("c7xsim check resnet18") and document_of(line)["bits"] == 16


def test_a_sensitivity_leads_to_a_grid_of_the_figures_that_matter_most():
    study = c7xsim.whatif(workload("fps: 30, size: 64"), sensitivity=True)
    (line,) = next_commands(study)
    settings = [point["settings"] for point in document_of(f"{line} --jobs 1")["points"]]
    assert {effect.key: effect.value for effect in study.sensitivity[:2]} in settings


def test_a_trace_is_calibrated_with_the_options_that_it_was_compared_with():
    model, trace = EXAMPLES / "multi_output/import.txt", EXAMPLES / "trace/board_trace.txt"
    (line,) = next_commands(c7xsim.compare(model, trace, device="am62a", exact=True))
    assert document_of(line)["files"] == ["am62a.yaml"]


def test_a_table_is_calibrated_with_its_folder_of_networks_into_a_folder_of_its_own():
    Path("fit").mkdir()
    shutil.copy(EXAMPLES / "my_timings.csv", "fit")
    validation = c7xsim.validate("fit/my_timings.csv", "fit")
    assert next_commands(validation) == ["c7xsim calibrate fit/my_timings.csv --networks fit --out fit_again"]


@pytest.mark.parametrize("typed", ["c7xsim calibrate my_timings.csv --jobs 1", "c7xsim calibrate -- my_timings.csv"])
def test_a_command_that_wrote_nothing_ends_with_the_one_that_does(typed):
    shutil.copy(EXAMPLES / "my_timings.csv", ".")
    again = output_of(typed).splitlines()[-1]
    assert output_of(again).splitlines()[-1] == "c7xsim devices fit/am62a.yaml"
    assert "c7xsim devices fit/am62a.yaml" in Path("fit/report.html").read_text(encoding="utf-8")


def test_files_that_could_not_be_saved_are_not_said_to_be_there():
    Path("fit").mkdir()
    Path("fit/am62a.yaml").write_text("mine")
    done = CliRunner().invoke(commands, ["calibrate", str(EXAMPLES / "my_timings.csv"), "--out", "fit"])
    assert isinstance(done.exception, c7xsim.InputError)
    assert done.stdout.splitlines()[-1] == "Nothing was written."


def test_advice_on_a_package_writes_to_a_folder_of_its_own():
    c7xsim.fix(EXAMPLES / "yolov5_pooling/yolov5s_9class.onnx").save("fixed")
    fixing = [each.command for each in c7xsim.advise("fixed/config.yaml").advice if each.options is None]
    assert fixing and all(line.endswith("--out fixed_again") for line in fixing)
