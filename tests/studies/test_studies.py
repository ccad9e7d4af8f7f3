"""sweep, whatif, the compiler's modes, and advise."""

import pytest

import c7xsim
from helpers import EXAMPLES, ids


def test_sweep_marks_where_layers_first_spill():
    sweep = c7xsim.sweep("mobilenet_v2", ["1024x1024", (224, 224), "768x768"])
    largest, smallest, middle = sweep.first_spills
    assert not smallest and middle and largest and set(largest).isdisjoint(middle)
    assert sweep.points[2].result.cycles == c7xsim.simulate("mobilenet_v2", size=768).cycles


def test_largest_size_holds_the_rate_and_no_larger_one_does():
    sweep = c7xsim.sweep("resnet18", largest=True, fps=150)
    side = sweep.largest[0]
    rates = [c7xsim.simulate("resnet18", size=side + 32 * step).fps for step in range(5)]
    assert rates[0] >= 150 > max(rates[1:]) and sweep.limit.startswith(f"{side + 32}x{side + 32} gives")


def test_largest_looks_past_a_slow_size():
    # At 11.2 DeepLab's resize falls to the Arm unless a side is a power of 2, so time is far from monotonic.
    sweep = c7xsim.sweep("deeplabv3_mobilenet_v2", largest=True, fps=60, size=416)
    assert c7xsim.simulate("deeplabv3_mobilenet_v2", size=480).verdict == "runs_partly_on_arm"
    assert sweep.largest == (512, 512)


def test_the_headline_is_the_largest_size_that_is_not_at_risk():
    options = {"overrides": {"heaps.shared_mib": 40}}
    sweep = c7xsim.sweep("resnet18", largest=True, **options)
    side = sweep.largest_safe[0]
    assert c7xsim.check("resnet18", size=side, **options).verdict.startswith("runs")
    assert c7xsim.check("resnet18", size=side + 32, **options).verdict == "at_risk"
    assert sweep.largest > sweep.largest_safe
    assert sweep.safe_limit.startswith(f"{side + 32}x{side + 32} is at risk")
    assert str(sweep).index(f"{side}x{side}") < str(sweep).index("{}x{}".format(*sweep.largest))


def test_a_point_at_risk_is_never_the_least():
    needed_mib = c7xsim.simulate("resnet18").memory["ddr_shared"].used / 2**20
    study = c7xsim.whatif("resnet18", {"heaps.shared_mib": [1.05 * needed_mib, 2 * needed_mib]}, fps=30)
    assert [point.verdict for point in study.points] == ["at_risk", "runs"]
    assert study.minimal == (1,)


def test_largest_may_be_none():
    assert c7xsim.sweep("resnet50", largest=True, fps=5000).largest is None


def test_grid_order_and_points_equal_single_runs():
    study = c7xsim.whatif("resnet18", {"device": "am62a,tda4vm", "ddr.mts": [2133, 4266]}, jobs=2)
    assert [tuple(point.settings.values()) for point in study.points] == [
        (d, m) for d in ("am62a", "tda4vm") for m in (2133, 4266)
    ]
    assert study.points[0].result == c7xsim.simulate("resnet18", device="am62a", overrides={"ddr.mts": 2133})
    assert study.change(study.points[3]) == 0 < study.change(study.points[2])


def test_a_shorter_delay_is_not_less_hardware():
    study = c7xsim.whatif("resnet18", {"timing.message_us": [10, 100], "ddr.mts": [3200, 6400]}, fps=30)
    assert study.minimal == (0, 2)


def test_minimal_points():
    study = c7xsim.whatif("resnet18", {"core.clock_mhz": [500, 1000, 4000], "ddr.mts": [1600, 3200, 6400]}, fps=300)
    holding = {tuple(point.settings.values()) for point in study.points if point.fps >= 300}
    least = {a for a in holding if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in holding)}
    assert {tuple(study.points[index].settings.values()) for index in study.minimal} == least != holding


def test_one_bad_point_does_not_lose_the_others():
    good, bad = c7xsim.whatif("resnet18", {"cores": [1, 2]}).to_dict()["points"]
    assert good["verdict"] == "runs" and bad["latency_ms"] is None and "1 C7x core" in bad["error"]


def test_ctrl_c_keeps_what_is_done():
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    study = c7xsim.whatif("resnet18", {"batch": [1, 2, 3, 4]}, progress=interrupt)
    assert study.interrupted and len(study.points) == 2


