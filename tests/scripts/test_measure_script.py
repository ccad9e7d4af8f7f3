import ast
import platform
import sys

import pytest

from c7xsim.results.probe import Kit, KitPair, KitProbe
from c7xsim.results.simulation import Latency
from c7xsim.scripts import compile_json, measure, script_text
from helpers import rows
from stand_in_board import StandIn

TIMES_MS = {"c7x": 2.0, "invoke": 2.5, "python": 3.5}


def compiled_kit(tmp_path, faults, pairs=(), **changes):
    """Return the folder of a kit with a probe for each fault, and its board. `changes` apply to the last probe."""
    probes, jobs, models = [], [], {}
    files = {name: script_text(name) for name in ("compile.py", "measure.py")}
    for name, fault in faults.items():
        path = f"{name}.onnx"
        files[path] = name
        probes.append(KitProbe(name, path, "conv", "probe", 8, 1, 1, Latency(1, 2, 3), 1, 6))
        jobs.append({"name": name, "model": path, "artifacts": f"artifacts/{name}", "options": {}})
        models[name] = {"inputs": [["x", [1, 4], "float"]], "subgraphs": 1, "nodes": 6, "ms": TIMES_MS}
        models[name]["run_fault"] = fault
    models[name] |= changes
    files["compile.json"] = compile_json("am69a", "11.2", jobs)
    Kit("am69a", "11.2", tuple(probes), pairs, (), (), "am69a", files).save(tmp_path / "kit")
    board = StandIn(tmp_path / "board", models)
    board.run(tmp_path / "kit/compile.py", "--noise")
    return tmp_path / "kit", board


def statuses(kit):
    return {row["probe"]: row["status"] for row in rows(kit / "timings.csv")}


def test_all_three_timers_are_medians_of_warm_calls(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": None, "b": None}, subgraphs=3, nodes=4)
    assert board.run(kit / "measure.py", "--clock-mhz", 850, EDGEAI_SDK_VERSION="11_02_00").returncode == 0
    table = rows(kit / "timings.csv")
    assert [float(row["latency_ms"]) for row in table] == pytest.approx(2 * list(TIMES_MS.values()))
    assert [(row["subgraphs"], row["not_offloaded"]) for row in table[::3]] == [("1", ""), ("3", "2")]
    assert [table[0][key] for key in ("board_sdk", "board_clock_mhz", "ddr_bytes")] == ["11_02_00", "850.0", "1500"]


def test_a_failure_loses_only_its_own_probe(tmp_path):
    faults = {"a": None, "b": "error", "c": "crash", "d": "reset", "e": "stick", "f": "fall_back", "g": None, "h": None}
    kit, board = compiled_kit(tmp_path, faults, compile_fault="crash")
    assert board.run(kit / "measure.py").returncode < 0
    stuck = board.run(kit / "measure.py", "--timeout", 3)
    assert stuck.returncode == 3 and "Restart the board" in stuck.stdout
    assert statuses(kit)["g"] == "not_run"
    board.restart()
    assert board.run(kit / "measure.py").returncode == 1
    wanted = ["ok", "run_failed", "run_crashed", "board_reset", "run_hung", "run_failed", "ok", "compile_crashed"]
    assert list(statuses(kit).values()) == wanted
    assert {row["probe"] for row in rows(kit / "timings.csv") if row["latency_ms"]} == {"a", "g"}


def test_an_interruption_loses_nothing(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": "error", "b": "interrupt"})
    assert board.run(kit / "measure.py").returncode == 130
    board.models["a"]["run_fault"] = board.models["b"]["run_fault"] = None
    board.run(kit / "measure.py")
    assert statuses(kit) == {"a": "run_failed", "b": "ok"}
    assert board.run(kit / "measure.py", "--again").returncode == 0


def test_a_pair_is_timed_alone_and_together(tmp_path):
    pairs = (KitPair("a.onnx", "b.onnx", 2), KitPair("a.onnx", "c.onnx", 1))
    kit, board = compiled_kit(tmp_path, {"a": None, "b": None, "c": "error"}, pairs)
    board.run(kit / "measure.py")
    table = rows(kit / "pair_timings.csv")
    assert [row["status"] for row in table] == ["ok", "ok", "not_run", "not_run"]
    assert float(table[1]["latency_ms"]) == pytest.approx(2 * float(table[1]["alone_ms"]), rel=0.1)
    assert [call["options"].get("core_number") for call in board.calls("provider")[-2:]] == [None, 2]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="TI's emulation runs only on x86")
def test_emulation_on_a_pc_is_refused(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": "emulation"})
    done = board.run(kit / "measure.py")
    assert done.returncode == 2 and "on the board" in done.stderr and statuses(kit) == {"a": "not_run"}


def test_the_soc_and_the_clock_are_read(tmp_path, monkeypatch):
    (tmp_path / "compatible").write_text("ti,j742s2-evm\0ti,j742s2\0ti,j784s4\0")
    (tmp_path / "k3conf").write_text(
        "#!/bin/sh\necho '| 202 | A72SS0 | 2000000000 |'; echo '| 8 | C71SS0 | 750000000 |'"
    )
    (tmp_path / "k3conf").chmod(0o755)
    monkeypatch.setattr(measure, "DEVICE_TREE", tmp_path / "compatible")
    monkeypatch.setenv("PATH", str(tmp_path))
    board = measure.read_board(None)
    assert (board["board_soc"], board["board_clock_mhz"]) == ("j742s2", 750)
    with pytest.raises(measure.UsageError, match="kit is for am68a"):
        measure.check_board(board, {"soc": "am68a"})


@pytest.mark.parametrize("name", ["compile.py", "measure.py"])
def test_a_script_stands_alone_on_python_3_10(name):
    imported = set()
    for node in ast.walk(ast.parse(script_text(name), feature_version=(3, 10))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    assert imported - sys.stdlib_module_names <= {"numpy", "onnxruntime", "PIL"}


def test_a_probe_whose_options_change_is_compiled_and_timed_again(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": None})
    board.run(kit / "measure.py")
    plan = kit / "compile.json"
    plan.write_text(plan.read_text().replace('"options": {}', '"options": {"tensor_bits": 16}'))
    board.models["a"]["ms"] = TIMES_MS | {"c7x": 1.0}
    board.run(kit / "compile.py", "--noise")
    board.run(kit / "measure.py")
    assert float(rows(kit / "timings.csv")[0]["latency_ms"]) == pytest.approx(1)


def test_a_runtime_that_exits_as_for_bad_input_loses_only_its_probe(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": "exit", "b": None})
    assert board.run(kit / "measure.py").returncode == 1
    assert statuses(kit) == {"a": "run_failed", "b": "ok"}


def test_a_named_probe_is_timed_again_and_the_board_is_remembered(tmp_path):
    kit, board = compiled_kit(tmp_path, {"a": None, "b": None})
    board.run(kit / "measure.py", "--clock-mhz", 850, EDGEAI_SDK_VERSION="11_02_00")
    for model in board.models.values():
        model["ms"] = TIMES_MS | {"c7x": 1.0}
    assert board.run(kit / "measure.py", "--again", "b").returncode == 0
    table = rows(kit / "timings.csv")
    assert [float(row["latency_ms"]) for row in table[::3]] == pytest.approx([2, 1])
    assert (table[0]["board_sdk"], table[0]["board_clock_mhz"]) == ("11_02_00", "850.0")
    for arguments, cause in ((("--again", "c"), "no probe c"), (("--timeout", 0), "0 is not a positive")):
        done = board.run(kit / "measure.py", *arguments)
        assert done.returncode == 2 and cause in done.stderr
