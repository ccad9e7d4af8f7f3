"""Time a kit's compiled probes on the board, and write timings.csv and pair_timings.csv.

Written by c7xsim from TI's documentation. It has been run against a stand-in, and never on a real board.

Each probe runs in a child process. measured.json records each before it starts and when it ends, so a probe that hangs,
crashes or resets the board loses only itself, and a second start goes on from there.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import math
import os
import platform
import re
import signal
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SCHEMA = 1
RECORD = HERE / "measured.json"
DEVICE_TREE = Path("/proc/device-tree/compatible")
PROVIDER = "TIDLExecutionProvider"
STATISTICS_ON = {"TIDL_RT_PERFSTATS": "1", "TIDL_RT_DDR_STATS": "1", "TIDL_RT_ONNX_VARDIM": "1"}  # as TI's runner sets
SOCS = {  # J742S2 comes first, since its device tree may name J784S4 too
    "j742s2": "j742s2",
    "j721e": "tda4vm",
    "j721s2": "am68a",
    "j784s4": "am69a",
    "j722s": "am67a",
    "am62a": "am62a",
}
TIMERS = ("c7x", "invoke", "python")
WARM_UPS = 5
LEAST_RUNS = 10
MOST_RUNS = 100
ENOUGH_S = 2  # of calls, after which a slow probe stops short of MOST_RUNS
RESULT_MARK = "c7xsim result: "
USAGE_MARK = "c7xsim cannot go on: "  # in a child's log; TI's libraries may print after it, or exit with any status
UNFINISHED = {"status": "board_reset", "detail": "The board or this script stopped while the probe ran."}
BAD_INPUT = 2
NEEDS_RESTART = 3

Json = dict[str, Any]


class UsageError(Exception):
    """The user must change something before anything can be timed."""


def main() -> int:
    """Return 0 if every probe was timed, 1 if some were not, 2 for bad input, and 3 if the board must be restarted."""
    arguments = parse_arguments()
    for stop in (signal.SIGTERM, signal.SIGHUP):  # a closed terminal is no fault of the probe
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    try:
        if arguments.child:
            networks = json.load(sys.stdin)
            result = time_alone(networks[0]) if len(networks) == 1 else time_together(networks)
            print(f"{RESULT_MARK}{json.dumps(result)}", flush=True)
            return 0
        return measure_all(arguments)
    except UsageError as error:
        print(f"{USAGE_MARK if arguments.child else ''}{error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        if arguments.child:
            raise
        print(f"{error.filename or HERE}: {error.strerror}.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted. Start again to go on from here.", file=sys.stderr)
        return 130


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--timeout", type=positive, default=180, metavar="S", help="Give up on a probe after so long.")
    parser.add_argument("--again", nargs="*", metavar="PROBE", help="Time these once more, or else all that failed.")
    parser.add_argument("--clock-mhz", type=positive, metavar="N", help="State the C7x's clock, if it cannot be read.")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number.")
    return float(text)


def measure_all(arguments: argparse.Namespace) -> int:
    plan = read_json(HERE / "compile.json")
    if not (HERE / "compiled.json").exists():
        raise UsageError(f"{HERE}: nothing is compiled. Run compile.py on a PC first, and copy the whole folder here.")
    kit = Ledger(plan, read_board(arguments.clock_mhz))
    check_board(kit.board, plan)
    for name in arguments.again or ():
        if name not in kit.jobs:
            raise UsageError(f"--again: the kit has no probe {name}. The column `probe` of probes.csv names them.")
    try:
        for number, name in enumerate(kit.jobs, 1):
            is_new = kit.is_due(name, arguments.again)
            if is_new:
                kit.measure(name, arguments.timeout)
            record = kit.record_of(name)
            print(f"[{number}/{len(kit.jobs)}] {name}: {record['status']}. {record['detail']}", flush=True)
            if is_new and not kit.board_survived(name, arguments.timeout):
                print("That may have left the C7x stuck. Restart the board, and start this script again.")
                return NEEDS_RESTART
    finally:
        kit.write_tables()
    timed = sum(kit.record_of(name)["status"] == "ok" for name in kit.jobs)
    print(f"{timed} of {len(kit.jobs)} were timed. Copy timings.csv and pair_timings.csv back to the kit on the PC.")
    return int(timed < len(kit.jobs))


class Ledger:
    """The kit's jobs, each a probe or a pair, and the record of how each has fared."""

    def __init__(self, plan: Json, board: Json) -> None:
        earlier = read_json(RECORD) if RECORD.exists() else {}
        # After a restart, the user may not state the clock again, nor run the script that names the release.
        self.board = {key: value or earlier.get("board", {}).get(key, "") for key, value in board.items()}
        self.probe_rows = read_table(HERE / "probes.csv")
        self.pair_rows = read_table(HERE / "pairs.csv")
        self.compiled: Json = read_json(HERE / "compiled.json")["models"]
        self.records: Json = earlier.get("models", {})
        self.jobs: dict[str, list[Json]] = {model["name"]: [model] for model in plan["models"]}
        by_path = {model["model"]: model for model in plan["models"]}
        for row in self.pair_rows:
            self.jobs.setdefault(row["pair"], []).append({**by_path[row["model"]], "core": int(row["core"])})

    def stamp_of(self, name: str) -> list[str]:
        """Return what changes when the job's networks are compiled anew."""
        return [self.compiled[network["name"]]["stamp"] for network in self.jobs[name]]

    def record_of(self, name: str) -> Json:
        """Return how the job fared, or why it has not run."""
        for network in self.jobs[name]:
            compiled: Json = self.compiled.get(network["name"], {"status": "not_compiled", "detail": ""})
            if compiled["status"] != "ok":
                return {"status": compiled["status"], "detail": compiled["detail"]}
            if network["name"] != name and self.record_of(network["name"])["status"] != "ok":
                return {"status": "not_run", "detail": f"{network['name']} has not run by itself.", "blocked": True}
        record: Json | None = self.records.get(name)
        if record and record["stamp"] == self.stamp_of(name):
            return record
        return {"status": "not_run", "detail": ""}

    def is_due(self, name: str, again: list[str] | None) -> bool:
        """Tell whether to run the job now. `again` names jobs to repeat, or is empty to repeat those that failed."""
        record = self.record_of(name)
        if record["status"] == "not_run":
            return "blocked" not in record
        has_failed = record["status"].startswith(("run_", "board_"))
        if again:
            return name in again and (has_failed or record["status"] == "ok")
        return again is not None and has_failed

    def measure(self, name: str, timeout_s: float) -> None:
        """Record the job as having reset the board, which stands only if it does, and then run it."""
        stamp = {"stamp": self.stamp_of(name)}
        self.save({**self.records, name: {**UNFINISHED, **stamp}})
        try:
            self.records[name] = {**run_apart(name, self.jobs[name], timeout_s), **stamp}
        finally:
            self.save(self.records)

    def board_survived(self, name: str, timeout_s: float) -> bool:
        """After a failure, run a probe that has worked, so that a stuck C7x does not cost all the later probes."""
        status = self.record_of(name)["status"]
        if status == "ok":
            return True
        working = next((other for other in self.jobs if self.record_of(other)["status"] == "ok"), None)
        if working is None:
            return bool(status == "run_failed")
        return bool(run_apart(working, self.jobs[working], timeout_s)["status"] == "ok")

    def save(self, records: Json) -> None:
        write_durably(RECORD, json.dumps({"schema": SCHEMA, "board": self.board, "models": records}, indent=1))

    def write_tables(self) -> None:
        write_table(HERE / "timings.csv", [self.timing_row(row) for row in self.probe_rows])
        write_table(HERE / "pair_timings.csv", [self.pair_row(row) for row in self.pair_rows])

    def timing_row(self, row: Json) -> Json:
        record = self.record_of(row["probe"])
        nodes = self.compiled.get(row["probe"], {}).get("nodes")
        return {
            **row,
            "latency_ms": record.get("median_ms", {}).get(row["timer"]) or None,
            "status": record["status"],
            "detail": record["detail"],
            "subgraphs": record.get("subgraphs"),
            "offloaded_nodes": nodes,
            "not_offloaded": None if nodes is None else max(0, int(row["expected_nodes"]) - nodes) or None,
            "runs": record.get("runs"),
            "spread": record.get("spread", {}).get(row["timer"]),
            "ddr_bytes": record.get("ddr_bytes"),
            **self.board,
        }

    def pair_row(self, row: Json) -> Json:
        record = self.record_of(row["pair"])
        return {
            **row,
            "latency_ms": record.get("together_ms", {}).get(row["model"]),
            "status": record["status"],
            "detail": record["detail"],
            "alone_ms": record.get("alone_ms", {}).get(row["model"]),
            **self.board,
        }


