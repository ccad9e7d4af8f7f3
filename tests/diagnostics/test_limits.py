"""The limit that a result names is the one whose lifting gains most."""

import pytest

import c7xsim
from helpers import run_built

WIDE = {"device": "am67a", "size": (736, 1280)}


@pytest.mark.parametrize(
    ("limit", "slowed", "key"),
    [
        ("ddr", {"ddr.mts": 500}, "ddr.mts"),
        ("dma", {"timing.dma_ddr_gb_s": 1.5}, "timing.dma_ddr_gb_s"),
        ("l3", {"timing.l3_port_bytes_per_cycle": 2}, "timing.l3_port_bytes_per_cycle"),
    ],
)
def test_a_slow_link_is_named_with_what_doubling_it_saves(limit, slowed, key):
    slow = c7xsim.simulate("resnet18", overrides=slowed)
    doubled = c7xsim.simulate("resnet18", overrides={key: 2 * slowed[key]})
    assert slow.limited_by == limit
    assert slow.savings_ms[limit] == pytest.approx(slow.latency_ms.invoke - doubled.latency_ms.invoke, rel=0.1)


@pytest.mark.parametrize(
    ("limit", "options"),
    [
        ("mma", {"overrides": {"timing.mma_stall_factor": 8}}),
        ("vector", {"overrides": {"kernels.eltwise_cycles": 400}}),
        ("overhead", {"overrides": {"timing.layer_setup_cycles": 100_000}}),
        ("arm", {"deny": "Conv"}),
        ("hand_over", {"overrides": {"timing.message_us": 5000}}),
    ],
)
def test_each_other_limit_is_named(limit, options):
    assert c7xsim.simulate("resnet18", **options).limited_by == limit


def test_twice_as_fast_saves_half_of_the_arms_time_and_of_the_hand_over():
    result = c7xsim.simulate("resnet18", deny="MaxPool")
    parts = result.time_breakdown_ms
    hand_over_ms = sum(time_ms for part, time_ms in parts.items() if part.startswith("hand-over"))
    savings_ms = result.savings_ms["arm"], result.savings_ms["hand_over"]
    assert savings_ms == pytest.approx((parts["Arm layers"] / 2, hand_over_ms / 2), abs=1e-5)


def test_ddr_is_not_blamed_where_the_dma_is_the_limit():
    result = c7xsim.simulate("yolox_s_lite", overrides={"mma.panel": 64}, **WIDE)
    assert result.limited_by == "dma" and result.savings_ms["ddr"] < 0.01 * result.latency_ms.invoke
    assert "limited by the DMA" in str(result)


def test_the_headline_names_ddr_and_the_dma_where_neither_gains_alone():
    result = c7xsim.simulate(
        "resnet18", overrides={"ddr.mts": 1000, "timing.ddr_efficiency": 1, "timing.dma_ddr_gb_s": 4}
    )
    assert result.limited_by not in ("ddr", "dma") and "DDR and the DMA together" in " ".join(str(result).split())


def test_the_bound_weighs_the_hand_over():
    def build(net, x):
        return net.conv(net.op("Relu", net.conv(x, 64)), 64)

    shape, slow = (1, 64, 128, 128), {"timing.message_us": 50_000}
    assert run_built(build, shape).bound != "overhead"
    assert run_built(build, shape, overrides=slow).bound == "overhead"
    assert run_built(build, shape, overrides=slow, deny="Relu").bound == "arm"
