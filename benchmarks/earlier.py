"""Compare the CPU time of this c7xsim with an earlier one. docs/performance.md has the results.

usage: earlier.py PYTHON [--yolo FILE.onnx] [--tflite FILE --vela PROGRAM] [--repeats N]

PYTHON has the earlier version. Install both from wheels, so that neither compiles its modules while it is timed.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from fix import with_weights
from system import ten_cameras

HERE = Path(__file__).resolve().parent
DETECTOR = HERE.parent / "measurements/networks/yolox_s_lite.onnx"
THIRTY_SIZES = ",".join(f"{side}x{side}" for side in range(320, 1280, 32))


def cpu_s(command: list[object]) -> float:
    """Run the command, and return the CPU time of its process and their children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([str(word) for word in command], capture_output=True, check=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def candidate_s(command: list[object]) -> float:
    """Return the time that candidate.py prints."""
    return float(subprocess.check_output([str(word) for word in command])) / 1e3


def compare(title: str, ours: list[object], theirs: list[object], repeats: int, timer=cpu_s) -> None:
    """Print both medians and their ratio. The commands take turns, so that the machine's load affects them alike."""
    turns = [(timer(ours), timer(theirs)) for _ in range(repeats)]
    ours_s, theirs_s = map(statistics.median, zip(*turns, strict=True))
    print(f"{title:48}{ours_s:8.3f} s{theirs_s:8.3f} s{ours_s / theirs_s:7.2f}", flush=True)


def main(arguments: argparse.Namespace, folder: Path) -> None:
    earlier = arguments.python.absolute()
    sweep = ["sweep", DETECTOR, "--sizes", THIRTY_SIZES, "--jobs", 1]
    workload = folder / "cameras.yaml"
    workload.write_text(json.dumps(ten_cameras([30] * 10)))
    questions = {
        "run of YOLOX-s": ["run", DETECTOR],
        "sweep of 30 sizes on AM68A": [*sweep, "--device", "am68a"],
        "The same on AM62A, whose L3 is crowded": [*sweep, "--device", "am62a"],
        "choose for ten cameras": ["choose", workload, "--jobs", 1],
    }
    if arguments.yolo:
        model = with_weights(arguments.yolo, folder)
        questions["fix for AM62A, with its proof"] = ["fix", model, "--device", "am62a", "--out", "package"]
    for title, words in questions.items():
        compare(title, [sys.executable, "-m", "c7xsim", *words], [earlier, "-m", "c7xsim", *words], arguments.repeats)
    for device in ("tda4vm", "am62a"):
        words = [HERE / "candidate.py", DETECTOR, device]
        title = f"One more candidate on {device}"
        compare(title, [sys.executable, *words], [earlier, *words], arguments.repeats, candidate_s)
    if arguments.tflite:
        model = arguments.tflite.resolve()
        ours = [sys.executable, "-m", "c7xsim", "run", model]
        compare("run of a TFLite file, against Vela", ours, [arguments.vela, model], arguments.repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("--yolo", type=Path, help="Ultralytics' YOLO11n, for `fix`")
    parser.add_argument("--tflite", type=Path, help="an int8 MobileNet v2, for the comparison with Vela")
    parser.add_argument("--vela", default="vela", help="the program from ethos-u-vela")
    parser.add_argument("--repeats", type=int, default=7)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
