"""How well a kit teaches c7xsim a hidden board: python benchmarks/board.py [DEVICE:RELEASE ...]

The board is c7xsim with other constants, so this shows that the probes determine the constants, and nothing about real
hardware. With --scripts PYTHON the timings come through the kit's own scripts, run by that Python against the stand-in
for TI's runtime, while a tenth of the probes fail, hang, crash or reset the board.
"""

import argparse
import csv
import random
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import c7xsim

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))
from stand_in_board import StandIn, simulated_models  # noqa: E402

BOARDS = "tda4vm:8.2 tda4vm:11.0 am62a:9.0 am62a:11.2 am67a:10.1 am68a:9.1 am68a:11.2 am69a:9.2 am69a:11.2 j742s2:11.1"
NETWORKS = (
    "resnet50.onnx",
    "mobilenet_v2.onnx",
    "regnet_x_800mf.onnx",
    "squeezenet1_1.onnx",
    "deeplabv3_mobilenet_v2.onnx",
    "yolox_s_lite.onnx",
    "yolo26n_obb_14class.onnx",
    "vit_b16_enot_max_perf.onnx",
)
NOISE = 0.01
FAULTS = [("compile_fault", fault) for fault in ("error", "crash", "hang", "reset")]
FAULTS += [("run_fault", fault) for fault in ("error", "crash", "hang", "stick", "reset", "fall_back")]
FAULTS += [("subgraphs", 7), ("subgraphs", 8), ("nodes", 1), ("nodes", 2)]  # TI's compiler disagrees with c7xsim


def hidden_figures(device, draw):
    """Move the kernels' rates by up to 2.5 times, and the other constants by up to a third."""
    figures = {}
    for figure in c7xsim.devices(device).to_dict()["figures"]:
        key, value = figure["key"], figure["value"]
        if key.startswith("kernels."):
            figures[key] = value * 2.5 ** draw.uniform(-0.4, 1)
        elif key.startswith(("timing.", "arm.")) and key.endswith(("_cycles", "_us", "_ns", "_s", "_mib", "_cycle")):
            figures[key] = value * 1.33 ** draw.uniform(-1, 1)
    return figures


def fill_in_table(kit, models):
    with (kit / "probes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    with (kit / "timings.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({**row, "latency_ms": models[row["probe"]]["ms"][row["timer"]]} for row in rows)


def run_scripts(kit, models, python, draw):
    """Start each script, and start it again whenever it was killed or asks for a restart."""
    for name, (key, value) in zip(draw.sample(list(models), len(FAULTS)), FAULTS, strict=True):
        models[name][key] = value
    board = StandIn(kit.parent / "board", models, python)
    for script in ("compile.py", "measure.py"):
        while (done := board.run(kit / script, "--timeout", 15)).returncode not in (0, 1):
            if done.returncode == 2:
                sys.exit(done.stderr)
            board.restart()
        print(done.stdout.splitlines()[-1])


def learn(folder, device, sdk, python, seed):
    draw = random.Random(f"{device} {sdk} {seed}")
    hidden = hidden_figures(device, draw)
    kit = folder / "kit"
    c7xsim.probe(device=device, sdk=sdk).save(kit)
    models = simulated_models(kit, hidden, NOISE)
    if python:
        run_scripts(kit, models, python, draw)
    else:
        fill_in_table(kit, models)
    calibration = c7xsim.calibrate(kit / "timings.csv")
    calibration.save(folder / "fit")
    if python:
        print(calibration, c7xsim.validate(kit / "pair_timings.csv"))

    before, after, inside = [], [], []
    for name in NETWORKS:
        path = ROOT / "measurements/networks" / name
        truth = c7xsim.simulate(path, device=device, sdk=sdk, overrides=hidden).latency_ms
        if truth:
            fitted = c7xsim.simulate(path, device=folder / f"fit/{device}.yaml", sdk=sdk)
            before.append(abs(c7xsim.simulate(path, device=device, sdk=sdk).latency_ms.invoke / truth.invoke - 1))
            after.append(abs(fitted.latency_ms.invoke / truth.invoke - 1))
            inside.append(fitted.latency_range_ms[0] <= truth.invoke <= fitted.latency_range_ms[1])
    errors = f"{mean(before):.1%} before, {mean(after):.2%} after, worst {max(after):.2%}"
    print(f"{device} {sdk}: {errors}; {sum(inside)} of {len(inside)} networks in their range", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", default=BOARDS.split())
    parser.add_argument("--scripts", metavar="PYTHON")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for board in arguments.boards:
        with TemporaryDirectory() as name:
            learn(Path(name), *board.split(":"), arguments.scripts, arguments.seed)
