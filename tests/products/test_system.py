"""Networks that share cores, DDR and the Arm."""

import random

import pytest

import c7xsim
from workloads import camera, fps_alone, load, system


def test_one_network_alone_is_its_run():
    result = system({"fps": 100})
    alone = c7xsim.simulate("resnet18")
    (network,) = result.networks
    assert (network.fps, network.dropped) == (100, 0)
    assert network.mean_ms == network.p99_ms == pytest.approx(alone.latency_ms.invoke, rel=1e-3)
    assert network.latency_range_ms == pytest.approx(alone.latency_range_ms, rel=1e-3)
    assert result.core_load[0] == pytest.approx(alone.latency_ms.c7x / 10, rel=1e-3)
    assert result.ddr_gb_s == pytest.approx(alone.ddr_bytes.total / 1e7, rel=1e-3)


@pytest.mark.parametrize("exact", [False, True])
def test_a_higher_priority_waits_for_a_layer_and_not_a_frame(exact):
    def pair(priority):
        networks = ({"model": "yolox_s_lite", "fps": 40}, {"fps": 70, "priority": priority})
        return system(*networks, duration_s=0.06, exact=exact).networks

    slow, equal = pair(0)
    preempted, urgent = pair(1)
    assert urgent.p99_ms < urgent.alone_ms + 2 < equal.p99_ms
    assert slow.preemptions == 0 < preempted.preemptions


@pytest.mark.parametrize("exact", [False, True])
def test_preemption_saves_and_restores_what_is_live_in_l3(exact):
    def pair(priority):
        # Both runs end with every call done, so they differ only in the pre-emptions.
        networks = ({"model": "yolox_s_lite", "fps": 10}, {"fps": 100, "priority": priority, "queue": 9})
        return system(*networks, duration_s=0.0999, exact=exact)

    calm = pair(0)
    interrupted = pair(1)
    preemptions = interrupted.networks[0].preemptions
    extra_bytes = (interrupted.ddr_gb_s - calm.ddr_gb_s) * 1e9 * calm.duration_s
    l3_bytes = c7xsim.simulate("yolox_s_lite").memory["l3"].used
    assert preemptions > 0
    assert 2 * 100_000 < extra_bytes / preemptions <= 2 * l3_bytes
    extra_load = load(interrupted, "ddr") - load(calm, "ddr")
    assert extra_load >= interrupted.ddr_load - calm.ddr_load > 0  # the first is of the worst phase
    peak_bytes_a_second = 17.1e9
    assert (interrupted.core_load[0] - calm.core_load[0]) * calm.duration_s > extra_bytes / peak_bytes_a_second


def test_a_longer_queue_trades_latency_for_nothing_when_overloaded():
    short, long = (system({"fps": 1000, "queue": queue}).networks[0] for queue in (1, 8))
    assert short.fps == long.fps == pytest.approx(1e3 / short.alone_ms, rel=0.01)
    assert short.dropped == pytest.approx(500 - short.fps / 2, abs=2)
    assert long.mean_ms > short.mean_ms + 5


def test_more_background_is_always_slower_until_nothing_is_left():
    results = [system({"fps": 2}, device="am67a", background_ddr_gb_s=gb_s) for gb_s in (0, 1, 3, 5)]
    latencies = [result.networks[0].mean_ms for result in results]
    assert latencies == sorted(set(latencies))

    starved = system({"fps": 2}, device="am67a", background_ddr_gb_s=12.5)
    assert starved.networks[0].fps == 0
    assert not starved.holds
    assert starved.limit.startswith("DDR is overloaded")


def test_cores_slow_each_other_through_ddr():
    slow_ddr = {"device": "am67a", "set": {"ddr.mts": 1600}}
    alone = system({"fps": 20}, **slow_ddr).networks[0]
    shared = system({"fps": 20}, {"fps": 20, "core": 1}, **slow_ddr).networks[0]
    assert 1.2 * alone.mean_ms < shared.mean_ms < 2 * alone.mean_ms


