"""A stand-in for TI's ONNX Runtime, written from TI's documentation. It needs only NumPy, and runs no network.

The JSON file that $STAND_IN names describes each model, by the stem of its file: its `inputs`, its `subgraphs`, the
`nodes` that are offloaded, its times in `ms`, and any `compile_fault`, `run_fault` or `prints_at_exit`. Beside that
file, `calls.jsonl` records each session and frame, and a file `stuck` stands for a C7x that answers nothing until the
board is restarted.
"""

import atexit
import enum
import json
import os
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

_SCENARIO = Path(os.environ["STAND_IN"])
_STUCK = _SCENARIO.with_name("stuck")
_COLD_CALLS = 3  # these take ten times as long
_DISTURBED_EVERY = 7  # and so does each such call, so that only a median is right
_COPY_SHARE = 0.25  # of the time that only Python's clock sees, for each of the two copies

_clock = threading.local()
time.perf_counter = lambda: getattr(_clock, "ns", 0) / 1e9  # time passes only in a call


class GraphOptimizationLevel(enum.Enum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_ALL = 99


class SessionOptions:
    graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
    intra_op_num_threads = 0


def get_available_providers():
    return ["TIDLCompilationProvider", "TIDLExecutionProvider", "CPUExecutionProvider"]


def _record(**event):
    with _SCENARIO.with_name("calls.jsonl").open("a") as file:
        file.write(json.dumps(event) + "\n")


def _suffer(fault):
    if fault == "error":
        raise RuntimeError("TIDL refuses this network")
    if fault == "exit":
        os._exit(2)  # the status that the scripts give for bad input
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if fault == "stick":
        _STUCK.touch()
    if fault in ("hang", "stick"):
        time.sleep(600)
    if fault in ("reset", "interrupt"):
        os.kill(os.getppid(), signal.SIGKILL if fault == "reset" else signal.SIGTERM)  # the script that started us
        time.sleep(0 if fault == "reset" else 600)
        os._exit(1)


class InferenceSession:
    def __init__(self, path, sess_options, providers, provider_options):
        assert Path(path).is_file()
        assert providers[1:] == ["CPUExecutionProvider"] and provider_options[1:] == [{}]
        self._name = Path(path).stem
        self._model = json.loads(_SCENARIO.read_text())[self._name]
        self._providers = providers
        self._options = provider_options[0]
        self._artifacts = Path(self._options["artifacts_folder"])
        self._optimisation = sess_options.graph_optimization_level.name
        self._compiles = providers[0] == "TIDLCompilationProvider"
        self._calls = 0
        if self._model.get("prints_at_exit"):  # as C's buffered output does
            atexit.register(print, "TIDL is closing")
        _record(model=self._name, provider=providers[0], options=self._options, soc=os.environ.get("SOC"))
        if self._compiles:
            self._check_compiler()
        else:
            assert (self._artifacts / "optimisation").read_text() == self._optimisation
            if _STUCK.exists():
                raise RuntimeError("the C7x does not answer")

    def _check_compiler(self):
        assert self._artifacts.is_dir() and not any(self._artifacts.iterdir())
        assert self._options["tidl_tools_path"] in os.environ["LD_LIBRARY_PATH"].split(":")
        assert not any(isinstance(value, list) for value in self._options.values())
        heads = self._options.get("object_detection:meta_layers_names_list")
        assert heads is None or Path(heads).is_file()

    def get_providers(self):
        return self._providers[1:] if self._model.get("run_fault") == "fall_back" else self._providers

    def get_inputs(self):
        return [SimpleNamespace(name=name, shape=shape, type=f"tensor({kind})") for name, shape, kind in self._inputs()]

    def _inputs(self):
        return self._model["inputs"]

    def run(self, outputs, feeds):
        for name, shape, kind in self._inputs():
            assert list(feeds[name].shape) == shape and feeds[name].dtype == {"float": "float32"}.get(kind, kind)
        self._calls += 1
        if self._compiles:
            corners = {name: values.reshape(-1)[[0, -1]].tolist() for name, values in feeds.items()}
            _record(model=self._name, corners=corners)
            if self._calls == self._options.get("advanced_options:calibration_frames", 20):
                self._write_artifacts()
        else:
            _suffer(self._model.get("run_fault"))
            self._pass_time()
        return []

    def _write_artifacts(self):
        (self._artifacts / "tempDir").mkdir()
        _suffer(self._model.get("compile_fault"))
        subgraphs, nodes = self._model["subgraphs"], self._model["nodes"]
        allowed = [subgraphs]
        for number in range(subgraphs):
            (self._artifacts / f"subgraph_{number}_tidl_net.bin").touch()
            (self._artifacts / f"subgraph_{number}_tidl_io_1.bin").touch()
            layers = self._artifacts / f"tempDir/subgraph_{number}_tidl_net.bin.layer_info.txt"
            layers.write_text(f"0 0 input\n1 1 layer_{number}\n")
            indices = range(number, nodes, subgraphs)
            allowed += [len(indices), *indices]
        (self._artifacts / "allowedNode.txt").write_text("\n".join(map(str, allowed)))
        (self._artifacts / "optimisation").write_text(self._optimisation)

    def _pass_time(self):
        is_slow = self._calls <= _COLD_CALLS or self._calls % _DISTURBED_EVERY == 0
        is_paired = threading.current_thread() is not threading.main_thread()
        factor = (10 if is_slow else 1) * (2 if is_paired else 1)
        c7x, invoke, python = (1e6 * factor * self._model["ms"][timer] for timer in ("c7x", "invoke", "python"))
        subgraphs = self._model["subgraphs"]
        edge_copy = _COPY_SHARE * (python - invoke)
        inner_copy = (invoke - c7x) / (4 * subgraphs)
        start = getattr(_clock, "ns", 0)
        stamps = {"ts:run_start": start, "ts:run_end": start + invoke + 2 * edge_copy}
        now = start
        for number in range(subgraphs):
            spans = {
                "copy_in": edge_copy if number == 0 else inner_copy,
                "proc": c7x / subgraphs,
                "copy_out": edge_copy if number == subgraphs - 1 else inner_copy,
            }
            for part, span in spans.items():
                key = f"ts:subgraph_out{subgraphs - number}_{part}"  # an id is text, and says nothing of the order
                stamps[f"{key}_start"], stamps[f"{key}_end"] = now, now + span
                now += span
        self._data = {key: round(ns) for key, ns in sorted(stamps.items())}
        if self._model.get("run_fault") != "emulation":
            self._data |= {"ddr:read_start": 50, "ddr:read_end": 1050, "ddr:write_start": 70, "ddr:write_end": 570}
        _clock.ns = start + python
        if is_paired:
            time.sleep(0.001)  # so that the other thread gets its turn

    def get_TI_benchmark_data(self):
        assert os.environ["TIDL_RT_PERFSTATS"] == os.environ["TIDL_RT_DDR_STATS"] == "1"
        return self._data
