"""Show how well a probe kit determines an unknown board.

    python benchmarks/calibration.py [SEEDS]

Each board is c7xsim itself with hidden constants, and its timings have 1% of noise. So this shows that the probes and
the fit find the constants, and nothing about real hardware.
"""

import csv
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import c7xsim

BOARDS = (("am68a", "11.2"), ("am62a", "10.1"), ("tda4vm", "8.6"), ("am69a", "11.0"), ("am67a", "11.1"))
MODELS = ("resnet50.onnx", "mobilenet_v2.onnx", "regnet_x_800mf.onnx", "deeplabv3_mobilenet_v2.onnx",
          "yolox_s_lite.txt", "ssdlite_mobilenet_v2.txt", "yolo26n_obb_14class.onnx")  # fmt: skip
NETWORKS = Path(__file__).parents[1] / "measurements/networks"
NOISE = 0.01


def hidden_constants(device: str, draw: random.Random) -> dict[str, float]:
    """Move the kernels' rates by up to 3 times, and the Arm's rates, fixed costs and DMA by up to a third."""
    constants = {}
    for figure in c7xsim.devices(device).rows():
        key = figure["key"]
        if key.startswith("kernels."):
            constants[key] = figure["value"] * 3 ** draw.uniform(-0.4, 1)
        elif key.startswith(("timing.", "arm.")) and key.endswith(("_cycles", "_us", "_ns", "_s", "_us_per_mib")):
            constants[key] = figure["value"] * 1.33 ** draw.uniform(-1, 1)
    return constants


def measure(kit: Path, board: dict[str, float], draw: random.Random) -> Path:
    """Fill in the kit's table, as its script would on that board."""
    with (kit / "probes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    latencies = {}
    for row in rows:
        if row["probe"] not in latencies:
            options = {key: row[key] for key in ("device", "sdk", "flow", "bits", "batch", "cores")}
            latencies[row["probe"]] = c7xsim.simulate(kit / row["model"], overrides=board, **options).latency_ms
        row["latency_ms"] = getattr(latencies[row["probe"]], row["timer"]) * draw.gauss(1, NOISE)
    with (kit / "timings.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return kit / "timings.csv"


def trial(kit: Path, device: str, sdk: str, seed: int) -> str:
    """Calibrate on one hidden board, and score networks that are not in the kit."""
    draw = random.Random(seed)
    board = hidden_constants(device, draw)
    table = measure(kit, board, draw)
    started = time.process_time()
    calibration = c7xsim.calibrate(table)
    seconds = time.process_time() - started
    calibration.save(kit / "fit")

    before, after, held, widths = [], [], [], []
    for model in MODELS:
        options = {"sdk": sdk, "flow": "osrt"}
        true_ms = c7xsim.simulate(NETWORKS / model, device=device, overrides=board, **options).latency_ms.invoke
        fitted = c7xsim.simulate(NETWORKS / model, device=kit / f"fit/{device}.yaml", **options)
        before.append(abs(c7xsim.simulate(NETWORKS / model, device=device, **options).latency_ms.invoke / true_ms - 1))
        after.append(abs(fitted.latency_ms.invoke / true_ms - 1))
        low_ms, high_ms = fitted.latency_range_ms
        held.append(low_ms <= true_ms <= high_ms)
        widths.append(high_ms / low_ms)
    return (
        f"{device:7}{sdk:5} seed {seed}: {fmean(before):5.1%} before, {fmean(after):.2%} after "
        f"(worst {max(after):.1%}); {sum(held)} of {len(held)} in range, high/low {median(widths):.2f}; "
        f"{len(calibration.unexplained)} timings unexplained; {seconds:.0f} s of CPU"
    )


def main(seeds: int) -> None:
    for device, sdk in BOARDS:
        with tempfile.TemporaryDirectory() as folder:
            c7xsim.probe(device=device, sdk=sdk).save(folder)
            for seed in range(seeds):
                print(trial(Path(folder), device, sdk, seed), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
