"""Whether a workload holds for ever, and what limits it."""

import json

import pytest

import c7xsim
from c7xsim.cli import commands
from c7xsim.products.trials import _common_period_s
from workloads import camera, fps_alone, load, system, workload


@pytest.mark.parametrize("duration_s", [0.001, 0.5])
@pytest.mark.parametrize(("share", "holds"), [(0.99, True), (1.005, False), (1.2, False)])
def test_no_queue_or_short_run_hides_an_overload(duration_s, share, holds):
    result = system({"fps": share * fps_alone(), "queue": 10_000}, duration_s=duration_s)
    assert result.networks[0].dropped == 0
    assert result.holds == result.networks[0].keeps_up == holds


def test_a_slight_overload_of_a_shared_core_falls_on_the_lowest_priority():
    fps = 0.5005 * 1e3 / c7xsim.simulate("resnet18").latency_ms.c7x
    result = system({"fps": fps, "queue": 99}, {"fps": fps, "queue": 99, "priority": 1}, duration_s=0.01)
    assert [network.keeps_up for network in result.networks] == [False, True]
    assert result.limit.startswith("Core 0 is overloaded")


def test_a_slight_overload_that_no_trial_shows_still_has_losers():
    fps = 0.1001 * 1e3 / c7xsim.simulate("resnet18").latency_ms.c7x
    result = system(*({"fps": share * fps, "queue": 99} for share in (2, 3.5, 4.5)), duration_s=0.01)
    assert not all(network.keeps_up for network in result.networks)


def test_a_network_that_never_catches_up_does_not_hold_though_nothing_is_overloaded():
    """It cannot use the core while it is on the Arm, nor the Arm while it waits for the core."""
    partly_on_arm = {"fps": 0.95 * fps_alone(deny="MaxPool"), "deny": "MaxPool", "queue": 10_000}
    spare = 1 - load(system(partly_on_arm), "core 0")
    result = system(partly_on_arm, {"fps": 0.5 * spare * fps_alone(), "priority": 1}, duration_s=0.01)
    assert result.limit == "Network n0 falls behind while it waits for core 0."
    assert not result.holds


def test_frames_lost_behind_a_long_call_do_not_hold_though_the_core_has_room():
    long = {"model": "yolox_s_lite", "size": 1024, "fps": 5}
    result = system(long, {"fps": 200}, duration_s=0.001)
    assert load(result, "core 0") < 0.9
    assert not result.holds
    assert "n1 drops frames while it waits for core 0" in result.limit
    assert system(long, {"fps": 200, "priority": 1}).holds
    assert system(long, {"fps": 200, "queue": 30}).holds


def test_the_stage_that_loses_the_frames_is_blamed_and_not_those_after_it():
    long = {"model": "yolox_s_lite", "size": 1024, "fps": 5}
    result = system(long, {"fps": 200}, {"after": "n1", "size": 32, "core": 1}, device="am69a", duration_s=0.001)
    assert "n1 drops frames while it waits for core 0" in result.limit


@pytest.mark.parametrize(("rates", "period_s"), [((30, 45), 1 / 15), ((0.5, 2), 2), ((7, 7), 1 / 7)])
def test_streams_meet_again_after_their_common_period(rates, period_s):
    assert _common_period_s(rates) == pytest.approx(period_s)


def test_a_frame_lost_only_when_the_streams_are_out_of_step_counts():
    """Only a long call that starts just before a short one's frame keeps it waiting until its next."""
    long_ms, short_ms = (c7xsim.simulate(model).latency_ms.c7x for model in ("yolox_s_lite", "resnet18"))
    fps = 1e3 / (long_ms + short_ms / 2)
    for long_fps in (fps / 2, fps / 2.02):
        long = {"model": "yolox_s_lite", "fps": long_fps}
        result = system({"fps": fps, "queue": 0}, long, duration_s=0.01)
        assert not result.holds
        assert (result.phases > 1) == (long_fps == fps / 2), "Rates that drift apart need no second phase."
        assert system({"fps": fps, "queue": 1}, long, duration_s=0.01).holds


def test_the_phase_that_fails_is_counted_and_explained_however_long_the_run():
    long_ms, short_ms = (c7xsim.simulate(model).latency_ms.c7x for model in ("yolox_s_lite", "resnet18"))
    fps = 1e3 / (long_ms + short_ms / 2)
    networks = ({"fps": fps, "queue": 0}, {"model": "yolox_s_lite", "fps": fps / 2})
    brief, long = (system(*networks, duration_s=duration_s) for duration_s in (0.01, 0.5))
    assert long.networks[0].dropped > brief.networks[0].dropped == 0
    assert long.phases == brief.phases > 1
    assert long.limit.startswith("Network n0 drops frames while it waits for core 0.")


