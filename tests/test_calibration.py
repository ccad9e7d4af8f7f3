"""Tables of timings, TI's traces, and fitting a user's own board."""

import pytest

import c7xsim
from c7xsim.readers.traces import parse_reference
from helpers import EXAMPLES, SHARED, needs_shared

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
        ("timer", "clock", "row 1: no column timer"),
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
        return c7xsim.simulate(model, device="am62a", overrides={"timing.ddr_efficiency": 0.33}).latency_ms.c7x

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
    files = [
        *SHARED.glob("measurements/artifacts/*/tempDir_*.csv"),
        *SHARED.glob("measurements/artifacts/board_traces/*"),
    ]
    assert sorted(len(parse_reference(path.read_text(), path.name).layers) for path in files) == [2, 8, 46, 98, 119]
