"""Tables of timings, TI's traces, and fitting a user's own board."""

import pytest
import yaml

import c7xsim
from c7xsim.readers.traces import parse_reference
from c7xsim.targets import files
from helpers import EXAMPLES, SHARED, command, needs_shared

TABLE = "model,device,sdk,timer,latency_ms\nresnet18,tda4vm,8.6,invoke,2.5\n"
TRACE_HEADER = "Layer, Layer Cycles, kernelOnlyCycles,"


def validate(folder, content):
    (folder / "timings.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return c7xsim.validate(folder / "timings.csv")


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("2.5", "2.5 ms").encode("utf-16"),
        "My board\n\n" + TABLE.replace("latency_ms", "Latency (ms)").replace("2.5", '"2,5"') + ",,,,\n",
        "sep=;\n" + TABLE.replace(",", " ; ").replace("tda4vm", "J721E"),
    ],
)
def test_table_as_spreadsheets_save_it(tmp_path, content):
    assert validate(tmp_path, content).points == validate(tmp_path, TABLE).points


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("timer", "clock", "row 1: there is no column timer"),
        ("resnet18", "resnet19", "row 2, model: .* Did you mean resnet18"),
        ("2.5", "-1", "row 2, latency_ms: '-1' is not a positive"),
        ("2.5", "fast", "row 2, latency_ms"),
        ("2.5", "2,5", "row 2: it has more cells"),
        ("2.5", '"2,500"', "row 2, latency_ms: .* decimals or thousands"),
        ("invoke", "wall", "row 2, timer"),
    ],
)
def test_bad_table_is_refused_by_row(tmp_path, old, new, cause):
    with pytest.raises(c7xsim.InputError, match=f"timings.csv, {cause}"):
        validate(tmp_path, TABLE.replace(old, new))


def test_a_point_is_the_median_of_its_rows(tmp_path):
    (point,) = validate(tmp_path, TABLE + "resnet18,tda4vm,8.6,invoke,2.7\nresnet18,tda4vm,8.6,invoke,9\n").points
    assert point.error == pytest.approx(c7xsim.simulate("resnet18", sdk="8.6").latency_ms.invoke / 2.7 - 1, abs=1e-5)


def test_a_few_timings_fit_a_board_and_carry_to_another_network(tmp_path):
    def board_ms(model):
        return c7xsim.simulate(model, device="am62a", overrides={"timing.dma_ddr_gb_s": 4}).latency_ms.c7x

    lines = (f"{model},am62a,c7x,{board_ms(model)}" for model in ("resnet18", "mobilenet_v1", "deeplabv3_mobilenet_v2"))
    (tmp_path / "timings.csv").write_text("\n".join(["model,device,timer,latency_ms", *lines]))
    calibration = c7xsim.calibrate(tmp_path / "timings.csv")
    calibration.save(tmp_path)
    shipped, fitted = (
        c7xsim.simulate("resnet50", device=device).latency_ms.c7x for device in ("am62a", tmp_path / "am62a.yaml")
    )
    assert calibration.start == "shipped" and calibration.after.mean_error < calibration.before.mean_error / 2
    assert abs(fitted - board_ms("resnet50")) < abs(shipped - board_ms("resnet50")) / 2
    unseen = next(constant for constant in calibration.constants if constant.name == "python_call_us")
    assert unseen.value == unseen.start


@pytest.mark.parametrize("board", [{"core.clock_mhz": 1000}, {"ddr.mts": 1600}])
def test_a_board_that_differs_throughout_is_not_taken_for_noise(tmp_path, board):
    def time_ms(model, device="am62a", **options):
        return c7xsim.simulate(model, device=device, **options).latency_ms.invoke

    table = write_timings(tmp_path, time_ms("resnet18", overrides=board), time_ms("mobilenet_v1", overrides=board))
    (tmp_path / "fitted.yaml").write_text(c7xsim.calibrate(table).files()["am62a.yaml"])
    true_ms = time_ms("resnet50", overrides=board)
    assert abs(time_ms("resnet50", tmp_path / "fitted.yaml") - true_ms) < abs(time_ms("resnet50") - true_ms) / 2


