"""The Arm's layers: exact counts, and a transformer that was timed on it."""

import pytest

import c7xsim
from helpers import NETWORKS, ROOT, rows, run_built

RATES = {
    "arm.gmac_s": 1,
    "arm.tensor_gb_s": 1,
    "timing.arm_node_us": 0,
    "timing.arm_function_ns": 7,
    "timing.arm_matmul_factor": 3,
}
ELEMENTS = 4 * 10 * 30
IN_AND_OUT_BYTES = 2 * 4 * ELEMENTS


@pytest.mark.parametrize(
    ("build", "time_ns"),
    [
        (lambda net, x: net.op("Relu", x), IN_AND_OUT_BYTES),
        (lambda net, x: net.op("HardSigmoid", x), IN_AND_OUT_BYTES),
        (lambda net, x: net.op("Tanh", x), IN_AND_OUT_BYTES + 7 * ELEMENTS),
        (lambda net, x: net.op("Softmax", x, axis=3), IN_AND_OUT_BYTES + 7 * ELEMENTS),
        (lambda net, x: net.op("Mul", x, net.op("Sigmoid", x)), 2.5 * IN_AND_OUT_BYTES + 7 * ELEMENTS),
        (lambda net, x: net.op("Conv", x, net.weights(4, 4, 1, 1)), IN_AND_OUT_BYTES + 4 * 16 + 4 * ELEMENTS),
        (lambda net, x: net.op("MatMul", x, net.weights(30, 30)), IN_AND_OUT_BYTES + 4 * 900 + 3 * 30 * ELEMENTS),
    ],
)
def test_a_layer_pays_for_its_bytes_its_macs_and_its_function(build, time_ns):
    result = run_built(
        build, (1, 4, 10, 30), overrides=RATES, deny="Relu,HardSigmoid,Tanh,Softmax,Sigmoid,Mul,Conv,MatMul"
    )
    assert sum(layer.time_ms for layer in result.layers) == pytest.approx(time_ns / 1e6, rel=1e-3)


@pytest.mark.parametrize("row", rows(ROOT / "measurements/arm.csv"), ids=lambda row: row["model"])
def test_a_transformer_wholly_and_partly_on_the_arm(row):
    result = c7xsim.simulate(NETWORKS / row["model"], device=row["device"], sdk=row["sdk"])
    assert result.latency_ms.python == pytest.approx(float(row["latency_ms"]), rel=0.05)
