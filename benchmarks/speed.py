"""Time c7xsim as its work grows, and beside ZigZag. docs/performance.md has the method and the results.

usage: speed.py [--zigzag PYTHON] [--repeats N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
C7XSIM = Path(sys.executable).with_name("c7xsim")
NETWORKS = HERE.parent / "measurements/networks"
DETECTOR = NETWORKS / "yolox_s_lite.txt"
RUN = [C7XSIM, "run"]
FEW_REPEATS = 3

ZIGZAG = """
import pathlib, zigzag
from zigzag.api import get_hardware_performance_zigzag as estimate
inputs = pathlib.Path(zigzag.__file__).parent / "inputs"
estimate(f"{inputs}/workload/resnet18.onnx", f"{inputs}/hardware/tpu_like.yaml", f"{inputs}/mapping/tpu_like.yaml")
"""

Command = list[object]


def run_once(command: Command, folder: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak MiB of one run."""
    words = [str(word) for word in command]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    is_verdict = command[0] == C7XSIM and process.returncode == 1
    if process.returncode and not is_verdict:
        sys.exit(f"exit {process.returncode} from {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def side_by_side(commands: dict[str, Command], repeats: int, folder: str) -> None:
    """The commands take turns, so that the machine's load affects them alike."""
    runs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(run_once(command, folder))
    medians_s = []
    for name, measured in runs.items():
        times_s, peaks_mib = zip(*measured, strict=True)
        medians_s.append(statistics.median(times_s))
        print(f"{name:52}{medians_s[-1]:8.2f} s{max(peaks_mib):7.0f} MiB", flush=True)
    print_ratio(medians_s)


def print_ratio(medians: list[float]) -> None:
    if len(medians) == 2:
        print(f"{'  first over second':52}{medians[0] / medians[1]:8.4f}")


def written(folder: str, kind: str, *numbers: int) -> Path:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    words = [str(number) for number in numbers]
    path = Path(folder, "_".join([kind, *words]) + ".onnx")
    subprocess.run([sys.executable, HERE / "networks.py", kind, path, *words], check=True)
    return path


def against_zigzag(arguments: argparse.Namespace, folder: str) -> None:
    if arguments.zigzag:
        commands = {"c7xsim, ResNet-18": [*RUN, NETWORKS / "resnet18.onnx"], "ZigZag": [arguments.zigzag, "-c", ZIGZAG]}
        side_by_side(commands, 1, folder)


def as_work_grows(repeats: int, folder: str) -> None:
    sizes = {f"YOLOX-s at {size}": [*RUN, DETECTOR, "--size", size] for size in ("2048x2048", "640x640")}
    side_by_side(sizes, repeats, folder)
    chains = {f"A chain of {count:,} nodes": [*RUN, written(folder, "chain", count, 8)] for count in (10_000, 1000)}
    side_by_side(chains, FEW_REPEATS, folder)
    wide = {f"{count:,} parallel branches": [*RUN, written(folder, "branches", count)] for count in (4000, 1000)}
    side_by_side(wide, FEW_REPEATS, folder)

    large = written(folder, "chain", 106, 512)
    sides = ",".join(str(320 + 64 * step) for step in range(20))
    l3_sizes = ",".join(str(800 * step) for step in range(1, 11))
    ddr_rates = ",".join(str(640 * step) for step in range(1, 11))
    grid = ["--vary", f"l3.size_kib={l3_sizes}", "--vary", f"ddr.mts={ddr_rates}"]
    for name, command in {
        f"A model of {large.stat().st_size / 2**20:.0f} MiB": [*RUN, large],
        "Sweep of 20 sizes of YOLOX-s": [C7XSIM, "sweep", DETECTOR, "--sizes", sides],
        "Study of 100 points of YOLOX-s": [C7XSIM, "whatif", DETECTOR, *grid],
        "YOLOX-s with its report": [*RUN, DETECTOR, "--out", "report"],
    }.items():
        side_by_side({name: command}, FEW_REPEATS, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zigzag", help="a Python that has zigzag-dse; this takes minutes")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_zigzag(arguments, folder)
        as_work_grows(arguments.repeats, folder)


if __name__ == "__main__":
    main()
