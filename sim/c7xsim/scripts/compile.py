"""Compile the models of compile.json with TI's ONNX Runtime, on an x86 Linux PC.

Written by c7xsim from TI's documentation. It has been run against a stand-in, and never against TI's compiler.

Each model in compile.json has a `name`, the paths `model` and `artifacts`, TI's `options`, and a `calibration` with
`images`, `mean`, `scale` and `reverse_channels`, or with `noise`. Flags override the calibration. compiled.json records
how each model fared and what TI's compiler offloaded, and a second start goes on from there.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SCHEMA = 1
RECORD = HERE / "compiled.json"
PROVIDER = "TIDLCompilationProvider"
FRAMES_KEY = "advanced_options:calibration_frames"
HEADS_KEY = "object_detection:meta_layers_names_list"
USUAL_FRAMES = 20  # TI's default
SUFFIXES = (".npy", ".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".gif")
SOC_NAMES = {  # the first is the one that TI's tools expect in $SOC
    "tda4vm": ("am68pa", "j721e", "tda4vm"),
    "am68a": ("am68a", "j721s2"),
    "am69a": ("am69a", "j784s4"),
    "j742s2": ("am69a", "j784s4", "j742s2"),
    "am62a": ("am62a",),
    "am67a": ("am67a", "j722s"),
}
UNFINISHED = {"status": "compile_crashed", "detail": "The PC or this script stopped while the model was compiled."}
USAGE_MARK = "c7xsim cannot go on: "  # in a child's log; TI's libraries may print after it, or exit with any status
BAD_INPUT = 2

Json = dict[str, Any]


class UsageError(Exception):
    """The user must change something before anything can be compiled."""


def main() -> int:
    """Return 0 if every model compiled, 1 if some did not, and 2 if the input or the tools cannot be used."""
    arguments = parse_arguments()
    for stop in (signal.SIGTERM, signal.SIGHUP):  # a closed terminal is no fault of the model
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    try:
        if arguments.child:
            compile_here(json.load(sys.stdin))
            return 0
        return compile_all(arguments)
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
    def numbers(text: str) -> list[float]:
        return [float(word) for word in text.split(",")]

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    frames = parser.add_mutually_exclusive_group()
    frames.add_argument(
        "--images",
        metavar="DIR",
        help="Calibrate on these pictures or .npy files. Several inputs need a subfolder each.",
    )
    frames.add_argument("--noise", action="store_true", help="Calibrate on noise: fit for timing, and nothing else.")
    parser.add_argument("--mean", type=numbers, metavar="A,B,C", help="A picture becomes (pixel - mean) * scale.")
    parser.add_argument("--scale", type=numbers, metavar="A,B,C", help="See --mean.")
    parser.add_argument("--timeout", type=positive, metavar="S", help="Give up on a model after this many seconds.")
    parser.add_argument("--again", action="store_true", help="Try the models that failed once more.")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number.")
    return float(text)


def compile_all(arguments: argparse.Namespace) -> int:
    plan = read_json(HERE / "compile.json")
    jobs = [job_of(model, arguments) for model in plan["models"]]
    environment = tools_environment(plan["soc"])
    tools_stamp = stamp_of_tools(Path(environment["TIDL_TOOLS_PATH"]))
    on_noise = sum(not job["frames"] for job in jobs)
    if on_noise:
        print(f"CALIBRATING ON NOISE ({on_noise} of {len(jobs)} models): fit for timing, but the outputs are wrong.")
    print(f"The board needs artifacts from the tools of release {plan['sdk']} for {plan['soc']}.")

    records = read_json(RECORD)["models"] if RECORD.exists() else {}
    for number, job in enumerate(jobs, 1):
        name, stamp = job["name"], stamp_of(job, tools_stamp)
        if not is_settled(records.get(name), job, stamp, arguments.again):
            empty_artifacts(Path(job["artifacts"]), is_ours=name in records)
            save({**records, name: {**UNFINISHED, "stamp": stamp}})
            try:
                outcome = compile_apart(job, environment, arguments.timeout or job["timeout_s"])
            except (KeyboardInterrupt, UsageError, OSError):  # none of these is the model's fault
                save({**records, name: {"status": "not_compiled", "detail": "", "stamp": ""}})
                raise
            records[name] = {**outcome, "stamp": stamp, "calibrated_on": len(job["frames"]) or "noise"}
            save(records)
        print(f"[{number}/{len(jobs)}] {name}: {records[name]['status']}. {records[name]['detail']}", flush=True)

    compiled = sum(records[job["name"]]["status"] == "ok" for job in jobs)
    print(f"{compiled} of {len(jobs)} models compiled. TI's messages are in {HERE / 'logs'}.")
    return int(compiled < len(jobs))


def read_json(path: Path) -> Json:
    try:
        document: Json = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: cannot be read: {error}") from None
    if not isinstance(document, dict) or document.get("schema") != SCHEMA or "models" not in document:
        raise UsageError(f"{path}: this script reads only files with `models` and a `schema` of {SCHEMA}.")
    return document


def save(records: Json) -> None:
    """Replace the record in one step, so that a crash leaves the old one or the new."""
    draft = RECORD.with_suffix(".part")
    with draft.open("w", encoding="utf-8") as file:
        json.dump({"schema": SCHEMA, "models": records}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(RECORD)


def job_of(model: Json, arguments: argparse.Namespace) -> Json:
    """Return all that a child process needs to compile one model, with absolute paths."""
    calibration = model.get("calibration") or {}
    options = {key: ", ".join(value) if isinstance(value, list) else value for key, value in model["options"].items()}
    if options.get(HEADS_KEY):
        options[HEADS_KEY] = str(HERE / options[HEADS_KEY])
    options.setdefault(FRAMES_KEY, USUAL_FRAMES)
    frames = frame_files(calibration, arguments, int(options[FRAMES_KEY]))
    if frames:
        options[FRAMES_KEY] = len(frames)  # TI's compiler writes nothing until it has seen this many
    if not (HERE / model["model"]).is_file():
        raise UsageError(f"{HERE / model['model']}: there is no such file.")
    return {
        "name": model["name"],
        "model": str(HERE / model["model"]),
        "artifacts": str(HERE / model["artifacts"]),
        "options": options,
        "frames": frames,
        "mean": arguments.mean or calibration.get("mean"),
        "scale": arguments.scale or calibration.get("scale"),
        "reverse_channels": bool(calibration.get("reverse_channels")),
        "timeout_s": model.get("timeout_s"),
    }


def frame_files(calibration: Json, arguments: argparse.Namespace, most: int) -> list[dict[str, str]]:
    """Return each frame's files by their folders' names, spread evenly over them, or none if noise was asked for."""
    if arguments.images:
        folder = Path(arguments.images).resolve()
    elif arguments.noise or calibration.get("noise"):
        return []
    elif calibration.get("images"):
        folder = HERE / calibration["images"]
    else:
        raise UsageError(
            "There is nothing to calibrate on. Give --images DIR, with frames like those that the network will see. "
            "Or give --noise, if you only want to time the network: its outputs will then be wrong."
        )
    by_folder = {folder.name: files_in(folder)}
    if not by_folder[folder.name]:
        by_folder = {inner.name: files_in(inner) for inner in sorted(folder.glob("[!.]*")) if files_in(inner)}
    if not by_folder:
        raise UsageError(f"{folder}: there are no pictures and no .npy files there.")
    found = min(map(len, by_folder.values()))
    count = min(most, found)
    return [{name: files[index * found // count] for name, files in by_folder.items()} for index in range(count)]


def files_in(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)


def tools_environment(soc: str) -> dict[str, str]:
    """Return the environment for TI's compiler, after checking that it is there and is for this SoC."""
    tools = Path(os.environ.get("TIDL_TOOLS_PATH", ""))
    if not tools.name or not tools.is_dir():
        raise UsageError(f"Set TIDL_TOOLS_PATH to the folder of TI's tools for {soc}, from edgeai-tidl-tools.")
    versions = tools / "versions.txt"
    claims = {"SOC": os.environ.get("SOC", "")}
    if versions.is_file():
        claims[str(versions)] = versions.read_text(errors="replace")
    for place, text in claims.items():
        words = set(re.findall("[a-z0-9]+", text.lower()))
        named = [chip for chip, names in SOC_NAMES.items() if words.intersection(names)]
        if named and soc in SOC_NAMES and soc not in named:
            raise UsageError(f"{place} names {named[0]}, but these models are for {soc}. Each SoC has its own tools.")
    try:
        import onnxruntime
    except ImportError as error:
        raise UsageError(f"TI's ONNX Runtime cannot be imported: {error}. Install it from edgeai-tidl-tools.") from None
    if PROVIDER not in onnxruntime.get_available_providers():
        raise UsageError(f"This ONNX Runtime has no {PROVIDER}. Install TI's build, from edgeai-tidl-tools.")
    libraries = [str(tools.resolve()), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return {
        "SOC": SOC_NAMES.get(soc, (soc,))[0],
        **os.environ,
        "TIDL_TOOLS_PATH": libraries[0],
        "LD_LIBRARY_PATH": os.pathsep.join(libraries),
    }


def stamp_of_tools(tools: Path) -> str:
    """Return a digest that changes with the release of TI's tools, whose artifacts fit only one firmware."""
    files = [*sorted(tools.glob("*.so")), tools / "versions.txt"]
    return digest_of("", [path for path in files if path.is_file()])


def stamp_of(job: Json, tools_stamp: str) -> str:
    """Return a digest that changes with the model, its options, its frames or the tools, and not with their place."""
    options = dict(job["options"])
    files = [job["model"], *filter(None, [options.pop(HEADS_KEY, "")])]
    for frame in job["frames"]:
        files += frame.values()
    settings = [options, job["mean"], job["scale"], job["reverse_channels"], tools_stamp]
    return digest_of(json.dumps(settings), [Path(file) for file in files])


def digest_of(text: str, files: list[Path]) -> str:
    digest = hashlib.sha256(text.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def is_settled(record: Json | None, job: Json, stamp: str, again: bool) -> bool:
    """Tell whether an earlier start has already dealt with this very model."""
    if record is None or record["stamp"] != stamp:
        return False
    if record["status"] == "ok":
        return count_subgraphs(Path(job["artifacts"])) > 0
    return not again


def empty_artifacts(folder: Path, is_ours: bool) -> None:
    """TI's compiler needs a folder that exists and is empty."""
    if folder.is_dir() and any(folder.iterdir()):
        if not is_ours or HERE not in folder.resolve().parents:
            raise UsageError(f"{folder}: this script did not fill that folder, and will not empty it. Move it.")
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)


def compile_apart(job: Json, environment: dict[str, str], timeout_s: float | None) -> Json:
    """Compile in a child process, so that a crash or a hang loses only this model. Return how it fared."""
    log = HERE / "logs" / f"{job['name']}.compile.log"
    log.parent.mkdir(exist_ok=True)
    command = [sys.executable, __file__, "--child"]
    with log.open("wb") as file:
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=file, env=environment, start_new_session=True
        )
    try:
        child.communicate(json.dumps(job).encode(), timeout_s)
    except subprocess.TimeoutExpired:
        return {"status": "compile_hung", "detail": f"It had not ended after {timeout_s:g} s."}
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # TI's compiler starts programs of its own
        child.wait()

    text = log.read_text(errors="replace")
    if refusal := re.search(f"{USAGE_MARK}(.*)", text):
        raise UsageError(refusal[1])
    last_line = text.strip().rpartition("\n")[2]
    if child.returncode < 0:
        return {"status": "compile_crashed", "detail": f"It died of signal {-child.returncode}. {last_line}".strip()}
    if child.returncode:
        return {"status": "compile_failed", "detail": last_line}
    return offloaded(Path(job["artifacts"]))