def test_two_points_show_the_layers_that_moved():
    moved = c7xsim.whatif("resnet18", {"ddr.mts": [1600, 4266]}).moved_layers
    heaviest = max(c7xsim.simulate("resnet18").layers, key=lambda layer: layer.weight_bytes)
    assert heaviest.name in [layer.name for layer in moved[:3]] and moved[0].first_ms > moved[0].second_ms


def test_sensitivity_follows_the_network():
    resnet, yolox = (
        {x.key: x for x in c7xsim.whatif(m, sensitivity=True).sensitivity} for m in ("resnet18", "yolox_s_lite")
    )
    assert resnet["ddr.mts"].halved > 2 * yolox["ddr.mts"].halved > 0
    assert next(iter(yolox)) == "mma.panel" and resnet["l3.size_kib"].doubled == 0


def test_too_many_points_are_refused():
    with pytest.raises(c7xsim.InputError, match="over the limit"):
        c7xsim.whatif("resnet18", {"ddr.mts": range(1000, 2000), "batch": range(1, 100)})


def test_a_dask_cluster_gives_the_same_study():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = c7xsim.whatif("resnet18", {"bits": [8, 16]}, scheduler=cluster.scheduler_address)
    assert remote.to_dict() == c7xsim.whatif("resnet18", {"bits": [8, 16]}).to_dict()


def test_high_res_pays_for_overlap_and_is_used_only_where_it_gains():
    plain, tiled = (c7xsim.simulate("mobilenet_v2", size=(1024, 2048), sdk="11.0", high_res=on) for on in (False, True))
    assert tiled.ddr_bytes.total < 0.6 * plain.ddr_bytes.total and tiled.cycles < plain.cycles
    assert sum(x.compute_cycles for x in tiled.layers) > sum(x.compute_cycles for x in plain.layers)
    assert any("super-tiling" in found.message for found in tiled.findings if found.id == "unmeasured")
    assert c7xsim.simulate("resnet18", high_res=True).layers == c7xsim.simulate("resnet18").layers


def test_a_batch_shares_weights_and_widens_the_range():
    one, four = (c7xsim.simulate("resnet18", batch=batch) for batch in (1, 4))
    assert four.macs == 4 * one.macs and four.outputs[0].shape == (4, 1000)
    assert four.ddr_bytes.read < 1.1 * one.ddr_bytes.read and one.fps < four.fps < 4 * one.fps
    widths = [result.latency_range_ms[1] / result.latency_range_ms[0] for result in (one, four)]
    assert widths[0] < widths[1] and "unmeasured" in ids(four) - ids(one)


def test_cores_share_ddr():
    def speed_up(**options):
        one, four = (c7xsim.simulate("resnet18", device="am69a", **options, batch=n, cores=n) for n in (1, 4))
        assert four.ddr_bytes.read == 4 * one.ddr_bytes.read
        return four.fps / one.fps

    assert speed_up(overrides={"ddr.bus_bits": 16}) < 2 < 3.5 < speed_up() <= 4


def test_splitting_a_frame_costs_copies():
    one, four = (c7xsim.simulate("yolox_s_lite", device="am69a", size=320, cores=n) for n in (1, 4))
    assert one.cycles / 4 < four.cycles < one.cycles and four.ddr_bytes.write > one.ddr_bytes.write


def test_advice_is_reproducible_and_ranked():
    advice = c7xsim.advise("mobilenet_v2", device="am67a", bits=16).advice
    assert [item.gain for item in advice] == sorted((item.gain for item in advice), reverse=True)
    (eight,) = (item for item in advice if item.options == ("--bits", "8"))
    assert eight.invoke_ms == c7xsim.simulate("mobilenet_v2", device="am67a").latency_ms.invoke


def test_advice_that_mends_comes_first():
    advice = c7xsim.advise(EXAMPLES / "yolov5_pooling/yolov5s_9class.onnx", sdk="9.2").advice
    assert (advice[0].verdict, advice[0].effect, advice[0].options) == ("runs", "keeps the result", None)
    assert "3x3 pools" in advice[0].change and "even convolution" in advice[0].change
    assert [item.mends for item in advice] == sorted((item.mends for item in advice), reverse=True)
    assert any("SiLU" in item.change and item.effect == "needs retraining" for item in advice)


def test_advice_replaces_a_refused_deconvolution():
    advice = c7xsim.advise(EXAMPLES / "raw_input/range_image_10ch.onnx", device="am67a", bits=16).advice
    assert any("deconvolution" in item.change and item.verdict == "runs" for item in advice)
