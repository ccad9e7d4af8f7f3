"""Time whole processes, side by side in one run. docs/performance.md has the method and the results.

usage: speed.py [--tflite FILE --vela PROGRAM] [--zigzag PYTHON] [--repeats N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
C7XSIM = Path(sys.executable).with_name("c7xsim")
NETWORKS = ROOT / "measurements/networks"
DETECTOR = NETWORKS / "yolox_s_lite.txt"

# These run in processes of their own: a child's peak memory starts from its parent's.
ZIGZAG = """
import pathlib, zigzag
from zigzag.api import get_hardware_performance_zigzag as estimate
inputs = pathlib.Path(zigzag.__file__).parent / "inputs"
estimate(f"{inputs}/workload/resnet18.onnx", f"{inputs}/hardware/tpu_like.yaml", f"{inputs}/mapping/tpu_like.yaml")
"""
WRITE_CHAIN = """
import sys, numpy, onnx
from onnx import helper, numpy_helper
path, count, channels = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
nodes, weights = [], []
for i in range(0, count, 2):
    weights.append(numpy_helper.from_array(numpy.ones((channels, channels, 3, 3), "float32"), f"w{i}"))
    nodes.append(helper.make_node("Conv", [f"t{i}", f"w{i}"], [f"t{i + 1}"], pads=[1] * 4))
    nodes.append(helper.make_node("Relu", [f"t{i + 1}"], [f"t{i + 2}"]))
ends = [[helper.make_tensor_value_info(f"t{i}", 1, (1, channels, 16, 16))] for i in (0, count)]
onnx.save(helper.make_model(helper.make_graph(nodes, "chain", *ends, weights)), path)
"""
WORKLOAD = f"""device: am69a
duration_s: 10
background_ddr_gb_s: 2
networks:
  - {{model: '{DETECTOR}', fps: 30, core: 0}}
  - {{model: mobilenet_v2, fps: 60, core: 0, priority: 1}}
  - {{model: deeplabv3_mobilenet_v2, fps: 30, core: 1}}
  - {{model: resnet50, fps: 60, core: 2}}
"""


def run_once(command: list[object], folder: str) -> tuple[float, float]:
    """Wall seconds and peak MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=folder
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1) if command[0] == C7XSIM else (0,)):  # 1 is the verdict `fails`
        sys.exit(f"exit {process.returncode} from {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def side_by_side(commands: dict[str, list[object]], repeats: int, folder: str) -> None:
    """The commands take turns, so that the machine's mood affects them alike."""
    rounds = [[run_once(command, folder) for command in commands.values()] for _ in range(repeats)]
    medians = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(seconds for seconds, _ in runs))
        print(f"{name:52}{medians[-1]:8.2f} s{max(mib for _, mib in runs):7.0f} MiB", flush=True)
    if len(medians) == 2:
        print(f"{'  first over second':52}{medians[0] / medians[1]:8.4f}")


def chain(folder: str, nodes: int, channels: int) -> Path:
    path = Path(folder, f"chain_{nodes}_{channels}.onnx")
    subprocess.run([sys.executable, "-c", WRITE_CHAIN, path, str(nodes), str(channels)], check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tflite", type=Path, help="an int8 MobileNet v2, for the comparison with Vela")
    parser.add_argument("--vela", default="vela", help="the program from ethos-u-vela")
    parser.add_argument("--zigzag", help="a Python that has zigzag-dse; this takes minutes")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = [C7XSIM, "run"]
        if arguments.tflite:
            model = arguments.tflite.resolve()
            side_by_side(
                {"c7xsim, MobileNet v2 int8": [*run, model], "Vela": [arguments.vela, model]}, arguments.repeats, folder
            )
        if arguments.zigzag:
            side_by_side(
                {"c7xsim, ResNet-18": [*run, NETWORKS / "resnet18.onnx"], "ZigZag": [arguments.zigzag, "-c", ZIGZAG]},
                1,
                folder,
            )
        sizes = {f"YOLOX-s at {size}": [*run, DETECTOR, "--size", size] for size in ("2048x2048", "640x640")}
        side_by_side(sizes, arguments.repeats, folder)
        side_by_side({f"{nodes:,} nodes": [*run, chain(folder, nodes, 8)] for nodes in (10_000, 1000)}, 3, folder)
        large = chain(folder, 106, 512)
        Path(folder, "workload.yaml").write_text(WORKLOAD)
        grid = ["--vary", "l3.size_kib=" + ",".join(str(800 * n) for n in range(1, 11))]
        grid += ["--vary", "ddr.mts=" + ",".join(str(640 * n) for n in range(1, 11))]
        for name, command in {
            f"A model of {large.stat().st_size / 2**20:.0f} MiB": [*run, large],
            "Sweep of 20 sizes of YOLOX-s": [
                C7XSIM,
                "sweep",
                DETECTOR,
                "--sizes",
                ",".join(str(320 + 64 * n) for n in range(20)),
            ],
            "Study of 100 points of YOLOX-s": [C7XSIM, "whatif", DETECTOR, *grid],
            "Ten seconds of four networks": [C7XSIM, "system", "workload.yaml"],
        }.items():
            side_by_side({name: command}, 3, folder)


if __name__ == "__main__":
    main()