def read_json(path: Path) -> Json:
    try:
        document: Json = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from None
    if not isinstance(document, dict) or document.get("schema") != SCHEMA or "models" not in document:
        raise UsageError(f"{path}: this script reads only files with `models` and a `schema` of {SCHEMA}.")
    return document


def read_table(path: Path) -> list[Json]:
    try:
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from None
    if any(row.get("schema") != str(SCHEMA) for row in rows):
        raise UsageError(f"{path}: this script reads the table only as c7xsim wrote it, with a `schema` of {SCHEMA}.")
    return rows


def write_table(path: Path, rows: list[Json]) -> None:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({**row, "detail": row["detail"].lstrip("=+-@ \t")})  # a spreadsheet would run it as a formula
    write_durably(path, buffer.getvalue())


def write_durably(path: Path, text: str) -> None:
    """Replace the file in one step, and wait until the disk has it, since the board may reset at any moment."""
    draft = path.with_suffix(".part")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def read_board(clock_mhz: float | None) -> Json:
    """Return the SoC, the release and the C7x's clock. Each is empty if it cannot be read."""
    compatible = DEVICE_TREE.read_text(errors="replace") if DEVICE_TREE.is_file() else ""
    return {
        "board_soc": next((chip for word, chip in SOCS.items() if word in compatible), ""),
        "board_sdk": os.environ.get("EDGEAI_SDK_VERSION") or os.environ.get("EDGEAI_VERSION", ""),
        "board_clock_mhz": clock_mhz or read_clock_mhz() or "",
    }


