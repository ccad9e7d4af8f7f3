"""`whatif` on a workload."""

import json

import pytest

import c7xsim
from c7xsim.products import whatif
from helpers import command
from workloads import fps_alone, workload

TOO_FAST = workload({"fps": 1.15 * fps_alone(device="am62a")}, device="am62a", duration_s=0.05)
GRID = {"core.clock_mhz": [600, 850, 1100, 1400, 2000], "ddr.mts": [1600, 2400, 3733, 6400, 9000]}


def test_a_point_is_the_system_with_its_settings():
    study = c7xsim.whatif(TOO_FAST, {"core.clock_mhz": [2000, 850, 1500]})
    assert [(point.holds, point.minimal) for point in study.points] == [(True, False), (False, False), (True, True)]
    assert study.points[2].system == c7xsim.system(TOO_FAST, overrides={"core.clock_mhz": 1500})
    assert "The smallest hardware that holds it: core.clock_mhz=1500." in str(study)
    smallest, holding, failing = (trace.x for trace in study.figures()["frontier"].data)
    assert (smallest, holding, failing) == (("1500",), ("2000",), ("850",))


def test_inferred_verdicts_are_those_that_simulation_gives(monkeypatch):
    quick = c7xsim.whatif(TOO_FAST, GRID)
    monkeypatch.setattr(whatif, "_SMALL_GRID", 100)
    full = c7xsim.whatif(TOO_FAST, GRID)
    for inferred, simulated in zip(quick.points, full.points, strict=True):
        assert (inferred.holds, inferred.minimal) == (simulated.holds, simulated.minimal)
        assert inferred.system.holds_at_worst == simulated.system.holds_at_worst
    assert len(quick.frontier) > 1
    assert "(inferred)" in str(quick)
    assert sum(point.inferred_from is not None for point in quick.points) >= 8


def test_more_l3_is_not_taken_to_fit_a_heap_that_it_would_fill():
    light = workload({"fps": 1}, device="am62a", duration_s=0.01)
    sizes = [*range(256, 256 * 25, 256), 2**20]
    assert [point.will_do for point in c7xsim.whatif(light, {"l3.size_kib": sizes}).points][-2:] == [True, False]


def test_ctrl_c_keeps_the_points_that_are_done():
    def interrupt(done, _total):
        if done == 2:
            raise KeyboardInterrupt

    study = c7xsim.whatif(TOO_FAST, {"core.clock_mhz": [850, 1500, 2000]}, progress=interrupt)
    assert study.interrupted and [point.minimal for point in study.points] == [False, True]
    choice = c7xsim.choose(TOO_FAST, progress=interrupt)
    assert choice.interrupted and len(choice.devices) == 2
    for answer in (study, choice):
        assert 0 < str(answer).index("The work was interrupted") < str(answer).index("holds")


def test_points_that_differ_in_no_hardware_are_not_called_the_smallest():
    light = workload({"fps": 1}, duration_s=0.01)
    text = str(c7xsim.whatif(light, {"bits": [8, 16]}))
    assert "It holds with: bits=8; bits=16." in text and "smallest" not in text
    assert "The smallest hardware that holds it: ddr.mts=2000." in str(c7xsim.whatif(light, {"ddr.mts": [2000, 4000]}))


def test_ddr_and_the_dma_limit_in_turn():
    equal = {"ddr.mts": 500, "timing.ddr_efficiency": 0.5, "timing.dma_ddr_gb_s": 1}
    study = c7xsim.whatif(workload({"fps": 10}, device="am62a", set=equal), sensitivity=True)
    (pair,) = (pair for pair in study.pairs if {pair.first, pair.second} == {"ddr.mts", "timing.dma_ddr_gb_s"})
    assert pair.joint_gain > 0.25 > 0.1 > max(pair.first_gain, pair.second_gain)
    assert {effect.key for effect in study.sensitivity[:2]} == {pair.first, pair.second}


def test_the_command_tells_a_workload_from_a_model(tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text(json.dumps(TOO_FAST))
    done = command(
        "whatif", path, "--vary", "device=am62a,tda4vm", "--jobs", 2, "--strict", "--json", "--out", tmp_path / "o"
    )
    assert done.returncode == 1
    assert [(one["device"], one["minimal"]) for one in json.loads(done.stdout)["points"]] == [
        ("am62a", False),
        ("tda4vm", True),
    ]
    assert "The frontier" in (tmp_path / "o/report.html").read_text(encoding="utf-8")
    with pytest.raises(c7xsim.InputError, match="`fps` is for one network"):
        c7xsim.whatif(path, {"bits": [8]}, fps=30)
    with pytest.raises(c7xsim.InputError, match="does not run"):
        c7xsim.whatif(path, {"bits": [32]})