def count_subgraphs(artifacts: Path) -> int:
    return len(list(artifacts.glob("*_tidl_net.bin")))


def offloaded(artifacts: Path) -> Json:
    """Return what TI's compiler put on the C7x, as its own files state it."""
    subgraphs = count_subgraphs(artifacts)
    if not subgraphs:
        return {"status": "compile_failed", "detail": "TI's compiler put nothing on the C7x.", "subgraphs": 0}
    layers = []
    for path in sorted(artifacts.glob("tempDir/*.layer_info.txt")):
        layers += [line.split(maxsplit=2)[-1] for line in path.read_text(errors="replace").splitlines() if line.strip()]
    nodes = count_nodes(artifacts / "allowedNode.txt")
    detail = f"Subgraphs on the C7x: {subgraphs}. Nodes in them: {'not stated' if nodes is None else nodes}."
    return {"status": "ok", "detail": detail, "subgraphs": subgraphs, "nodes": nodes, "layers": layers}


def count_nodes(path: Path) -> int | None:
    """The file holds the number of subgraphs, and then for each its number of nodes and their indices."""
    try:
        subgraphs, *numbers = map(int, path.read_text().split())
        nodes = 0
        for subgraph in range(subgraphs):
            nodes += numbers[nodes + subgraph]
    except (OSError, ValueError, IndexError):
        return None
    return nodes


