"""The answers that the reports of studies lead with, and the commands in findings."""

import shlex
from dataclasses import replace
from pathlib import Path

import onnx
import pytest

import c7xsim
from c7xsim.fixing.search.violations import violations_of
from c7xsim.report.explorer.layers import shown_layers
from c7xsim.report.presenter import Presenter
from c7xsim.results.commands import named_only
from helpers import EXAMPLES, finding

RISK = "box-decoding-quantised"


def marks(answer):
    """Return the places of each kind of mark in the first plot, by its name in the legend."""
    traces = next(Presenter(answer).plots()).figure["data"]
    return {trace["name"]: trace["x"] for trace in traces if trace.get("mode") == "markers"}


def tiles(answer):
    return {tile.label: tile.value for tile in Presenter(answer).view().tiles}


@pytest.mark.parametrize(
    ("study", "answer"),
    [
        (lambda model: c7xsim.sweep(model, "64x96", fps=30), "64x96"),
        (lambda model: c7xsim.sweep(model, largest=True, fps=300), None),
        (lambda model: c7xsim.whatif(model, {"device": "am62a,am68a"}, fps=30), "am62a"),
    ],
)
def test_a_risk_at_every_point_leads_and_the_answer_is_not_called_safe(inputs, study, answer):
    result = study(inputs / "my net.onnx")
    view = Presenter(result).view()
    assert view.verdict == "at_risk"
    assert RISK in view.summary and "--detect" in view.summary
    assert view.tiles[0].value == (answer or "{}x{}".format(*result.largest))
    assert "safe" not in str(result).lower()


def test_only_a_size_whose_whole_range_holds_is_called_safe():
    sweep = c7xsim.sweep("resnet18", largest=True, fps=150)
    likely, sure = sweep.largest_safe[0], sweep.largest_at_worst[0]
    assert sure < likely
    assert tiles(sweep) == {"Largest at 150 fps": f"{likely}x{likely}", "Safe across its range": f"{sure}x{sure}"}
    drawn = marks(sweep)
    assert drawn[f"Largest at 150 fps: {likely}x{likely}"] == [likely**2] == drawn["Its range misses the rate"][-1:]
    assert max(drawn["Holds the rate"]) == sure**2
    assert min(drawn["Too slow"]) > likely**2
    assert f"{likely}x{likely}" in next(Presenter(sweep).plots()).figure["layout"]["xaxis"]["ticktext"]


def test_points_that_fail_or_are_too_slow_look_different(sample):
    study = sample("whatif")
    table = Presenter(study).view().tables[0]
    assert (list(table.chosen_rows), list(table.alarming_rows)) == ([0], [1, 2, 3])
    assert marks(study)["Fails"] == ["2", "2"]
    assert marks(study)["Too slow"] == marks(study)["Smallest at 300 fps"] == ["1"]


def test_a_key_that_moves_no_time_gets_a_note_on_the_real_limit():
    study = c7xsim.whatif("resnet50", {"heaps.shared_mib": [400, 500], "bits": [8, 16]})
    (note,) = (note for note in Presenter(study).view().notes if "does not move" in note)
    assert note.startswith("Varying heaps.shared_mib ") and "real limit" in note


def test_moved_layers_name_the_slowest_and_the_fastest_of_many_points():
    study = c7xsim.whatif("resnet18", {"device": "am62a,am67a,tda4vm"})
    assert Presenter(study).view().tables[1].headings[1:3] == (">am62a", ">tda4vm")


def test_a_diff_gives_its_range_and_numbers_its_layers_as_its_plot_does(sample):
    diff = sample("diff")
    low, high = diff.to_dict()["change_range"]
    assert low < diff.change < high
    assert f"likely {low:+.1%} to {high:+.1%}" in Presenter(diff).view().tiles[2].note
    (plot,) = (plot for plot in Presenter(diff).plots() if plot.name == "changes")
    bars = {x: y for trace in plot.figure["data"] for x, y in zip(trace["x"], trace["y"], strict=True)}
    for number, _, change_ms, *_ in Presenter(diff).view().tables[1].rows:
        assert bars[int(number)] == pytest.approx(float(change_ms), abs=0.001)


