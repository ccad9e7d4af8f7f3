"""Kernels that no board has timed alone still cost what their work must."""

import pytest

import c7xsim
from helpers import NETWORKS, finding, ids, run_built

SSD = NETWORKS / "ssd_regnetx_200mf_fpn.txt"


def layer_norm(net, x):
    return net.op("LayerNormalization", x, net.weights(net.shape(x)[-1]), axis=-1)


@pytest.mark.parametrize(
    ("build", "kind", "passes"),
    [(lambda net, x: net.op("Softmax", x, axis=3), "softmax", 3), (layer_norm, "layernorm", 3)],
)
def test_a_normalisation_passes_over_its_rows_several_times(build, kind, passes):
    def compute_cycles(build, kind, rows):
        layers = run_built(build, (1, 4, rows, 256), device="am68a").layers
        (cycles,) = [layer.compute_cycles for layer in layers if layer.type == kind]
        return cycles

    one_pass = compute_cycles(lambda net, x: net.op("Add", x, net.op("Sigmoid", x)), "eltwise", 200)
    assert compute_cycles(build, kind, 200) > passes * one_pass
    assert compute_cycles(build, kind, 400) == pytest.approx(2 * compute_cycles(build, kind, 200), rel=0.1)


def with_scoring(threshold, top_k):
    options = {"object_detection:confidence_threshold": threshold, "object_detection:top_k": top_k}
    return c7xsim.simulate(SSD, device="am68a", runtime_options=options)


def test_a_low_threshold_costs_time_and_is_warned_of():
    usual, low, lower = with_scoring(0.3, 200), with_scoring(0.05, 200), with_scoring(0.01, 1000)
    assert "time-depends-on-image" not in ids(usual)
    assert 3 < low.latency_ms.invoke - usual.latency_ms.invoke < 4
    assert 90 < lower.latency_ms.invoke < 105
    assert "threshold 0.05 and top_k 200" in finding(low, "time-depends-on-image").message
    assert low.latency_range_ms[1] / low.latency_ms.invoke > usual.latency_range_ms[1] / usual.latency_ms.invoke


def test_a_threshold_below_all_that_was_measured_says_so():
    assert "below 0.01" in finding(with_scoring(0.001, 200), "time-depends-on-image").message


def test_heads_in_ddr_make_the_detection_layer_wait():
    def detection(device):
        layers = c7xsim.simulate(NETWORKS / "yolov7_tiny_lite_unfolded.txt", device=device).layers
        return next(layer for layer in layers if layer.type == "detection")

    on_chip, spilled = detection("tda4vm"), detection("am68a")
    assert on_chip.ddr_read_bytes == 0 and spilled.ddr_read_bytes >= 255 * 80 * 80 * 2
    assert spilled.cycles > 3 * on_chip.cycles and spilled.bound == "ddr"
