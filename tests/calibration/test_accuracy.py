"""The simulator against boards. These fail if accuracy gets worse."""

import json

import pytest
import yaml

import c7xsim
from c7xsim.base.units import MIB
from c7xsim.cost.gemm import GemmWork
from c7xsim.cost.plane_kernels import DepthwiseWork, VectorWork
from c7xsim.targets import kernels
from c7xsim.targets.figure import GENERATIONS
from c7xsim.targets.files import CONSTANTS_FILE, built_in, fitted_constants
from c7xsim.targets.loading import build_device
from c7xsim.targets.schema import SPECS
from c7xsim.targets.timing import PRIORS
from helpers import NETWORKS, ROOT, rows, run_built

TABLE = ROOT / "measurements/latency.csv"
STORED_FIT = json.loads((ROOT / "measurements/fit.json").read_text())


def is_modelled(row):
    """MMALIB's one strided convolution runs at full rate, where TI's board trace and estimator say half."""
    strided_convolution = row["kernel"] == "conv" and row["stride"] != "1"
    return row["bits"] != "32" and row["kernel"] != "matmul_accumulate" and not strided_convolution


KERNEL_ROWS = [row for row in rows(ROOT / "measurements/kernels.csv") if is_modelled(row)]


def test_mean_error_is_as_documented():
    validation = c7xsim.validate(TABLE, NETWORKS)
    assert len(validation.points) == len(STORED_FIT["points"]) and not validation.suspects
    assert validation.mean_error == pytest.approx(STORED_FIT["mean_error"], abs=0.001)
    assert validation.mean_error <= 0.06
    assert max(abs(point.error) for point in validation.points) <= 0.30


@pytest.mark.slow
def test_shipped_constants_are_the_fit_and_carry_to_families_left_out():
    calibration = c7xsim.calibrate(TABLE, NETWORKS, jobs=None)
    fitted, shipped = calibration.documents["constants.yaml"], yaml.safe_load(CONSTANTS_FILE.read_text())
    assert calibration.after.cross_mean_error == pytest.approx(STORED_FIT["cross_mean_error"], abs=0.002)
    assert calibration.after.cross_mean_error <= 0.08
    assert fitted["spread"] == pytest.approx(shipped["spread"], abs=0.011)
    for prior in (prior for prior in PRIORS if prior.fitted):
        # Another platform's arithmetic may tip a rounding, and with it the choice of a block size.
        ours, theirs = (each["generations"][prior.generations[0]][prior.key] for each in (fitted, shipped))
        assert ours == pytest.approx(theirs, rel=0.03), prior.key


def test_no_network_fails_where_a_board_ran_it():
    cases = {(row["model"], row["board"] or row["device"], row["sdk"], row["flow"], row["bits"]) for row in rows(TABLE)}
    for model, device, sdk, flow, bits in sorted(cases):
        result = c7xsim.check(NETWORKS / model, device=device, sdk=sdk or None, flow=flow, bits=bits)
        assert result.verdict != "fails", (model, device, sdk)


@pytest.mark.parametrize("row", KERNEL_ROWS, ids=lambda row: "-".join(list(row.values())[:12]))
def test_kernel_cycles(row):
    bits, inputs, outputs, _, side, _, stride, _, height, width, measured = map(int, list(row.values())[2:13])
    positions = height * width
    matrices = GemmWork(width, inputs, outputs, bits, width, outputs, is_convolution=False)
    work, tolerance = {
        "conv": (GemmWork(positions, inputs * side**2, outputs, bits, positions, outputs), 0.05),
        "depthwise": (DepthwiseWork(outputs, height, width * stride, side, side**2, bits, stride > 1), 0.05),
        "fully_connected": (matrices, 0.1),
        "matmul": (matrices, 0.1),
        "elementwise_multiply": (VectorWork(kernels.ELTWISE, height, width, bits), 0.1),
        "transpose": (VectorWork(kernels.TRANSPOSE, height, width, bits), 0.1),
    }[row["kernel"]]
    assert work.cycles(build_device(built_in(row["device"]))) == pytest.approx(measured, rel=tolerance)


def test_layers_of_the_board_trace():
    def pelee_stem(net, image):
        stem = net.conv(image, 32, 3, 2, act="relu")
        pooled = net.op("MaxPool", stem, kernel_shape=[2, 2], strides=[2, 2])
        strided = net.conv(net.conv(stem, 16, act="relu"), 32, 3, 2, act="relu")
        joined = net.conv(net.concat(pooled, strided), 32, act="relu")
        return net.conv(net.conv(net.conv(joined, 16, act="relu"), 16, 3, act="relu"), 16)

    # TI's debugging guide; the network and the device are inferred from the pattern.
    board_cycles = [81_811, 71_051, 34_063, 60_926, 29_990, 30_806, 20_355, 34_670]
    layers = run_built(pelee_stem, (1, 3, 304, 304), sdk="8.2", flow="tidlrt").layers[:8]
    assert [layer.cycles for layer in layers] == pytest.approx(board_cycles, rel=0.13)


@pytest.mark.parametrize("generation", GENERATIONS)
def test_every_constant_has_one_prior_and_is_either_fitted_or_held(generation):
    priors = [prior for prior in PRIORS if generation in prior.generations]
    keys = [key for key in SPECS if key.startswith(("timing.", "kernels."))]
    assert sorted(prior.key for prior in priors) == sorted(keys)
    for prior in priors:
        spec = SPECS[prior.key]
        assert max(spec.low, 1e-9) <= prior.low <= prior.value < prior.high <= spec.high, prior.key
        shipped = fitted_constants()[generation][prior.key]
        if prior.fitted:
            assert prior.low * 1.01 < shipped.value < prior.high * 0.99, prior.key
        else:
            assert shipped == prior.figure


def test_layer_overhead_is_that_of_the_board_traces():
    # TI's traces: 13.6k to 32.5k cycles outside the core loop, with a median of 16k. That includes the pipe-up.
    layers = c7xsim.simulate("mobilenet_v2", sdk="8.6").layers
    outside = sorted(layer.cycles - layer.compute_cycles for layer in layers)
    assert outside[0] >= 12_000 and outside[len(outside) // 2] == pytest.approx(16_000, rel=0.2)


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