def write_timings(folder, *times_ms, device="am62a"):
    models = ("resnet18", "mobilenet_v1", "mobilenet_v2")
    lines = [f"{model},{device},invoke,{time_ms}" for model, time_ms in zip(models, times_ms, strict=False)]
    (folder / "timings.csv").write_text("\n".join(["model,device,timer,latency_ms", *lines]))
    return folder / "timings.csv"


def test_each_timing_is_shown_before_and_after(tmp_path):
    table = write_timings(tmp_path, 7.5, 4.2, 5.9)
    points = c7xsim.calibrate(table).to_dict()["points"]
    assert [point["start_error"] for point in points] == [point.error for point in c7xsim.validate(table).points]
    shown = command("calibrate", table, "--jobs", 1).stdout
    for point in points:
        (line,) = [line for line in shown.splitlines() if line.startswith(point["model"]) and "invoke" in line]
        assert line.split()[-3:] == [f"{point[key]:+z.1%}" for key in ("start_error", "error", "cross_error")]


@pytest.mark.parametrize(
    ("typed", "advice"), [(52, "Did you mean 5.2?"), (0.0052, "mean 5.2?"), (21, "Check its model")]
)
def test_a_mistyped_row_is_named_and_left_out(tmp_path, typed, advice):
    clean = c7xsim.calibrate(write_timings(tmp_path, 7.0, 3.9))
    table = write_timings(tmp_path, 7.0, 3.9, typed)
    calibration = c7xsim.calibrate(table)
    (suspect,) = calibration.after.suspects
    assert "timings.csv, row 4 looks mistyped" in str(suspect) and advice in str(suspect)
    assert calibration.constants == clean.constants
    shown = " ".join(str(calibration).split())
    assert "row 4 looks mistyped" in shown and "clock" not in shown
    assert c7xsim.validate(table).suspects == (suspect,)


def test_a_board_that_is_slow_throughout_is_no_typing_error(tmp_path):
    calibration = c7xsim.calibrate(write_timings(tmp_path, 22, 13, 17))
    assert not calibration.after.suspects and "clock" in str(calibration)


def test_a_table_in_microseconds_is_refused(tmp_path):
    with pytest.raises(c7xsim.InputError, match=r"row 2 looks mistyped.* Did you mean 6\? No row is left"):
        c7xsim.calibrate(write_timings(tmp_path, 6000, 3500))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.yaml", "extends: am62a\ncore: {clock_mhz: 1000}\nheaps: {scratch_mib: 50}"),
        ("am62a.yaml", "extends: am68a\nl3: {size_kib: 2000}"),
        ("device_config.cfg", "L2MEMSIZE_KB = 224\nMSMCSIZE_KB = 900\nDEVICE_NAME = 4\n"),
    ],
)
def test_a_fitted_file_stands_alone(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    before = c7xsim.simulate("resnet18", device=tmp_path / name, sdk="10.0")
    table = write_timings(tmp_path, c7xsim.simulate("resnet18", device=tmp_path / name).latency_ms.invoke, device=name)
    ((fitted_name, fitted),) = c7xsim.calibrate(table).files().items()
    assert str(tmp_path) not in fitted and "fitted" in yaml.safe_load(fitted)["name"]

    (tmp_path / name).unlink()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / fitted_name).write_text(fitted)
    after = c7xsim.simulate("resnet18", device=tmp_path / "elsewhere" / fitted_name, sdk="10.0")
    assert (after.cycles, after.latency_ms, after.memory) == (before.cycles, before.latency_ms, before.memory)