def test_a_precision_of_raw_pixels_leads_with_that_warning(sample):
    found = sample("precision")
    assert "0 to 255" not in Presenter(found).view().summary
    assert Presenter(replace(found, raw_pixels=True)).view().summary.startswith("No --mean or --scale")


def test_a_precision_says_so_if_equalising_alone_reaches_the_threshold(sample):
    for equalised_db, is_said in ((30, True), (20, False)):
        found = replace(sample("precision"), snr_db=10, equalised_snr_db=equalised_db)
        assert ("at no cost in time" in Presenter(found).view().summary) == is_said


def test_a_precision_that_was_saved_does_not_ask_to_be_saved(sample):
    presenter = Presenter(replace(sample("precision"), snr_db=30))
    assert presenter.view().next_step.commands[0].startswith("c7xsim precision ")
    saved = presenter.view(Path("out")).next_step
    assert str(Path("out/emulated.onnx")) in saved.words and saved.commands[0].startswith("c7xsim fix ")


def test_the_smallest_hardware_is_not_called_enough_if_it_holds_barely():
    fps = 0.97 * c7xsim.simulate("resnet18").fps
    workload = {"duration_s": 0.2, "networks": [{"model": "resnet18", "fps": fps}]}
    view = Presenter(c7xsim.whatif(workload, {"core.clock_mhz": [1000]})).view()
    assert "only barely" in view.summary and "smallest, barely" in view.tables[0].rows[0]


def test_findings_about_layers_have_a_place_in_the_graph(sample):
    result = sample("run")
    placed = {result.findings[number].id for layer in shown_layers(result) for number in layer.findings}
    assert placed >= {RISK, "output-six-axes", *(each.id for each in result.findings if each.nodes)}


@pytest.mark.parametrize(
    ("config", "finding_id"), [("import_10ch.txt", "raw-input-type"), ("import_8ch.txt", "input-range")]
)
def test_a_finding_about_an_input_is_at_the_layer_that_reads_it(config, finding_id):
    result = c7xsim.check(EXAMPLES / "raw_input" / config)
    number = result.findings.index(finding(result, finding_id))
    first = next(layer for layer in shown_layers(result) if layer.nodes)
    assert [layer for layer in shown_layers(result) if number in layer.findings] == [first]


def test_the_note_on_the_arms_time_is_at_the_arms_layers():
    result = c7xsim.simulate("resnet18", deny="Add")
    number = result.findings.index(finding(result, "arm-estimate"))
    assert all((number in layer.findings) == (layer.unit == "arm") for layer in shown_layers(result))


def test_the_limit_on_subgraphs_is_a_reason_to_use_the_arm():
    result = c7xsim.simulate("resnet50", deny="Add,MaxPool,GlobalAveragePool")
    assert result.reason == finding(result, "subgraph-limit").message


def test_a_warning_about_an_input_is_not_taken_for_a_refusal():
    result = c7xsim.check(EXAMPLES / "raw_input/import_10ch.txt", flow="osrt", deny="ConvTranspose")
    assert finding(result, "raw-input-type") not in violations_of(result)
    assert result.verdict == "runs_partly_on_arm" and "raw file" not in result.reason


def test_a_findings_command_has_the_model_and_its_options(inputs, sample):
    *_, command, _ = finding(sample("run"), RISK).fix.split("`")
    options = "--device am62a --set l3.size_kib=512 --detect --out fixed"
    assert shlex.split(command) == ["c7xsim", "fix", str(inputs / "my net.onnx"), *options.split()]
    assert named_only(f"Use `{command}`.") == "Use the `fix` command."


def test_a_model_in_memory_gets_a_python_call_that_runs(inputs):
    model = onnx.load(inputs / "my net.onnx")
    result = c7xsim.simulate(model, device="am62a", high_res=False, overrides={"l3.size_kib": 512})
    *_, call, _ = finding(result, RISK).fix.split("`")
    fixed = eval(call, {"c7xsim": c7xsim, "model": model})
    assert fixed.before == result
    assert "detection" in {layer.type for layer in fixed.after.layers}