def test_latency_is_that_of_the_worst_phase():
    """In step, the first network always goes first, and never waits."""
    result = system({"fps": 40}, {"model": "yolox_s_lite", "fps": 40})
    first = result.networks[0]
    in_step_ms = max(end - arrival for arrival, _, end in result.calls_ms[0])
    assert in_step_ms == pytest.approx(first.alone_ms, rel=0.01)
    assert first.worst_ms >= first.p99_ms >= first.mean_ms > first.alone_ms + 2
    assert result == system({"fps": 40}, {"model": "yolox_s_lite", "fps": 40})


def test_a_nearly_full_heap_is_named_as_the_limit_and_leaves_no_margin():
    used_mib = (
        max(heap.used for heap in system({"fps": 10}, {"fps": 10}).heaps if heap.heap == "ddr_persistent") / 2**20
    )
    result = system({"fps": 10}, {"fps": 10}, set={"heaps.persistent_mib": used_mib / 0.95})
    assert result.limit.startswith("The persistent heap of core 0 is the tightest resource, 95% full.")
    assert result.holds_at_worst and result.margin == pytest.approx(0.05, abs=1e-3)
    assert "WITHOUT MARGIN" in str(result) and "A heap is over 90% full" in result.why_barely


def test_it_says_when_a_workload_holds_only_at_the_central_estimate():
    tight = system({"fps": 0.98 * fps_alone()})
    assert tight.holds and not tight.holds_at_worst
    assert "but not at worst" in str(tight)
    assert system({"fps": 0.5 * fps_alone()}).holds_at_worst


@pytest.mark.parametrize(
    ("block", "words", "given"),
    [
        ("isp", "The ISP", {"size": "2160x3840", "fps": 40}),
        ("scaler", "The scaler", {"size": "2160x3840", "fps": 60, "format": "nv12"}),
        ("codec", "The codec", {"format": "h265", "fps": 60, "record": "h264"}),
        ("arm", "The Arm", {"format": "mjpeg", "fps": 100}),
    ],
)
def test_each_block_can_be_the_limit(block, words, given):
    no_extra = {"media.jpeg_extra_bytes": 0}
    result = system({"camera": "c"}, device="am62a", cameras=[camera(**given)], duration_s=0.01, set=no_extra)
    assert load(result, block) > 1
    assert result.limit.startswith(f"{words} is overloaded")
    assert not result.holds and not result.networks[0].keeps_up and not result.cameras[0].keeps_up


def test_the_limit_names_every_overload_but_no_core_that_only_waits_for_ddr():
    cameras = [camera(size="2160x3840", fps=60)]
    ten_gb_s = {"ddr.mts": 3200, "timing.ddr_efficiency": 0.78}  # whatever the fit gives
    result = system(
        {"fps": 50}, device="am62a", set=ten_gb_s, cameras=cameras, background_ddr_gb_s=8.5, duration_s=0.01
    )
    assert result.limit.startswith("The ISP is overloaded, at 158%; so is DDR (")
    assert "core" not in result.limit


def test_strict_demands_that_it_holds_and_fits(tmp_path):
    def status(*networks, flags=("--strict",)):
        path = tmp_path / "w.yaml"
        path.write_text(json.dumps(workload(*networks, device="am67a", duration_s=0.01)))
        return commands(["system", str(path), *flags], standalone_mode=False)

    big = {"model": "resnet50", "fps": 1}
    assert status({"fps": 10}) == 0
    assert status({"fps": 9000}) == 1
    assert status(big, big) == 1
    assert status({"fps": 9000}, flags=()) == 0


def test_the_page_marks_the_losing_stream_and_its_dropped_frames():
    result = system({"name": "<b>lost", "fps": 2 * fps_alone()}, {"fps": 10, "priority": 1}, duration_s=0.1)
    marks = result.figures()["calls"].data[-1]
    assert marks.name == "Dropped"
    assert set(marks.y) == {"&lt;b&gt;lost"}
    assert len(marks.x) == result.networks[0].dropped > 0
    text = str(result)
    assert "NOT HELD" in text and "frames are dropped by <b>lost\n" in text and "224x224" in text