def compile_here(job: Json) -> None:
    """Compile one model in this process. TI's compiler works while the session runs the calibration frames."""
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # as the board must have it
    settings.intra_op_num_threads = 1
    options = {**job["options"], "tidl_tools_path": os.environ["TIDL_TOOLS_PATH"], "artifacts_folder": job["artifacts"]}
    session = onnxruntime.InferenceSession(
        job["model"], settings, providers=[PROVIDER, "CPUExecutionProvider"], provider_options=[options, {}]
    )
    inputs = session.get_inputs()
    for index in range(int(options[FRAMES_KEY])):
        if job["frames"]:
            session.run(None, read_frame(job["frames"][index], inputs, job))
        else:
            session.run(None, {entry.name: noise(entry, index) for entry in inputs})


def shape_of(entry: Any) -> list[int]:
    return [side if isinstance(side, int) else 1 for side in entry.shape]


def type_of(entry: Any) -> str:
    """Return NumPy's name for an input's type, which ONNX Runtime writes as tensor(float)."""
    name: str = entry.type[len("tensor(") : -1]
    return "float32" if name == "float" else name


def noise(entry: Any, seed: int) -> Any:
    """Wider integers are taken to be indices, for which only 0 is sure to be valid."""
    import numpy as np

    low, high = {"uint8": (0, 255), "int8": (-128, 127)}.get(type_of(entry), (-1, 1))
    return np.random.default_rng(seed).uniform(low, high, shape_of(entry)).astype(type_of(entry))


