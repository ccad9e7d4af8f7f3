"""Placing networks on cores, and choosing a chip."""

import itertools
import json
import random
import re
from dataclasses import replace

import pytest

import c7xsim
from c7xsim.products import choose
from helpers import ROOT, command
from workloads import camera, fps_alone, load, system, workload

FULL_FPS = fps_alone("mobilenet_v1", "am67a")


def on_am67a(share, **given):
    return {"model": "mobilenet_v1", "fps": share * FULL_FPS, **given}


def chip(choice, name):
    (candidate,) = (candidate for candidate in choice.devices if candidate.device == name)
    return candidate


def test_auto_finds_a_split_that_taking_the_largest_first_would_miss():
    shares = (0.3, 0.3, 0.2, 0.2, 0.2)
    result = system(*(on_am67a(share, core="auto", queue=9) for share in shares), device="am67a", duration_s=0.01)
    cores = [network.core for network in result.networks]
    assert cores[0] == cores[1] != cores[2] == cores[3] == cores[4]


def test_auto_spreads_an_overload_evenly():
    result = system(*[on_am67a(0.7, core="auto")] * 4, device="am67a", duration_s=0.01)
    assert sorted(network.core for network in result.networks) == [0, 0, 1, 1]


def test_auto_respects_given_cores_and_heaps():
    big = {"model": "resnet50", "fps": FULL_FPS / 20}
    result = system(
        {**big, "core": 1},
        on_am67a(0.5, core=0),
        {**big, "core": "auto"},
        on_am67a(0.1, core="auto", priority=1),
        device="am67a",
    )
    assert [network.core for network in result.networks] == [1, 0, 0, 1]


def test_auto_keeps_a_fast_network_from_behind_a_long_call():
    long = {"model": "yolox_s_lite", "fps": FULL_FPS / 60, "core": "auto"}
    result = system(long, on_am67a(0.3, core="auto"), on_am67a(0.3, core="auto"), device="am67a", duration_s=0.01)
    assert result.holds
    assert result.networks[0].core != result.networks[1].core == result.networks[2].core


@pytest.mark.parametrize("seed", range(3))
def test_auto_holds_whenever_any_placement_does(seed):
    chance = random.Random(seed)
    networks = []
    for _ in range(4):
        model = chance.choice(["resnet18", "mobilenet_v1"])
        networks.append({"model": model, "fps": chance.choice([25, 50, 100]), "queue": chance.choice([0, 1])})

    def holds(cores):
        placed = [{**network, "core": core} for network, core in zip(networks, cores, strict=True)]
        return system(*placed, device="am67a", duration_s=0.001).holds

    assert holds(["auto"] * 4) or not any(holds((0, *cores)) for cores in itertools.product((0, 1), repeat=3))


def test_an_omitted_core_is_0_but_a_better_placement_is_named():
    result = system(on_am67a(0.6), on_am67a(0.6), device="am67a")
    assert [network.core for network in result.networks] == [0, 0]
    assert not result.holds
    assert result.better_placement == {"n0": 0, "n1": 1}
    assert "n1 on core 1" in " ".join(str(result).split())
    assert system(on_am67a(1.5), on_am67a(0.1), device="am67a").better_placement is None


def test_choose_names_the_smallest_chip_with_its_placement():
    choice = c7xsim.choose(workload(on_am67a(0.6), on_am67a(0.6), device="am69a", duration_s=0.05))
    assert choice.least == "am67a"
    assert {network.core for network in chip(choice, "am67a").system.networks} == {0, 1}
    assert not chip(choice, "am62a").system.holds
    assert "beagley-ai" not in [candidate.device for candidate in choice.devices]
    assert choice.to_dict()["devices"][0]["holds_at_worst"] is False


def test_if_none_holds_each_chip_gives_the_rate_that_it_would_reach():
    cameras = [camera(fps=1000)]
    choice = c7xsim.choose(workload({"camera": "c", "fps": 100}, cameras=cameras, duration_s=0.01))
    assert choice.least is None
    am62a = chip(choice, "am62a")
    assert am62a.rate_scale == pytest.approx(1 / load(am62a.system, "isp"), rel=0.03)
    assert am62a.reachable_fps == {"n0": pytest.approx(100 * am62a.rate_scale)}
    assert "would reach" in str(choice)


def test_a_chip_that_cannot_run_a_network_says_why():
    choice = c7xsim.choose(workload({"fps": 10, "cores": 2}, duration_s=0.01), sdk="9.1")
    assert not chip(choice, "am62a").can_run
    assert chip(choice, "am62a").system.limit.startswith("network 1: `cores` 2: am62a has 1")
    assert "9.2" in chip(choice, "am67a").system.limit
    assert choice.least in ("j742s2", "am69a")
    with pytest.raises(c7xsim.InputError, match="does not run"):
        c7xsim.choose(workload({"fps": 10, "bits": 32}))


