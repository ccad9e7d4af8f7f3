"""A small kit on boards that differ from the device: in their constants, and in ways that the model cannot express."""

import csv
import random
from functools import cache
from math import log

import pytest
import yaml

import c7xsim
from c7xsim.base.units import MIB
from c7xsim.targets.figure import MEASURED
from helpers import ROOT, command, node, onnx_model, saved

DEVICE = "am68a"
SIDES = (24, 48, 72, 96, 128, 160)
TIMERS = ("c7x", "invoke", "python")
FAMILIES = {
    "sigmoid": ([node("Sigmoid", "x", "a"), node("Sigmoid", "a", "b"), node("Sigmoid", "b", "y")], {}),
    "softmax": ([node("Softmax", "x", "y", axis=-1)], {}),
    "conv": ([node("Conv", "x w", "a", pads=[1] * 4), node("Conv", "a w", "y", pads=[1] * 4)], {"w": (32, 32, 3, 3)}),
}


def figure(key, device=DEVICE):
    return next(row for row in c7xsim.devices(device).rows() if row["key"] == key)


def times(key, factor):
    return {key: factor * figure(key)["value"]}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for family, (nodes, weights) in FAMILIES.items():
        saved(folder, onnx_model(nodes, {"x": (1, 32, 24, 24)}, ["y"], weights), f"{family}.onnx")
    return folder


@cache
def latency(model, side, overrides):
    return c7xsim.simulate(model, device=DEVICE, size=(side, side), overrides=dict(overrides)).latency_ms


def kit_rows(models, board, noise=0.01):
    """`board` gives the hidden constants at each side of the image."""
    draw = random.Random(0)
    rows = []
    for family in FAMILIES:
        for side in SIDES:
            latency_ms = latency(models / f"{family}.onnx", side, tuple(board(side).items()))
            for timer in TIMERS:
                row = {"probe": f"{family}_{side}", "model": models / f"{family}.onnx", "family": family}
                row |= {"device": DEVICE, "size": f"{side}x{side}", "timer": timer}
                rows.append(row | {"latency_ms": getattr(latency_ms, timer) * draw.gauss(1, noise)})
    return rows