def read_frame(files: dict[str, str], inputs: list[Any], job: Json) -> Json:
    """Return one frame's files as the model's inputs, by name."""
    import numpy as np

    folders = [re.sub(r"[^\w.-]|^\.", "_", entry.name) for entry in inputs]
    if len(inputs) == len(files) == 1:
        folders = list(files)
    if not set(folders) <= set(files):
        raise UsageError(f"{job['name']}: the frames of its inputs must be in subfolders named {', '.join(folders)}.")
    frame = {}
    for index, entry in enumerate(inputs):
        path = Path(files[folders[index]])
        try:
            values = np.load(path) if path.suffix.lower() == ".npy" else read_picture(path, entry, job)
            frame[entry.name] = as_input(values, entry)
        except (OSError, ValueError, EOFError, ImportError) as error:
            raise UsageError(f"{job['name']}: cannot calibrate on {path}: {error}.") from None
    return frame


def as_input(values: Any, entry: Any) -> Any:
    """Return the values in the input's type. One frame is repeated to fill a batch."""
    import numpy as np

    shape = shape_of(entry)
    if list(values.shape) not in (shape, shape[1:], [1, *shape[1:]]):
        raise ValueError(f"it has the shape {list(values.shape)}, and the input {entry.name} takes {shape}")
    return np.ascontiguousarray(np.broadcast_to(values, shape), type_of(entry))


def read_picture(path: Path, entry: Any, job: Json) -> Any:
    """Return the picture stretched to the input's size and in its layout, and normalised if the input is a float."""
    import numpy as np
    from PIL import Image, ImageOps

    sides = shape_of(entry)[1:]
    if len(sides) != 3 or not {sides[0], sides[2]} & {1, 3}:
        raise ValueError(f"the input {entry.name} is no picture, so give .npy files")
    channels_first = sides[0] in (1, 3)
    channels, height, width = sides if channels_first else (sides[2], sides[0], sides[1])
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture).convert("RGB" if channels == 3 else "L")
    resized = upright.resize((width, height), Image.Resampling.BILINEAR)
    pixels = np.asarray(resized, np.float32).reshape(height, width, channels)
    if job["reverse_channels"]:
        pixels = pixels[..., ::-1]
    if type_of(entry) == "int8":
        pixels = pixels - 128
    elif type_of(entry) != "uint8":
        if not all(len(job[key] or ()) in (1, channels) for key in ("mean", "scale")):
            raise ValueError("give the --mean and --scale that it was trained with, as one number or one a channel")
        pixels = (pixels - np.array(job["mean"])) * np.array(job["scale"])
    return pixels.transpose(2, 0, 1) if channels_first else pixels


if __name__ == "__main__":
    sys.exit(main())