def test_the_command_gives_the_same_on_two_processes_and_writes_its_page(tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text(json.dumps(workload({"fps": 10}, duration_s=0.1)))
    done = command("choose", path, "--json", "--jobs", 2, "--strict", "--set", "ddr.mts=3200", "--out", tmp_path / "o")
    assert done.returncode == 0
    document = json.loads(done.stdout)
    assert document == c7xsim.choose(path, overrides={"ddr.mts": 3200}).to_dict()
    assert document["overrides"] == {"ddr.mts": 3200}
    assert "AM62A is the smallest chip" in (tmp_path / "o/report.html").read_text(encoding="utf-8")


def test_the_rate_reached_is_that_of_the_best_placement_at_that_rate():
    long = {"model": "yolox_s_lite", "fps": FULL_FPS / 15}
    networks = [long, on_am67a(1.2), on_am67a(1.2)]
    scale = c7xsim.choose(workload(*networks, duration_s=0.01), device="am67a").devices[0].rate_scale

    def holds_at(share):
        slowed = [{**network, "fps": share * network["fps"], "core": "auto"} for network in networks]
        return system(*slowed, device="am67a", duration_s=0.01).holds

    assert holds_at(scale)
    assert not holds_at(1.05 * scale)


def test_a_chip_that_is_ruled_out_runs_briefly_and_says_what_that_rests_on():
    choice = c7xsim.choose(workload(cameras=[camera(fps=300)], duration_s=5), overrides={"ddr.mts": 6400})
    assert chip(choice, "am68a").system.duration_s < chip(choice, "am69a").system.duration_s == 5
    text = " ".join(str(choice).split())
    assert text.count("That capacity is assumed.") == 3, "AM67A, AM68A and J742S2; AM62A's ISP is documented"
    assert {row["overrides"] for row in choice.rows()} == {"ddr.mts=6400"}


def test_a_chip_whose_heaps_overflow_reaches_no_rate_in_its_outcome():
    choice = c7xsim.choose(workload({"fps": 200}, {"fps": 200}, duration_s=0.01), overrides={"heaps.shared_mib": 16})
    assert choice.least is None
    assert re.search(r"am62a +[\d.]+ +does not fit", str(choice))


def test_a_network_at_risk_is_named_beside_the_chip_that_holds():
    choice = c7xsim.choose(workload({"fps": 10}, duration_s=0.1))
    least = choice.devices[0]
    at_risk = replace(least.system, networks=(replace(least.system.networks[0], verdict="at_risk"),))
    for answer in (at_risk, replace(choice, devices=(replace(least, system=at_risk),))):
        headline = str(answer).split("\n\n")[0]
        assert "At risk of failing on the board: n0." in " ".join(headline.split())


def test_a_chip_with_no_risk_is_preferred_but_a_risk_on_every_chip_rules_out_none():
    choice = c7xsim.choose(workload({"fps": 10}, duration_s=0.01), device="am62a,am67a,am68a")

    def least_with(*risk_ids):
        devices = []
        for candidate, ids in zip(choice.devices, risk_ids, strict=True):
            risks = tuple(c7xsim.Finding(name, "warning", "inferred", "", risk=True) for name in ids)
            network = replace(candidate.system.networks[0], verdict="at_risk" if risks else "runs", risks=risks)
            devices.append(replace(candidate, system=replace(candidate.system, networks=(network,))))
        return replace(choice, devices=tuple(devices)).least

    assert least_with("a", "a", "") == "am68a"
    assert least_with("a", "a", "a") == "am62a"
    assert least_with("ab", "a", "a") == "am67a"


def test_the_cheapest_of_the_given_devices_is_chosen(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: am67a\n")
    light = workload({"fps": 10}, duration_s=0.01)
    devices = ["am68a", tmp_path / "mine.yaml", "AM62A7"]
    choice = c7xsim.choose(light, device=devices, price={"Mine": 25, "j721s2": 30})
    assert [(one.device, one.price) for one in choice.devices] == [("am62a", None), ("mine", 25), ("am68a", 30)]
    assert choice.least == "mine"
    assert "It also holds on AM62A, for which no price was given." in " ".join(str(choice).split())
    assert re.search(r"mine +4.1 +25 +CHOSEN", str(choice))


@pytest.mark.parametrize(
    ("price", "cause"),
    [(["am62a"], "is not NAME=N"), (["am62a=$3"], "not a number"), (["beagley-ai=3"], "none of the devices"),
     (["am62a=1", "am62a7=2"], "two prices"), (["am62a=1", "am62a=2"], "two prices")],
)  # fmt: skip
def test_bad_price(price, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.choose(workload({"fps": 10}), price=price)


def test_each_chip_takes_the_best_alternative_that_runs_and_holds():
    fps = 0.9 * fps_alone(device="am62a", size=160)
    alternatives = [{"size": 448}, {"bits": 32}, {"size": 160}, {"model": "mobilenet_v1", "size": 64}]
    network = {"fps": fps, "size": 320, "alternatives": alternatives}
    choice = c7xsim.choose(workload(network, duration_s=0.01), device="am62a,tda4vm")
    assert [(one.system.networks[0].alternative, one.will_do) for one in choice.devices] == [(3, True), (0, True)]
    assert (choice.least, choice.least_as_written) == ("am62a", "tda4vm")
    assert "as written, it needs TDA4VM" in " ".join(str(choice).split())


def test_networks_share_the_room_for_better_alternatives():
    fps = 0.45 * fps_alone(device="am62a")
    network = {"fps": fps, "size": 288, "queue": 4, "alternatives": [{"size": 224}, {"size": 64}]}
    (candidate,) = c7xsim.choose(workload(network, network, duration_s=0.01), device="am62a").devices
    assert [network.alternative for network in candidate.system.networks] == [1, 1]


def test_it_says_where_fix_would_make_a_smaller_chip_do():
    model = ROOT / "examples/yolov5_pooling/yolov5s_9class.onnx"
    options = {"device": "am68a", "sdk": "9.2", "size": 256}
    fixed = c7xsim.fix(model, **options)
    fps = (fixed.before.fps * fixed.after.fps) ** 0.5
    network = {"model": model, "size": 256, "fps": fps}
    choice = c7xsim.choose(workload(network, duration_s=0.01), device="am68a", sdk="9.2")
    assert choice.least is None
    assert choice.with_fix.system.networks[0].alone_ms == pytest.approx(fixed.after.latency_ms.invoke, rel=0.01)
    assert "--device am68a --sdk 9.2 --size 256x256 --out fixed_1_n0" in choice.with_fix.commands["n0"]
    assert choice.with_fix.commands["n0"] in str(choice)


def test_fix_is_tried_only_on_chips_where_it_could_change_the_answer(monkeypatch):
    chips = ["am62a", "am68a"]
    tried = []
    monkeypatch.setattr(choose, "with_fix", lambda _, candidate: tried.append(candidate.device))
    partly_on_arm = {"camera": "c", "fps": 1, "deny": "MaxPool"}
    product = workload(partly_on_arm, cameras=[camera(fps=200)], duration_s=0.01)
    choice = c7xsim.choose(product, device=chips)
    assert choice.devices[0].system.limit.startswith("The ISP is overloaded") and choice.least == "am68a"
    assert tried == []

    times_ms = (c7xsim.simulate("resnet18", device=name, deny="MaxPool").latency_ms.invoke for name in chips)
    late = {"fps": 1, "deny": "MaxPool", "deadline_ms": sum(times_ms) / 2}
    assert c7xsim.choose(workload(late, duration_s=0.01), device=chips).least == "am68a"
    assert tried == ["am62a"]


def test_where_no_rate_would_meet_a_deadline_the_quickest_chip_comes_nearest():
    choice = c7xsim.choose(workload({"fps": 10, "deadline_ms": 0.1}, duration_s=0.01), device="am62a,am68a")
    text = " ".join(str(choice).split())
    assert "AM68A comes nearest" in text and "misses a deadline at any frame rate" in text


def test_a_chip_says_what_stops_it_where_its_overload_does_not_explain_its_reach():
    quick = {"fps": 0.9 * fps_alone(device="am62a")}
    slow = {"model": "yolox_s_lite", "fps": quick["fps"] / 16}
    product = workload(slow, quick, duration_s=0.01, set={"heaps.shared_mib": 8})
    (candidate,) = c7xsim.choose(product, device="am62a").devices
    assert "overloaded" in candidate.system.limit and candidate.rate_scale < 0.5
    assert "n1 drops frames while it waits for core 0" in candidate.limit_at_reach
    assert "heap" in candidate.system.limit and "heap" not in candidate.limit_at_reach


def test_an_alternative_is_found_between_one_that_overflows_a_heap_and_one_that_is_too_slow():
    alternatives = [{"model": "mobilenet_v1", "size": 224}, {"model": "mobilenet_v1", "size": 448}]
    network = {"fps": 0.8 * fps_alone("mobilenet_v1", "am62a"), "size": 32, "alternatives": alternatives}
    fitting = system({"model": "mobilenet_v1", "fps": 1}, device="am62a")
    heap_mib = 1 + next(heap.used for heap in fitting.heaps if heap.heap == "ddr_persistent") // 2**20
    assert fps_alone(device="am62a", size=32) > fps_alone("mobilenet_v1", "am62a")
    choice = c7xsim.choose(workload(network), device="am62a", overrides={"heaps.persistent_mib": heap_mib})
    assert choice.least and choice.chosen.system.networks[0].alternative == 1