def test_cross_validation_does_not_see_the_left_out_family(tmp_path):
    def left_out_ms(measured_ms):
        (tmp_path / "timings.csv").write_text(f"{TABLE}mobilenet_v1,tda4vm,8.6,invoke,{measured_ms}\n")
        point = c7xsim.validate(tmp_path / "timings.csv", cross=True).points[1]
        return (1 + point.cross_error) * measured_ms

    assert left_out_ms(1.2) == pytest.approx(left_out_ms(2.4), rel=0.005)


def test_trace_among_console_noise_takes_the_median_frame():
    frames = (
        f"[C7x_1 ] 12.5 s: {TRACE_HEADER}\n[C7x_1 ] 12.6 s: 1, {cycles}, 5,\n[MCU2_0] 12.6 s: "
        "3 frames, 2 dropped, ok\n\x1b[0m2, 40, 6,\n"
        for cycles in (10, 90, 20)
    )
    assert [(x.number, x.cycles) for x in parse_reference("login: root\n" + "".join(frames), "trace").layers] == [
        (1, 20),
        (2, 40),
    ]


def test_layer_info_names_the_layers_of_a_trace():
    comparison = c7xsim.compare(EXAMPLES / "multi_output/import.txt", EXAMPLES / "trace/board_trace.txt")
    assert not comparison.unmatched and {pair.matched_by for pair in comparison.layers} == {"name"}


def test_a_board_trace_feeds_calibrate(tmp_path):
    layers = c7xsim.simulate("resnet18", overrides={"timing.layer_setup_cycles": 8000}).layers
    (tmp_path / "trace.txt").write_text(
        "\n".join([TRACE_HEADER, *(f"{i}, {x.cycles}, 0," for i, x in enumerate(layers))])
    )
    calibration = c7xsim.calibrate(tmp_path / "trace.txt", model="resnet18")
    assert calibration.after.mean_error < calibration.before.mean_error
    with pytest.raises(c7xsim.InputError, match="cannot be lined up"):
        c7xsim.calibrate(tmp_path / "trace.txt", model="resnet50")


@pytest.mark.parametrize("cycles_column", ["procCycle", "LayerCycles"])
def test_estimator_rows_are_matched_by_shape(tmp_path, cycles_column):
    rows = (
        f" lyrNum , LyrType, Ni, No, outW, outH, {cycles_column},\n0, Data, 3, 3, 224, 224, 0.00,\n5, "
        "TIDL_PoolingLayer, 64, 64, 56, 56, 70.4,\n2, Conv, 3, 64, 112, 112, 900.00,\n---Network summary\nx = 1\n"
    )
    (tmp_path / "estimate.csv").write_text(rows)
    pairs = c7xsim.compare("resnet18", tmp_path / "estimate.csv").layers
    assert [(pair.name, pair.reference_cycles) for pair in pairs] == [("maxpool_1", 70), ("conv_1", 900)]


@needs_shared
def test_ti_own_files_are_read():
    paths = [
        *SHARED.glob("measurements/artifacts/*/tempDir_*.csv"),
        *SHARED.glob("measurements/artifacts/board_traces/*"),
    ]
    assert sorted(len(parse_reference(path.read_text(), path.name).layers) for path in paths) == [2, 8, 46, 98, 119]


def test_validate_leaves_out_as_calibrate_does():
    table = EXAMPLES / "my_timings.csv"
    crossed, calibrated = c7xsim.validate(table, cross=True), c7xsim.calibrate(table).after
    assert [point.cross_error for point in crossed.points] == [point.cross_error for point in calibrated.points]


def test_a_shipped_constant_that_has_gone_is_refused(monkeypatch):
    shipped = yaml.safe_load(files.CONSTANTS_FILE.read_text())
    shipped["generations"]["c7120"]["timing.tensors_us"] = 80
    monkeypatch.setattr(files, "_shipped_fit", lambda: shipped)
    with pytest.raises(c7xsim.InputError, match=r"constants.yaml, c7120: 'timing.tensors_us' is no timing constant"):
        files.fitted_constants.__wrapped__()
