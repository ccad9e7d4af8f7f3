"""Time `c7xsim fix` as a whole process. docs/performance.md has the results.

usage: fix.py MODEL.onnx [--repeats N]

Weights that the file lacks are drawn from a seed, so that every rewrite is tried and the proof runs.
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

import numpy as np
import onnx

VARIANTS = ([], ["--detect"], ["--retrain"], ["--size", "384x640"])


def with_weights(source: Path, folder: Path) -> Path:
    """A copy of the model that holds all of its weights."""
    model = onnx.load(source, load_external_data=False)
    random = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if onnx.external_data_helper.uses_external_data(tensor):
            fan_in = np.prod(tensor.dims[1:])
            values = random.uniform(-2, 2, tensor.dims) / np.sqrt(fan_in)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float32), tensor.name))
    onnx.save(model, folder / source.name)
    return folder / source.name


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(model: Path, flags: list[str], repeats: int) -> None:
    """Print the median times, and what the search gained."""
    command = [sys.executable, "-m", "c7xsim", "fix", str(model), *flags, "--json", "--out", str(model.parent / "out")]
    wall_s, cpu_s = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        cpu_before = children_cpu_s()
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        wall_s.append(time.perf_counter() - started)
        cpu_s.append(children_cpu_s() - cpu_before)
    document = json.loads(done.stdout)
    before_ms, after_ms = (document[side]["latency_ms"]["invoke"] for side in ("before", "after"))
    times = f"{statistics.median(wall_s):5.1f} s wall {statistics.median(cpu_s):5.1f} s CPU"
    print(f"{' '.join(['fix', *flags]):22}{times}   {before_ms:.1f} ms to {after_ms:.1f} ms", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        filled = with_weights(arguments.model, Path(scratch))
        for variant in VARIANTS:
            measure(filled, variant, arguments.repeats)
