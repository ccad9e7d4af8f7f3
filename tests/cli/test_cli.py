"""The command as a user meets it, and the files that it writes."""

import json
import os
import subprocess
import sys
from itertools import pairwise

import pytest

import c7xsim
from helpers import EXAMPLES, command, node, onnx_model, rows, saved


def test_json_is_the_python_result():
    done = command("run", "resnet18", "--device", "AM68A", "--set", "ddr.mts=3200", "--json")
    assert json.loads(done.stdout) == c7xsim.simulate("resnet18", device="am68a", overrides={"ddr.mts": 3200}).to_dict()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("check resnet18", 0),
        ("check resnet18 --bits 32", 1),
        ("check resnet18 --deny Add", 0),
        ("check resnet18 --deny Add --strict", 1),
        ("run absent.onnx", 2),
        ("run resnet18 --nope", 2),
        ("whatif resnet18 --vary bits", 2),
    ],
)
def test_exit_status(arguments, status):
    done = command(*arguments.split())
    assert done.returncode == status and "Traceback" not in done.stderr and bool(done.stdout) == (status != 2)


@pytest.mark.parametrize(
    "arguments",
    [
        "run yolox_s_lite",
        "check yolact/yolact_resnet50.onnx --sdk 9.2",
        "sweep resnet18 --sizes 224,2048 --device am62a",
        "whatif resnet18 --vary device=am62a,beaglebone-ai64 --vary l3.size_kib=512 --fps 200",
        "advise resnet18",
        "system workload.yaml",
        "compare multi_output/import.txt trace/board_trace.txt",
        "validate my_timings.csv",
        "devices",
        "devices am62a",
        "zoo",
    ],
)
def test_piped_output_is_plain_and_fits_80_columns(arguments):
    done = command(*arguments.split(), cwd=EXAMPLES, env={**os.environ, "COLUMNS": "80"})
    assert done.returncode == 0 and done.stdout.isascii() and "\x1b" not in done.stdout
    lines = [line for line in done.stdout.splitlines() if not line.startswith("c7xsim ")]  # a command stays whole
    assert 0 < max(map(len, lines)) <= 80


def test_run_loads_no_other_command_and_no_slow_library():
    script = "import atexit, sys; from c7xsim.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    done = subprocess.run([sys.executable, "-c", script, "run", "resnet18"], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    families = {name for name in loaded if name.startswith(("c7xsim.api.", "c7xsim.report.views."))}
    assert families == {"c7xsim.api.arguments", "c7xsim.api.simulation", "c7xsim.report.views.run"}
    assert loaded.isdisjoint({"jinja2", "pandas", "plotly", "rich"})


def test_names_stay_text(tmp_path):
    name = "=1+1\x1b[2J[bold]</script>"
    result = c7xsim.simulate(saved(tmp_path, onnx_model([node("Relu", "x", name)], {"x": (1, 3, 8, 8)}, [name])))
    result.save(tmp_path)
    assert rows(tmp_path / "layers.csv")[1]["name"] == f"'{name}"
    assert "\x1b" not in str(result) and "[bold]" in str(result) and "</script>" not in result._repr_html_()


def test_trace_is_the_timeline(tmp_path):
    result = c7xsim.simulate("yolox_s_lite", device="am67a", cores=2)
    result.save(tmp_path)
    tracks = {}
    for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]:
        if event["ph"] == "X":
            tracks.setdefault((event["pid"], event["tid"]), []).append(event)
    spans = [span for track in tracks.values() for span in track]
    assert max(span["ts"] + span["dur"] for span in spans) / 1e3 == pytest.approx(result.latency_ms.invoke, rel=1e-4)
    assert sum(span["args"]["ddr_read_bytes"] for span in spans) == pytest.approx(result.ddr_bytes.read, rel=1e-3)
    for track in tracks.values():  # Perfetto drops spans that overlap on a track
        assert all(
            a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in pairwise(sorted(track, key=lambda span: span["ts"]))
        )


def test_notebook_gets_frames_and_figures():
    result = c7xsim.simulate("resnet18")
    assert result.to_dataframe()["cycles"].sum() == result.cycles
    assert list(result.figures()) == ["layers", "roofline", "bandwidth", "timeline", "l3", "graph"]
    assert "Latency" in result._repr_html_()
