"""Networks that start on others' results, share a call among cameras, and have deadlines."""

import pytest

import c7xsim
from workloads import camera, fps_alone, load, system

FIND = {"name": "find", "camera": "c"}
SMALL = {"size": "448x448", "fps": 10, "format": "nv12"}


def cascade(find=FIND, cameras=("c",), device="tda4vm", **given):
    tell = {"name": "tell", "model": "mobilenet_v1", "after": "find", **given}
    return system(find, tell, cameras=[camera(name, **SMALL) for name in cameras], device=device)


def test_a_later_stage_is_timed_from_the_camera_through_all_its_crops():
    result = cascade(per_frame=4)
    find, tell = result.networks
    crop_ms = 224 * 224 / 480e3 + 224 * 224 / 200e3  # the scaler, and then the Arm
    assert tell.mean_ms == pytest.approx(find.mean_ms + 4 * (crop_ms + tell.alone_ms), rel=0.02)
    assert (tell.fps, tell.camera, tell.after) == (40, "c", "find")
    assert result.block_load["scaler"] == pytest.approx((448 * 448 * 10 + 224 * 224 * 40) / 960e6, abs=1e-4)
    assert "c > find > tell" in str(result)


def test_a_third_stage_runs_on_every_crop_and_may_be_listed_first():
    third = {"name": "read", "after": "tell", "per_frame": 2}
    result = system(third, {"name": "tell", "after": "find", "per_frame": 3}, {"name": "find", "fps": 10})
    assert [network.fps for network in result.networks] == [60, 30, 10]
    assert load(result, "core 0") == pytest.approx(100 * c7xsim.simulate("resnet18").latency_ms.c7x / 1e3, rel=0.02)


def test_a_stage_gathers_its_crops_into_batches():
    find, tell = cascade(per_frame=5, batch=4).networks
    assert 2 * tell.alone_ms < tell.mean_ms - find.mean_ms < 2 * tell.alone_ms + 2


def test_the_crowd_is_drawn_for_the_run_but_judged_at_its_most():
    drawn = cascade(per_frame=[0, 8])
    fixed = cascade(per_frame=8)
    assert drawn.resources == fixed.resources
    assert drawn.networks[1].worst_ms == pytest.approx(fixed.networks[1].mean_ms, rel=0.01)
    assert drawn.networks[1].fps == 40
    assert drawn.core_load[0] < 0.9 * fixed.core_load[0]
    assert drawn == cascade(per_frame=[0, 8])


@pytest.mark.parametrize("given", [{}, {"deadline_ms": 30}])
def test_the_largest_crowd_holds_and_one_more_does_not(given):
    crowd = cascade(per_frame=[0, 3], **given).networks[1].largest_crowd
    assert cascade(per_frame=crowd, **given).holds
    too_many = cascade(per_frame=[0, crowd + 1], **given)
    assert not too_many.holds
    assert too_many.networks[1].largest_crowd == crowd


def test_a_crowd_at_the_end_of_the_search_is_marked_as_a_floor():
    rare = {"name": "find", "fps": 0.1}
    result = system(rare, {"name": "tell", "after": "find", "per_frame": 2, "size": "32x32", "batch": 8})
    assert result.networks[1].largest_crowd == 1000 and "1000+" in str(result)


def test_a_missed_deadline_is_named_though_the_rate_is_kept():
    worst_ms = cascade(per_frame=4).networks[1].worst_ms
    late = cascade(per_frame=4, deadline_ms=0.99 * worst_ms)
    assert not late.holds and late.networks[1].keeps_up and not late.networks[1].meets_deadline
    assert f"tell gives its result up to {worst_ms:.1f} ms after the frame arrives, past its deadline" in late.limit
    in_time = cascade(per_frame=4, deadline_ms=1.01 * worst_ms)
    assert in_time.holds and not in_time.holds_at_worst
    assert in_time.margin == pytest.approx(0.01, abs=1e-3)


def test_the_margin_of_an_overload_is_that_of_its_load_and_not_of_the_backlog():
    result = system({"fps": 1.2 * fps_alone(), "queue": 9, "deadline_ms": 5})
    assert result.worst_ms > 10
    assert result.margin == pytest.approx(1 - load(result, "core 0"))
    assert result.peak_load > load(result, "core 0") > 1


