"""The simulator against boards and against TI's compiled plans. These fail if accuracy gets worse."""

from collections import Counter

import pytest
import yaml

import c7xsim
from c7xsim.base.units import MIB
from c7xsim.calibration.priors import GENERATIONS, PRIORS
from c7xsim.cost.dense import DenseCall, MatmulCall
from c7xsim.cost.depthwise import DepthwiseCall
from c7xsim.cost.vector import VectorCall
from c7xsim.targets import kernels
from c7xsim.targets.files import CONSTANTS_FILE, built_in, fitted_constants
from c7xsim.targets.loading import build_device
from helpers import NETWORKS, ROOT, SHARED, needs_shared, rows

TABLE = ROOT / "measurements/latency.csv"
KERNEL_ROWS = [
    row
    for row in rows(ROOT / "measurements/kernels.csv")
    if row["bits"] != "32" and row["kernel"] != "matmul_accumulate"
]


def test_mean_error_is_no_worse_than_documented():
    validation = c7xsim.validate(TABLE, NETWORKS)
    assert len(validation.points) == 63
    assert validation.mean_error <= 0.060
    assert max(abs(point.error) for point in validation.points) <= 0.30


@pytest.mark.slow
def test_shipped_constants_are_the_fit_and_carry_to_families_left_out():
    calibration = c7xsim.calibrate(TABLE, NETWORKS, jobs=None)
    fitted, shipped = calibration.documents["constants.yaml"], yaml.safe_load(CONSTANTS_FILE.read_text())
    assert calibration.after.cross_mean_error <= 0.090
    assert fitted["spread"] == pytest.approx(shipped["spread"], rel=0.005)
    for generation, constants in shipped["generations"].items():
        # They are rounded to three digits, and another platform's arithmetic may tip the last.
        assert fitted["generations"][generation] == pytest.approx(constants, rel=0.01)


def test_no_network_fails_where_a_board_ran_it():
    for model, device, sdk, flow, bits in {
        tuple(x[k] for k in ("model", "device", "sdk", "flow", "bits")) for x in rows(TABLE)
    }:
        assert c7xsim.check(NETWORKS / model, device=device, sdk=sdk or None, flow=flow, bits=bits).verdict == "runs"


@pytest.mark.parametrize("row", KERNEL_ROWS, ids=lambda row: "-".join(list(row.values())[:12]))
def test_kernel_cycles(row):
    bits, inputs, outputs, _, kernel, _, stride, _, height, width, measured = map(int, list(row.values())[2:13])
    call, tolerance = {
        "conv": (DenseCall(height * width, inputs * kernel**2, outputs, bits, strided=stride > 1), 0.1),
        "depthwise": (DepthwiseCall(outputs, height, width * stride, kernel, bits, stride > 1), 0.1),
        "fully_connected": (MatmulCall(width, inputs, outputs, bits), 0.1),
        "matmul": (MatmulCall(width, inputs, outputs, bits), 0.1),
        "elementwise_multiply": (VectorCall(kernels.ELTWISE, height, width, bits), 0.2),
        "transpose": (VectorCall(kernels.TRANSPOSE, height, width, bits), 0.2),
    }[row["kernel"]]
    assert call.cycles(build_device(built_in(row["device"]))) == pytest.approx(measured, rel=tolerance)


@pytest.mark.parametrize("generation", GENERATIONS)
def test_constants_are_few_and_clear_of_their_bounds(generation):
    priors = [prior for prior in PRIORS if generation in prior.generations]
    assert len(priors) <= 30
    for prior in priors:
        assert prior.low * 1.01 < fitted_constants()[generation][f"timing.{prior.name}"].value < prior.high * 0.99, (
            prior.name
        )


def test_layer_overhead_is_that_of_the_board_traces():
    # TI's traces: 13.6k to 32.5k cycles outside the core loop, with a median of 16k.
    layers = c7xsim.simulate("resnet18", sdk="8.6", device="am68a").layers
    assert all(13_000 <= layer.overhead_cycles <= 32_500 for layer in layers)


@pytest.mark.parametrize(
    ("model", "layers", "peak_l3_bytes", "ddr_mb"),
    [("mobilenet_v1", 31, 1_214_720, 4.81), ("deeplabv3_mobilenet_v2", 80, 7_950_974, 20.63)],
)
def test_plan_agrees_with_ti(model, layers, peak_l3_bytes, ddr_mb):
    result = c7xsim.simulate(model, sdk="8.2")
    assert len(result.layers) == layers
    assert result.memory["l3"].used == pytest.approx(peak_l3_bytes, rel=0.08)
    assert result.ddr_bytes.total / 1e6 == pytest.approx(ddr_mb, rel=0.1)


def test_buffers_have_the_sizes_in_ti_plans():
    sizes = [layer.output_bytes for layer in c7xsim.simulate("mobilenet_v1", sdk="8.2").layers]
    assert sizes[1:6] == [415_872, 415_872, 831_616, 217_216, 434_304]


@needs_shared
def test_am62a_spills_the_convolutions_that_ti_spills():
    case = "am62a_11.1_ssdlite_mobilenet_v2_14class"
    theirs = [
        row
        for row in rows(SHARED / "measurements/placement.csv")
        if row["case"] == case and row["type"] == "Convolution"
    ]
    result = c7xsim.simulate(
        SHARED / "networks/ssdlite_mobilenet_v2_14class.txt", device="am62a", sdk="11.1", flow="osrt"
    )
    ours = Counter(
        "x".join(map(str, x.output_shape[1:])) for x in result.layers if (x.type, x.output_memory) == ("conv", "ddr")
    )
    assert ours == Counter(row["out_shape"] for row in theirs if row["output_memory"] == "ddr")


@pytest.mark.parametrize(
    ("device", "sdk", "persistent_mib"),
    [("tda4vm", "9.0", 23.1), ("am68a", "9.0", 18.3), ("am69a", "11.1", 9.3), ("am67a", "11.1", 9.1)],
)
def test_heap_use_is_that_of_ti_demo(device, sdk, persistent_mib):
    used = c7xsim.simulate("mobilenet_v1", device=device, sdk=sdk).memory["ddr_persistent"].used
    assert used / MIB == pytest.approx(persistent_mib, rel=0.05)


@pytest.mark.parametrize(
    ("device", "measured_ms"), [("tda4vm", (37.4, 193.0, 438.5, 1523.1)), ("am67a", (89.75, 471.83, 953.27, 3789.29))]
)
def test_arm_rates_give_the_measured_times(device, measured_ms):
    for model, expected in zip(
        ("regnet_x_200mf", "yolox_nano_lite", "ssdlite_mobilenet_v2", "yolox_s_lite"), measured_ms, strict=True
    ):
        result = c7xsim.simulate(NETWORKS / f"{model}.onnx", device=device, runtime_options={"max_num_subgraphs": 0})
        assert result.latency_ms.invoke == pytest.approx(expected, rel=0.1)