def read_clock_mhz() -> float | None:
    """The layout of k3conf's table is not documented, so this takes any plausible rate in Hz on a C7x's line."""
    try:
        table = subprocess.run(["k3conf", "dump", "processor"], capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"C7[1X].*?\b(\d{9,10})\b", table, re.IGNORECASE)
    return int(found[1]) / 1e6 if found else None


def check_board(board: Json, plan: Json) -> None:
    """Refuse a board on which the kit's artifacts cannot run, and say what could not be read."""
    if board["board_soc"] not in ("", plan["soc"]):
        raise UsageError(f"This board is a {board['board_soc']}, but the kit is for {plan['soc']}. Make one for it.")
    try:
        import onnxruntime
    except ImportError as error:
        raise UsageError(f"TI's ONNX Runtime cannot be imported: {error}. It comes with TI's Edge AI SDK.") from None
    if PROVIDER not in onnxruntime.get_available_providers():
        raise UsageError(f"This ONNX Runtime has no {PROVIDER}. Use the one that comes with TI's Edge AI SDK.")
    soc, sdk, clock = (board[key] or "unknown" for key in ("board_soc", "board_sdk", "board_clock_mhz"))
    print(f"Board: SoC {soc}, release {sdk}, C7x clock in MHz {clock}. The kit is for {plan['soc']}, {plan['sdk']}.")


def run_apart(name: str, networks: list[Json], timeout_s: float) -> Json:
    """Time one or two networks in a child process, and return the times or how it failed."""
    for network in networks:
        for path in (HERE / network["model"], HERE / network["artifacts"]):
            if not path.exists():
                raise UsageError(f"{path}: it is missing. Copy the whole kit to the board.")
    log = HERE / "logs" / f"{name}.run.log"
    log.parent.mkdir(exist_ok=True)
    command = [sys.executable, __file__, "--child"]
    with log.open("wb") as file:
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=file, env=STATISTICS_ON | os.environ
        )
    try:
        child.communicate(json.dumps(networks).encode(), timeout_s)
    except subprocess.TimeoutExpired:
        return {"status": "run_hung", "detail": f"It had not ended after {timeout_s:g} s."}
    finally:
        child.kill()
        with suppress(subprocess.TimeoutExpired):  # a process that waits in a driver cannot be killed
            child.wait(10)

    text = log.read_text(errors="replace")
    if refusal := re.search(f"{USAGE_MARK}(.*)", text):
        raise UsageError(refusal[1])
    last_line = text.strip().rpartition("\n")[2]
    if child.returncode < 0:
        return {"status": "run_crashed", "detail": f"It died of signal {-child.returncode}. {last_line}".strip()}
    result = re.search(f"{RESULT_MARK}(.*)", text)
    if child.returncode or not result:
        return {"status": "run_failed", "detail": last_line}
    return {"status": "ok", **json.loads(result[1])}


class LoadedNetwork:
    """A network that is loaded and warmed up."""

    def __init__(self, network: Json) -> None:
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # as when compiling
        settings.intra_op_num_threads = 1
        options: Json = {"artifacts_folder": str(HERE / network["artifacts"])}
        if network.get("core", 1) > 1:
            options["core_number"] = network["core"]
        self.session = onnxruntime.InferenceSession(
            str(HERE / network["model"]),
            settings,
            providers=[PROVIDER, "CPUExecutionProvider"],
            provider_options=[options, {}],
        )
        if PROVIDER not in self.session.get_providers():  # ONNX Runtime falls back to the Arm without an error
            raise RuntimeError(f"{PROVIDER} did not take the network.")
        self.inputs = {entry.name: noise(entry) for entry in self.session.get_inputs()}
        for _ in range(WARM_UPS):
            self.call_ms()

    def call_ms(self) -> float:
        """Run the network once, and return the time by Python's clock."""
        start = time.perf_counter()
        self.session.run(None, self.inputs)
        return 1e3 * (time.perf_counter() - start)


