"""Run the stand-alone scripts against the stand-in for TI's ONNX Runtime."""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import onnx

import c7xsim

RUNTIME = Path(__file__).with_name("stand_in")


class StandIn:
    """A PC with TI's tools, and a board. `models` is the scenario that stand_in/onnxruntime.py describes."""

    def __init__(self, folder, models, python=sys.executable):
        self.folder = folder
        self.models = models
        self.python = python
        (folder / "tools").mkdir(parents=True)

    def run(self, script, *arguments, **environment):
        scenario = self.folder / "scenario.json"
        scenario.write_text(json.dumps(self.models))
        environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(RUNTIME),
            "STAND_IN": str(scenario),
            "TIDL_TOOLS_PATH": str(self.folder / "tools"),
            **environment,
        }
        command = [self.python, script, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)

    def calls(self, key):
        """Return the recorded sessions (`provider`) or frames (`corners`), and forget all that was recorded."""
        path = self.folder / "calls.jsonl"
        events = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
        path.unlink(missing_ok=True)
        return [event for event in events if key in event]

    def restart(self):
        (self.folder / "stuck").unlink(missing_ok=True)


def simulated_models(kit, overrides, noise=0.0):
    """Return the scenario of a board that is c7xsim with other figures, and so much noise on each time."""
    draw = random.Random(0)
    with (kit / "probes.csv").open(newline="") as file:
        probes = {row["probe"]: row for row in csv.DictReader(file)}
    models = {}
    for name, row in probes.items():
        options = {column: row[column] for column in ("sdk", "flow", "bits", "batch", "cores")}
        device = kit / row["device"] if (kit / row["device"]).is_file() else row["device"]
        result = c7xsim.simulate(kit / row["model"], device=device, overrides=overrides, **options)
        models[name] = {
            "inputs": [_input(entry) for entry in onnx.load(kit / f"models/{name}.onnx").graph.input],
            "subgraphs": result.subgraphs,
            "nodes": result.nodes.offloaded,
            "ms": {timer: time_ms * draw.gauss(1, noise) for timer, time_ms in vars(result.latency_ms).items()},
        }
    return models


def _input(entry):
    tensor = entry.type.tensor_type
    return [
        entry.name,
        [side.dim_value for side in tensor.shape.dim],
        onnx.TensorProto.DataType.Name(tensor.elem_type).lower(),
    ]