def table(folder, rows):
    with (folder / "timings.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return folder / "timings.csv"


def fitted(folder, rows):
    folder.mkdir(exist_ok=True)
    calibration = c7xsim.calibrate(table(folder, rows))
    (folder / "fitted.yaml").write_text(calibration.files()[f"{DEVICE}.yaml"])
    return calibration, folder / "fitted.yaml"


def width(model, device):
    low, high = c7xsim.simulate(model, device=device, size=(112, 112)).latency_range_ms
    return log(high / low)


def words(answer):
    return " ".join(str(answer).split())


def causes(calibration):
    return {(each.point.probe, each.possible_causes) for each in calibration.unexplained}


def record(calibration):
    return calibration.documents[f"{DEVICE}.yaml"]["uncertainty"]


def mobilenet_ms(device):
    return c7xsim.simulate("mobilenet_v2", device=device).latency_ms.invoke


@pytest.fixture(scope="module")
def slow_lookups(models, tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("fit"), kit_rows(models, lambda _: times("kernels.lookup_cycles", 3)))


def test_a_kit_measures_the_slow_kernel_and_leaves_what_it_does_not_inform(slow_lookups):
    calibration, device = slow_lookups
    lookup = figure("kernels.lookup_cycles", device)
    assert lookup["value"] == pytest.approx(3 * figure("kernels.lookup_cycles")["value"], rel=0.03)
    assert lookup["status"] == MEASURED
    for key in ("kernels.layernorm_cycles", "arm.gmac_s", "timing.depthwise_channel_cycles", "timing.vector_factor"):
        assert figure(key, device) == figure(key)
    assert mobilenet_ms(device) == pytest.approx(mobilenet_ms(DEVICE), rel=0.02)
    assert calibration.start == "shipped" and not calibration.unexplained
    assert calibration.after.mean_error < calibration.after.cross_mean_error < 0.015 < calibration.before.mean_error


def test_the_range_narrows_and_the_note_on_assumptions_goes(models, slow_lookups):
    _, device = slow_lookups
    assert width(models / "sigmoid.onnx", device) < width(models / "sigmoid.onnx", DEVICE) / 3
    for used, noted in ((DEVICE, True), (device, False)):
        findings = c7xsim.simulate(models / "sigmoid.onnx", device=used, size=(112, 112)).findings
        assert any(finding.id == "assumed-kernels" for finding in findings) == noted


@pytest.mark.parametrize("noise", [0.01, 0.06])
def test_the_noise_is_learnt(models, tmp_path, noise):
    calibration, _ = fitted(tmp_path, kit_rows(models, lambda _: {}, noise))
    assert calibration.noise == pytest.approx(noise, rel=0.3)


def test_a_kernel_beyond_the_bounds_of_its_prior_is_found(models, tmp_path):
    _, device = fitted(tmp_path, kit_rows(models, lambda _: times("kernels.lookup_cycles", 15)))
    found = figure("kernels.lookup_cycles", device)["value"]
    assert found == pytest.approx(15 * figure("kernels.lookup_cycles")["value"], rel=0.03)


def test_a_cliff_is_shown_and_widens_the_range_of_networks_with_that_kernel(models, tmp_path, slow_lookups):
    rows = kit_rows(models, lambda side: times("kernels.lookup_cycles", 9 if side > 130 else 3))
    calibration, device = fitted(tmp_path, rows)
    assert causes(calibration) == {("sigmoid_160", ("kernels.lookup_cycles",))}
    assert "does not explain sigmoid_160" in words(calibration)
    assert max(calibration.after.by("kind").items(), key=lambda item: item[1]["mean_error"])[0] == "activation"
    assert width(models / "sigmoid.onnx", device) > 2 * width(models / "sigmoid.onnx", slow_lookups[1])
    assert width(models / "conv.onnx", device) < width(models / "sigmoid.onnx", device) / 2
    assert mobilenet_ms(device) == pytest.approx(mobilenet_ms(DEVICE), rel=0.03)


def spilling_rows(models, slow_families, board):
    """Return a kit with a further probe of each family, whose tensors spill. Only some of those meet the board."""
    rows = kit_rows(models, lambda _: {})
    for family in FAMILIES:
        latency_ms = latency(models / f"{family}.onnx", 400, tuple(board.items()) if family in slow_families else ())
        row = next(row for row in rows if row["family"] == family) | {"probe": f"{family}_400", "size": "400x400"}
        rows += [row | {"timer": timer, "latency_ms": getattr(latency_ms, timer)} for timer in TIMERS]
    return rows


def slower(rows, probe, factor):
    """Make a probe's time on the C7x so many times as long, by all its timers."""
    c7x_ms = next(row["latency_ms"] for row in rows if (row["probe"], row["timer"]) == (probe, "c7x"))
    for row in rows:
        row["latency_ms"] += (factor - 1) * c7x_ms if row["probe"] == probe else 0


def test_a_cliff_in_a_kernel_that_hid_behind_its_spills_is_not_put_down_to_them(models, tmp_path):
    calibration, _ = fitted(tmp_path, spilling_rows(models, ["sigmoid"], times("kernels.lookup_cycles", 6)))
    assert causes(calibration) == {("sigmoid_400", ("kernels.lookup_cycles",))}
    assert record(calibration)["misfit"]["kernels.lookup_cycles"] > 0.5


def test_misfits_with_nothing_in_common_are_given_no_cause(models, tmp_path):
    rows = kit_rows(models, lambda _: {})
    slower(rows, "sigmoid_96", 2)
    slower(rows, "softmax_48", 2)
    calibration, _ = fitted(tmp_path, rows)
    assert causes(calibration) == {("sigmoid_96", ()), ("softmax_48", ())}
    assert "not known" in words(calibration)


@pytest.mark.parametrize("timer", ["c7x", "python"])
def test_a_timing_that_the_probes_other_timers_contradict_is_given_no_cause(models, tmp_path, timer):
    rows = kit_rows(models, lambda _: {})
    next(row for row in rows if (row["probe"], row["timer"]) == ("softmax_160", timer))["latency_ms"] *= 1.5
    assert causes(fitted(tmp_path, rows)[0]) == {("softmax_160", ())}


def test_a_mode_that_the_model_gets_wrong_does_not_count_as_measured(models, tmp_path):
    rows = kit_rows(models, lambda _: {})
    for side in (24, 160):
        latency_ms = c7xsim.simulate(models / "conv.onnx", device=DEVICE, size=(side, side), batch=2).latency_ms
        row = rows[-1] | {"probe": f"batch_{side}", "size": f"{side}x{side}", "batch": 2}
        rows += [row | {"timer": timer, "latency_ms": getattr(latency_ms, timer)} for timer in TIMERS]
    assert record(fitted(tmp_path, rows)[0])["modes"] == ["batch"]
    slower(rows, "batch_160", 2)
    calibration, _ = fitted(tmp_path, rows)
    assert {each.point.probe for each in calibration.unexplained} == {"batch_160"}
    assert record(calibration)["modes"] == []


def test_a_size_that_the_model_gets_wrong_does_not_count_as_measured(models, tmp_path):
    rows = kit_rows(models, lambda _: {})
    latency_ms = latency(models / "conv.onnx", 1024, ())
    row = rows[-1] | {"probe": "conv_1024", "size": "1024x1024"}
    rows += [row | {"timer": timer, "latency_ms": getattr(latency_ms, timer)} for timer in TIMERS]
    assert record(fitted(tmp_path, rows)[0])["largest_tensor_bytes"] == 128 * MIB  # the output, as floats
    rows[-1]["latency_ms"] *= 2
    assert record(fitted(tmp_path, rows)[0])["largest_tensor_bytes"] == 8 * MIB  # as shipped


def test_an_outlier_is_named_and_does_not_bend_the_fit(models, tmp_path, slow_lookups):
    rows = kit_rows(models, lambda _: times("kernels.lookup_cycles", 3))
    next(row for row in rows if (row["probe"], row["timer"]) == ("conv_96", "invoke"))["latency_ms"] *= 2.5
    calibration, device = fitted(tmp_path, rows)
    assert [(each.point.probe, each.point.timer) for each in calibration.unexplained] == [("conv_96", "invoke")]
    assert mobilenet_ms(device) == pytest.approx(mobilenet_ms(slow_lookups[1]), rel=0.01)
    assert width(models / "conv.onnx", device) > width(models / "conv.onnx", slow_lookups[1])


def test_probes_that_ti_treated_otherwise_are_reported_and_left_out(models, tmp_path):
    rows = kit_rows(models, lambda _: {})
    changes = {
        "softmax_24": {"not_offloaded": 1, "latency_ms": 50},
        "softmax_48": {"subgraphs": 2, "expected_subgraphs": 1, "latency_ms": 50},
        "softmax_72": {"status": "compile_crashed", "detail": "signal 11", "latency_ms": ""},
        "softmax_96": {"status": "not_run", "latency_ms": ""},
        "softmax_128": {"latency_ms": ""},
    }
    calibration, _ = fitted(tmp_path, [row | changes.get(row["probe"], {}) for row in rows])
    assert [each.disagrees for each in calibration.after.left_out] == [True, True, True, False, False]
    assert changes.keys().isdisjoint(point.probe for point in calibration.after.points)
    for told in ("rules on 3 probes", "left 1 node on the Arm", "made 2 subgraphs", "crashed (signal 11)"):
        assert told in words(calibration)
    assert "no timing of softmax_96, softmax_128" in words(calibration)


def test_a_kernel_whose_probes_are_missing_stays_as_unsure_as_it_was(models, tmp_path, slow_lookups):
    rows = [row for row in kit_rows(models, lambda _: {}) if row["family"] != "softmax"]
    _, device = fitted(tmp_path, rows)
    assert figure("kernels.softmax_cycles", device) == figure("kernels.softmax_cycles")
    assert width(models / "softmax.onnx", device) > 3 * width(models / "softmax.onnx", slow_lookups[1])


def test_what_the_board_says_of_itself_is_used(models, tmp_path):
    said = {"board_clock_mhz": 750, "board_soc": "am69a", "board_sdk": "10_01_00"}
    calibration, device = fitted(tmp_path, [row | said for row in kit_rows(models, lambda _: {"core.clock_mhz": 750})])
    assert figure("core.clock_mhz", device)["value"] == 750
    assert calibration.before.mean_error < 0.015
    for told in ("runs at 750 MHz", "its chip is am69a", "its release is 10.1"):
        assert told in words(calibration)


def test_a_second_fit_builds_on_the_first(models, tmp_path, slow_lookups):
    (tmp_path / "first.yaml").write_text(slow_lookups[1].read_text())
    rows = [row for row in kit_rows(models, lambda _: {}) if row["family"] == "conv"]
    ((_, text),) = c7xsim.calibrate(table(tmp_path, [row | {"device": "first.yaml"} for row in rows])).files().items()
    (tmp_path / "second.yaml").write_text(text)
    assert figure("kernels.lookup_cycles", tmp_path / "second.yaml") == figure("kernels.lookup_cycles", slow_lookups[1])
    assert width(models / "sigmoid.onnx", tmp_path / "second.yaml") < width(models / "sigmoid.onnx", DEVICE) / 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"latency_ms": ""}, "no row has a usable timing.*measure.py"),
        ({"schema": 2}, "row 2: schema '2' is not 1"),
        ({"board_clock_mhz": 1e9}, "row 2, board_clock_mhz: .* no C7x clock"),
        ({"not_offloaded": "many"}, "row 2, not_offloaded"),
    ],
)
def test_a_kit_that_cannot_be_used_is_refused(models, tmp_path, change, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.calibrate(table(tmp_path, [row | change for row in kit_rows(models, lambda _: {})]))


def mixed_network(folder):
    nodes = []
    for index in range(4):
        nodes.append(node("Conv", f"x{index} w", f"conv{index}", pads=[1] * 4))
        nodes.append(node("Sigmoid", f"conv{index}", f"x{index + 1}"))
    nodes.append(node("Softmax", "x4", "y", axis=-1))
    return saved(folder, onnx_model(nodes, {"x0": (1, 32, 96, 96)}, ["y"], {"w": (32, 32, 3, 3)}))


def write_trace(path, model, overrides):
    layers = c7xsim.simulate(model, device=DEVICE, overrides=overrides).layers
    path.write_text("\n".join(["Layer, Layer Cycles,", *(f"{i}, {x.cycles}," for i, x in enumerate(layers))]))


@pytest.mark.parametrize("key", ["kernels.lookup_cycles", "kernels.softmax_cycles"])
@pytest.mark.parametrize("evidence", ["rows", "trace"])
def test_one_slow_kernel_does_not_move_a_network_without_it(tmp_path, key, evidence):
    model, board = mixed_network(tmp_path), times(key, 3)
    if evidence == "trace":
        write_trace(tmp_path / "trace.txt", model, board)
        rows = [{"model": model, "device": DEVICE, "trace": "trace.txt"}]
    else:
        rows = []
        for each in (model, "resnet18"):
            time_ms = c7xsim.simulate(each, device=DEVICE, overrides=board).latency_ms.invoke
            rows.append({"model": each, "device": DEVICE, "timer": "invoke", "latency_ms": time_ms})
    calibration, device = fitted(tmp_path, rows)
    assert calibration.after.mean_error < 0.01
    assert mobilenet_ms(device) == pytest.approx(mobilenet_ms(DEVICE), rel=0.005)


def test_a_row_that_a_slow_kernel_can_explain_is_no_typing_error(models, tmp_path):
    rows = kit_rows(models, lambda _: times("kernels.softmax_cycles", 7.5))
    plain = [row | {"probe": ""} for row in rows if row["size"] == "96x96" and row["timer"] == "c7x"]
    calibration, _ = fitted(tmp_path, plain)
    assert min(point.error for point in calibration.before.points) < -2 / 3
    assert not calibration.after.suspects and calibration.after.mean_error < 0.03


def test_cross_validation_counts_the_points_in_their_own_range(models, tmp_path):
    rows = kit_rows(models, lambda _: {})
    for row in rows:
        row["latency_ms"] *= 2 if row["probe"] == "conv_96" else 1
    validation = c7xsim.validate(table(tmp_path, rows), cross=True)
    assert [point.cross_in_range for point in validation.points if point.probe == "conv_96"] == [False] * 3
    held = round(validation.cross_in_range * len(rows))
    assert held > 0.7 * len(rows) and f"{held} of {len(rows)}" in words(validation)


def test_validate_never_says_that_anything_was_fitted(models, tmp_path):
    validation = c7xsim.validate(table(tmp_path, kit_rows(models, lambda _: {})))
    names = [trace.name for plot in validation.figures().values() for trace in plot.data]
    assert "fitted" not in " ".join([str(validation), *names]).lower()


def test_pairs_are_validated_and_not_fitted(tmp_path):
    alone_ms = c7xsim.simulate("resnet18", device="am69a").latency_ms.python
    pair = {"model": "resnet18", "beside": "resnet18", "device": "am69a", "core": 1, "alone_ms": alone_ms}
    rows = [pair | {"pair": f"pair{core}", "beside_core": core, "latency_ms": 2 * alone_ms} for core in (1, 2)]
    shared, apart = c7xsim.validate(table(tmp_path, rows)).points
    assert shared.slowdown == 2 and 1.4 < shared.simulated_slowdown < 2
    assert apart.simulated_slowdown == pytest.approx(1, abs=0.1)
    with pytest.raises(c7xsim.InputError, match="no row times one network alone"):
        c7xsim.calibrate(tmp_path / "timings.csv")


def test_the_command_names_its_file_and_ends_with_a_command_that_runs(models, tmp_path):
    rows = kit_rows(models, lambda _: {})[:6]
    shown = command("calibrate", table(tmp_path, rows), "--out", tmp_path / "fit", "--jobs", 1).stdout
    _, *arguments = shown.splitlines()[-1].split()
    assert str(tmp_path / "fit/am68a.yaml") in arguments
    assert "am68a-fitted" in command(*arguments).stdout


def test_a_fitted_file_of_the_last_release_opens_whole():
    path = ROOT / "tests/released/fitted_am62a.yaml"
    listed = {row["key"]: row for row in c7xsim.devices(path).rows()}
    for name, stored in yaml.safe_load(path.read_text())["timing"].items():
        assert stored.items() <= listed[f"timing.{name}"].items()
    low_ms, high_ms = c7xsim.simulate("resnet18", device=path).latency_range_ms
    assert 4 < low_ms < high_ms < 9


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("3", "uncertainty: expected the section"),
        ("{errors: {kernels.lokup_cycles: '0.1'}}", "no timing constant. Did you mean kernels.lookup_cycles"),
        ("{errors: {kernels.lookup_cycles: '0.1 nan'}}", "lookup_cycles: expected small numbers"),
        ("{misfit: {kernels.lookup_cycles: -1}}", "misfit, kernels.lookup_cycles"),
        ("{modes: [sideways]}", "modes: 'sideways' is not one of"),
    ],
)
def test_a_damaged_record_is_refused(tmp_path, record, cause):
    (tmp_path / "board.yaml").write_text(f"extends: am68a\nuncertainty: {record}")
    with pytest.raises(c7xsim.InputError, match=f"board.yaml.*{cause}"):
        c7xsim.simulate("resnet18", device=tmp_path / "board.yaml")