def test_a_busy_stage_says_how_its_crops_come_about():
    result = cascade({**FIND, "camera": ["c", "d"]}, cameras="cd", per_frame=[0, 12])
    assert "ms for 24 crops (12 from each of 2 images) every 100 ms" in result.limit


def test_a_deadline_longer_than_the_usual_trial_is_still_seen_to_be_met():
    assert system({"fps": 100, "arm_ms": 400, "deadline_ms": 500}, set={"arm.count": 64}, duration_s=0.01).holds


def test_the_applications_work_loads_the_arm_and_overlaps_the_next_call():
    plain = system({"fps": 100})
    busy = system({"fps": 100, "arm_ms": 15})
    assert load(busy, "arm") - load(plain, "arm") == pytest.approx(0.75, abs=1e-3)
    assert busy.holds
    assert busy.networks[0].mean_ms == pytest.approx(plain.networks[0].mean_ms + 15, abs=0.5)
    assert system({"fps": 100, "arm_ms": 25}).limit.startswith("The Arm is overloaded")


def test_a_stage_loses_what_the_stage_before_it_loses():
    result = system({"name": "find", "fps": 2000}, {"after": "find", "core": 1, "size": 32}, device="am69a")
    assert [network.keeps_up for network in result.networks] == [False, False]


def test_one_call_takes_a_frame_from_each_camera_and_each_frame_has_its_crowd():
    result = cascade(FIND | {"camera": ["c", "d"]}, cameras="cd", per_frame=3)
    find, tell = result.networks
    assert find.alone_ms == c7xsim.simulate("resnet18", batch=2).latency_ms.invoke
    assert [round(arrival) for arrival, _, _ in result.calls_ms[0]] == [0, 100, 200, 300, 400]
    assert (find.fps, tell.fps, tell.dropped) == (10, 60, 0)


def test_a_stage_that_drops_an_entry_loses_a_frame_of_each_camera():
    result = cascade(FIND | {"camera": ["c", "d"]}, cameras="cd", per_frame=40, queue=0)
    assert result.networks[1].dropped == 2 * len(result.drops_ms[1]) > 0


def test_cameras_of_different_rates_share_calls_at_the_slower():
    result = system({"camera": ["a", "b"]}, cameras=[camera("a"), camera("b", fps=20)])
    assert result.holds and result.networks[0].fps == 20 and len(result.calls_ms[0]) == 10


def test_the_ddr_needed_counts_six_buffers_of_every_picture():
    result = system({"camera": "c"}, cameras=[camera(size="448x448", format="raw12")])
    captured, coloured, scaled, tensor = 2 * 448**2, 1.5 * 448**2, 1.5 * 224**2, 3 * 224**2
    parts = result.ddr_capacity_bytes
    assert parts["frame_buffers"] == pytest.approx(6 * (captured + coloured + scaled + tensor), rel=0.005)
    assert result.ddr_needed_bytes == parts["frame_buffers"] + sum(heap.used for heap in result.heaps)
    assert parts["networks"] + parts["unused_heaps"] == (256 + 368 + 512) * 2**20


@pytest.mark.parametrize(
    ("networks", "cause"),
    [
        ([{"after": "n0"}], "network 1, after: the stages form a loop, n0 after n0"),
        ([{"after": "n1"}, {"after": "n2"}, {"after": "n1"}], "loop, n0 after n1 after n2 after n1"),
        ([FIND, {"after": "fnd"}], "network 2, after: no network is named 'fnd'. Did you mean find"),
        ([FIND, {"after": "find", "fps": 3}], "Leave out `camera` and `fps`"),
        ([FIND | {"per_frame": 3}], "Name that one in `after`"),
        ([FIND, {"after": "find", "per_frame": [5, 2]}], "per_frame: 2 is out of range"),
        ([FIND, {"after": "find", "per_frame": "0-20"}], r"per_frame: .* as in \[0, 20\]"),
        ([FIND, {"after": "find", "per_frame": 1001}], "between 0 and 1000"),
        ([{"camera": ["c", "c"]}], "c is listed twice"),
        ([{"camera": ["c", "d"], "batch": 3}], "does not divide among its 2 cameras"),
        ([FIND | {"deadline_ms": 0}], "deadline_ms: 0 is out of range"),
        ([FIND | {"alternatives": [{"fps": 3}]}], "alternative 1: unknown key 'fps'"),
    ],
)
def test_bad_stages(networks, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        system(*networks, cameras=[camera("c"), camera("d")])