def test_networks_wait_for_the_arms_cores():
    on_arm = {"fps": 1, "deny": "Conv"}
    two_cores = system(on_arm, on_arm, duration_s=1)
    four_cores = system(on_arm, on_arm, duration_s=1, set={"arm.count": 4})
    assert four_cores.networks[0].mean_ms == pytest.approx(four_cores.networks[0].alone_ms, rel=0.05)
    assert two_cores.networks[0].mean_ms == pytest.approx(2 * four_cores.networks[0].mean_ms, rel=0.05)
    assert load(two_cores, "arm") == pytest.approx(2 * load(four_cores, "arm"), rel=0.01)


def test_the_arm_and_ddr_are_loaded_by_what_the_arms_layers_take_and_move():
    alone = c7xsim.simulate("resnet18", deny="Add")
    result = system({"fps": 10, "deny": "Add"}, set={"arm.count": 1}, duration_s=1)
    on_arm_ms = alone.latency_ms.invoke - alone.latency_ms.c7x
    assert load(result, "arm") == pytest.approx(10 * on_arm_ms / 1e3, rel=0.01)
    moved_gb_s = 10 * (alone.ddr_bytes.read + alone.ddr_bytes.write) / 1e9
    assert result.ddr_gb_s == pytest.approx(moved_gb_s, rel=0.01)
    sustained_gb_s = alone.detail.request.target.device.sustained_ddr_gb_s
    assert result.ddr_load == pytest.approx(moved_gb_s / sustained_gb_s, rel=0.01)
    assert load(result, "ddr") == pytest.approx(result.ddr_load, rel=0.1)


def test_a_network_on_two_cores_takes_both():
    result = system({"fps": 50, "cores": 2, "core": 1}, device="am69a")
    assert result.core_load[0] == result.core_load[3] == 0 < result.core_load[1] == result.core_load[2]


def test_networks_that_fit_alone_may_not_fit_together():
    big = {"model": "resnet50", "fps": 1}
    assert system(big, {**big, "core": 1}, device="am67a").fits
    assert not system(big, big, device="am67a").fits


@pytest.mark.parametrize("seed", range(6))
def test_the_default_follows_exact(seed):
    chance = random.Random(seed)
    models = [{"model": "resnet18"}, {"model": "mobilenet_v1"}, {"model": "deeplabv3_mobilenet_v2", "size": 256}]
    networks = []
    for index in range(3):
        schedule = {"fps": chance.choice([10, 20, 30]), "core": index % 2, "priority": chance.choice([0, 1])}
        networks.append({**chance.choice(models), **schedule, "camera": chance.choice([None, None, "c"])})
    top = {"device": "am67a", "duration_s": 0.1, "background_ddr_gb_s": chance.choice([0, 2]), "cameras": [camera()]}
    quick = system(*networks, **top)
    exact = system(*networks, **top, exact=True)
    for ours, reference in zip(quick.networks, exact.networks, strict=True):
        assert ours.mean_ms == pytest.approx(reference.mean_ms, rel=0.05)


def test_the_default_follows_exact_when_two_cores_run_in_step():
    twins = ({"fps": 30}, {"fps": 30, "core": 1})
    top = {"device": "am67a", "duration_s": 0.05, "set": {"ddr.mts": 2400}}
    quick, exact = (system(*twins, **top, exact=exact).networks[0] for exact in (False, True))
    assert quick.mean_ms == pytest.approx(exact.mean_ms, rel=0.02)


def test_overrides_are_recorded():
    result = c7xsim.system(
        {"set": {"ddr.mts": 3200}, "networks": [{"model": "resnet18", "fps": fps_alone() / 9}]},
        overrides={"l3.size_kib": 2048},
    )
    assert result.to_dict()["overrides"] == {"ddr.mts": 3200, "l3.size_kib": 2048}
    assert "l3.size_kib=2048" in str(result)
    assert result.rows()[0]["overrides"] == "ddr.mts=3200, l3.size_kib=2048"


def test_a_run_too_short_for_a_call_says_so():
    assert "No call of n0 ended in 0.001 s" in str(system({"fps": 30}, duration_s=0.001))
