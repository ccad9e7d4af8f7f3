"""Time `system`, `choose` and `whatif` on workloads, as whole processes. docs/performance.md has the results.

usage: system.py [--repeats N]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAMERAS = Path(__file__).resolve().parents[1] / "examples" / "cameras.yaml"
GRID = [
    "core.clock_mhz=400,500,600,700,800,900,1000,1200",
    "ddr.mts=1600,2133,2666,3200,4000",
    "l3.size_kib=256,512,1024,2048,4096",
]
MODELS = [
    {"model": "yolox_s_lite", "size": "384x640"},
    {"model": "deeplabv3_mobilenet_v2", "size": "384x384"},
    {"model": "resnet50"},
    {"model": "resnet18"},
    {"model": "mobilenet_v2", "priority": 1},
]


def ten_cameras(rates: list[float]) -> dict[str, object]:
    """Each 1080p camera has its own network, and a window on the display. Two are recorded."""
    cameras = []
    networks = []
    for index, fps in enumerate(rates):
        name = f"camera{index}"
        record = "h264" if index < 2 else None
        cameras.append({"name": name, "size": "1080x1920", "fps": fps, "format": "raw12", "record": record})
        networks.append({**MODELS[index % len(MODELS)], "camera": name, "core": "auto"})
    display = {"size": "1080x1920", "fps": 60}
    return {"device": "am69a", "duration_s": 10, "cameras": cameras, "display": display, "networks": networks}


def forty_cameras() -> dict[str, object]:
    """Forty small cameras feed fifty classifiers, at three rates."""
    cameras = [{"name": f"c{index}", "size": "480x640", "fps": 15, "format": "raw12"} for index in range(40)]
    networks = []
    for index in range(50):
        rate = (5, 10, 15)[index % 3]
        networks.append({"name": f"n{index}", "model": "mobilenet_v2", "camera": f"c{index % 40}", "fps": rate})
    return {"cameras": cameras, "networks": networks}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(name: str, arguments: list[str], repeats: int) -> None:
    """Print the median times."""
    wall_s = []
    cpu_s = []
    for _ in range(repeats):
        wall_before = time.perf_counter()
        cpu_before = children_cpu_s()
        subprocess.run([sys.executable, "-m", "c7xsim", *arguments], stdout=subprocess.DEVNULL, check=True)
        wall_s.append(time.perf_counter() - wall_before)
        cpu_s.append(children_cpu_s() - cpu_before)
    print(f"{name:56}{statistics.median(wall_s):7.2f} s{statistics.median(cpu_s):7.2f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        in_step = Path(folder, "in_step.yaml")
        in_step.write_text(json.dumps(ten_cameras([30] * 10)))
        drifting = Path(folder, "drifting.yaml")
        drifting.write_text(json.dumps(ten_cameras([30 - 0.037 * index for index in range(10)])))
        report("system, ten cameras at 30 fps for ten seconds", ["system", str(in_step)], repeats)
        report("The same, each camera at a slightly different rate", ["system", str(drifting)], repeats)
        report("choose, the first workload on every chip", ["choose", str(in_step), "--jobs", "1"], repeats)
        crowded = Path(folder, "crowded.yaml")
        crowded.write_text(json.dumps(forty_cameras()))
        report("choose, forty cameras and fifty networks", ["choose", str(crowded), "--jobs", "1"], repeats)
        grid = [f"--vary={axis}" for axis in GRID]
        report("whatif, 200 points of examples/cameras.yaml", ["whatif", str(CAMERAS), *grid, "--jobs", "1"], repeats)


if __name__ == "__main__":
    main()
