"""Several networks on one chip."""

import pytest
import yaml

import c7xsim


@pytest.fixture
def system(tmp_path):
    def run(*networks, exact=False, **top):
        streams = [{"name": f"n{index}", "model": "resnet18", **given} for index, given in enumerate(networks)]
        (tmp_path / "workload.yaml").write_text(yaml.safe_dump({"duration_s": 0.5, **top, "networks": streams}))
        return c7xsim.system(tmp_path / "workload.yaml", exact=exact)

    return run


def test_one_network_alone_is_its_run(system):
    result, alone = system({"fps": 100}), c7xsim.simulate("resnet18")
    (network,) = result.networks
    assert (network.fps, network.dropped) == (100, 0)
    assert network.mean_ms == network.p99_ms == pytest.approx(alone.latency_ms.invoke, rel=1e-3)
    assert result.core_load[0] == pytest.approx(alone.latency_ms.c7x / 10, rel=1e-3)
    assert result.ddr_gb_s == pytest.approx(alone.ddr_bytes.total / 1e7, rel=1e-3)


def test_a_higher_priority_waits_for_a_layer_and_not_a_frame(system):
    def urgent(priority):
        return system({"model": "yolox_s_lite", "fps": 60}, {"fps": 70, "priority": priority}).networks

    (slow, equal), (preempted, first) = urgent(0), urgent(1)
    assert first.p99_ms < first.alone_ms + 2 < equal.p99_ms
    assert slow.preemptions == 0 < preempted.preemptions and preempted.mean_ms > slow.mean_ms


def test_a_longer_queue_trades_latency_for_nothing_when_overloaded(system):
    short, long = (system({"fps": 1000, "queue": queue}).networks[0] for queue in (1, 8))
    assert short.fps == long.fps == pytest.approx(1e3 / short.alone_ms, rel=0.01)
    assert short.dropped == pytest.approx(500 - short.fps / 2, abs=2) and long.mean_ms > short.mean_ms + 5


def test_ddr_is_shared_between_cores_and_the_shortcut_follows_exact(system):
    pair = ({"fps": 100, "core": 0}, {"model": "mobilenet_v1", "fps": 130, "core": 1})
    quick, exact = (
        system(*pair, device="am67a", duration_s=0.15, background_ddr_gb_s=1, exact=on).networks for on in (False, True)
    )
    for ours, reference in zip(quick, exact, strict=True):
        assert reference.mean_ms > 1.05 * reference.alone_ms
        assert ours.mean_ms == pytest.approx(reference.mean_ms, rel=0.08)


def test_networks_that_fit_alone_may_not_fit_together(system):
    big = {"model": "resnet50", "fps": 1}
    assert system(big, {**big, "core": 1}, device="am67a").fits
    assert not system(big, big, device="am67a").fits


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"fps": 0}, "fps"),
        ({"fps": 1, "core": 1}, "no core 1"),
        ({"fps": 1, "prio": 1}, "unknown key"),
        ({}, "needs a `model` and an `fps`"),
        ({"fps": 1, "bits": 32}, "does not run"),
    ],
)
def test_bad_workload(system, network, cause):
    with pytest.raises(c7xsim.InputError, match=f"network 1.*{cause}"):
        system(network)