def noise(entry: Any) -> Any:
    """Wider integers are taken to be indices, for which only 0 is sure to be valid."""
    import numpy as np

    kind = entry.type[len("tensor(") : -1]
    low, high = {"uint8": (0, 255), "int8": (-128, 127)}.get(kind, (-1, 1))
    shape = [side if isinstance(side, int) else 1 for side in entry.shape]
    return np.random.default_rng(0).uniform(low, high, shape).astype("float32" if kind == "float" else kind)


def is_enough(times_ms: list[float]) -> bool:
    return len(times_ms) >= MOST_RUNS or (len(times_ms) >= LEAST_RUNS and sum(times_ms) >= 1e3 * ENOUGH_S)


def time_alone(job: Json) -> Json:
    """Return the median and the spread of each timer."""
    network = LoadedNetwork(job)
    times_ms: dict[str, list[float]] = {timer: [] for timer in TIMERS}
    ddr_bytes = []
    while not is_enough(times_ms["python"]):
        times_ms["python"].append(network.call_ms())
        data = network.session.get_TI_benchmark_data()
        c7x_ms, invoke_ms = runtime_timers_ms(data)
        times_ms["c7x"].append(c7x_ms)
        times_ms["invoke"].append(invoke_ms)
        if "ddr:read_end" in data:
            ddr_bytes.append(span(data, "ddr:read") + span(data, "ddr:write"))
        elif platform.machine() == "x86_64":
            raise UsageError("This is TI's emulation on a PC, whose times mean nothing. Run this script on the board.")

    median_ms, spread = {}, {}
    for timer, times in times_ms.items():
        lower, middle, upper = statistics.quantiles(times)
        median_ms[timer] = round(middle, 5)
        spread[timer] = round((upper - lower) / middle, 4) if middle else None
    return {
        "detail": f"A call takes {median_ms['invoke']:.3f} ms.",
        "median_ms": median_ms,
        "spread": spread,
        "runs": len(times_ms["python"]),
        "subgraphs": len(subgraphs_in(data)),
        "ddr_bytes": statistics.median_low(ddr_bytes) if ddr_bytes else None,
    }


def span(data: Json, name: str) -> int:
    return int(data[f"{name}_end"]) - int(data[f"{name}_start"])


def subgraphs_in(data: Json) -> list[str]:
    """Return the start of each subgraph's keys, in the order in which they ran."""
    starts = sorted((key for key in data if key.endswith("_proc_start")), key=lambda key: data[key])
    return [key[: -len("_proc_start")] for key in starts]


def runtime_timers_ms(data: Json) -> tuple[float, float]:
    """Return the C7x's time, and the call's without the copies of its inputs and outputs.

    With one subgraph these are TI's "subgraph" and "core" times. With more, the copies between them stay in the call.
    """
    subgraphs = subgraphs_in(data)
    c7x_ns = sum(span(data, f"{subgraph}_proc") for subgraph in subgraphs)
    invoke_ns = span(data, "ts:run")
    if subgraphs:
        invoke_ns -= span(data, f"{subgraphs[0]}_copy_in") + span(data, f"{subgraphs[-1]}_copy_out")
    return c7x_ns / 1e6, invoke_ns / 1e6


def time_together(jobs: list[Json]) -> Json:
    """Return each network's mean time alone, and while the other is called back to back from another thread."""
    networks = {job["model"]: LoadedNetwork(job) for job in jobs}

    def mean_ms(network: LoadedNetwork, done: threading.Event, everyone: list[threading.Event]) -> float:
        times_ms = []
        try:
            while not all(event.is_set() for event in everyone):
                times_ms.append(network.call_ms())
                if is_enough(times_ms):
                    done.set()
        finally:
            done.set()
        return round(statistics.mean(times_ms[1:-1]), 5)  # the first and the last call may have run partly alone

    alone_ms = {}
    for model, network in networks.items():
        done = threading.Event()
        alone_ms[model] = mean_ms(network, done, [done])
    events = {model: threading.Event() for model in networks}
    with ThreadPoolExecutor(len(networks)) as threads:
        means = {model: threads.submit(mean_ms, networks[model], events[model], [*events.values()]) for model in events}
    return {"detail": "", "alone_ms": alone_ms, "together_ms": {model: mean.result() for model, mean in means.items()}}


if __name__ == "__main__":
    sys.exit(main())