def test_the_range_is_wider_on_a_release_that_the_board_was_not_timed_on(models, tmp_path):
    _, device = fitted(tmp_path, [row | {"sdk": "11.0"} for row in kit_rows(models, lambda _: {})[-9:]])
    timed, other = (c7xsim.simulate(models / "conv.onnx", device=device, sdk=sdk) for sdk in ("11.0", "10.1"))
    assert "release" not in [cause.id for cause in timed.range_causes]
    assert other.range_causes[0].id == "release" and "timed on 11.0" in other.range_causes[0].what


def test_a_kit_in_microseconds_is_refused(models, tmp_path):
    rows = [row | {"latency_ms": 1000 * row["latency_ms"]} for row in kit_rows(models, lambda _: {})[:6]]
    with pytest.raises(c7xsim.InputError, match="Check their unit"):
        c7xsim.calibrate(table(tmp_path, rows))


def test_a_table_away_from_its_kit_is_told_how_to_find_it(tmp_path):
    row = {"model": "models/a.onnx", "device": DEVICE, "timer": "c7x", "latency_ms": 1}
    with pytest.raises(c7xsim.InputError, match=r"or the kit's, with .*networks"):
        c7xsim.calibrate(table(tmp_path, [row]))


def test_a_check_that_the_fit_misses_widens_the_spread(models, tmp_path):
    batch_ms = c7xsim.simulate(models / "conv.onnx", device=DEVICE, batch=2).latency_ms.invoke
    rows = kit_rows(models, lambda _: {})[-18:]
    own = rows[1] | {"probe": "own", "size": "24x24", "batch": 2, "latency_ms": 2 * batch_ms}
    as_probe, as_check = (
        fitted(tmp_path / role, [*rows, own | {"role": role}])[0].documents["am68a.yaml"] for role in ("probe", "check")
    )
    assert as_check["spread"]["high"]["value"] > 1.1 * as_probe["spread"]["high"]["value"]
