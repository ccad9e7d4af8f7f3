"""Make a kit: choose the probes, write their files, and simulate those files as `calibrate` will."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from string import Template

import yaml

from c7xsim import pipeline
from c7xsim.base.errors import InputError, Option
from c7xsim.calibration.documents import device_document
from c7xsim.fixing.package.folder import unpacked
from c7xsim.graph.infer import NodeError
from c7xsim.probing import models
from c7xsim.probing.design import Design
from c7xsim.probing.models import KitModel
from c7xsim.probing.pool import Probe, candidates
from c7xsim.request import Request
from c7xsim.results.probe import Kit, KitConstant, KitPair, KitProbe
from c7xsim.results.simulation import Build, Result
from c7xsim.scripts import compile_json, script_text
from c7xsim.targets.behaviour import USES_SEVERAL_CORES
from c7xsim.targets.loading import chip_names
from c7xsim.targets.options import Options
from c7xsim.uncertainty.sensitivity import sensitivity
from c7xsim.zoo import ZOO

MOST_OWN_MODELS = 10
_PROBES = 140
_DEVICE_FILE = "device.yaml"
_COMPILE_TIMEOUTS_S = {"probe": 600, "check": 3600}


def make_kit(options: Options, own: Sequence[Request], progress: Callable[[int, int], None] | None) -> Kit:
    """Return a kit for the device and release of the user's first model, or else of the options."""
    if len(own) > MOST_OWN_MODELS:
        raise InputError(f"A kit takes at most {MOST_OWN_MODELS} of your models, and {len(own)} were given.")
    board = _board(options, own)
    target = board.target
    own = [request.changed(board.options) for request in own]
    own_builds = [_build_of(request) for request in own]
    usual = [pipeline.compile_and_plan(Request.read(name, board.options)) for name in ZOO]

    design = Design(target.device)
    probes = design.choose(list(candidates(board)), _PROBES, usual, own_builds)
    if not probes:
        raise InputError(Option("device", target.device.name), f": no probe runs there on release {target.sdk}.")
    checks, notes = _checks(own)
    kit_models = [*map(models.of_probe, probes), *checks]

    device_file = _device_file(board)
    files: dict[str, str | bytes] = {_DEVICE_FILE: device_file} if device_file else {}
    rows = []
    for model in kit_models:
        files |= model.files
        rows.append(_row(model, _simulated(model, board.options)))
        if progress:
            progress(len(rows), len(kit_models))
    files |= _scripts(kit_models, board)
    errors = design.errors()
    return Kit(
        device=target.device.name,
        device_column=_DEVICE_FILE if device_file else target.device.name,
        sdk=target.sdk.with_patch,
        probes=tuple(rows),
        pairs=tuple(_pairs(probes, board)),
        constants=tuple(KitConstant(key, before, errors[key]) for key, before in design.prior_errors.items()),
        notes=tuple(notes),
        contents=files,
        sources=tuple(Path(request.network.source.given) for request in own if request.network.source.given),
    )


def _board(options: Options, own: Sequence[Request]) -> Request:
    """Return a request that has only the device and the release among its options."""
    first = own[0] if own else Request.read(next(iter(ZOO)), options)
    chosen = Options(device=first.options.device, sdk=first.target.sdk, overrides=first.options.overrides)
    board = Request.read(next(iter(ZOO)), dataclasses.replace(chosen, device=chosen.device or first.target.device.name))
    device = board.target.device
    if device.chip not in chip_names():
        cause = f": TI's tools compile only for {', '.join(chip_names())}. Name one as the file's `chip`."
        raise InputError(Option("device", device.name), cause)
    return board


def _build_of(request: Request) -> Build:
    """Return the build of a user's model. One that cannot run leans on nothing, and is refused."""
    result = pipeline.simulate(request)
    if result.verdict == "fails" or not result.detail or not result.detail.build:
        raise InputError(f"{result.model}: it fails on {result.device}, so it cannot be timed. {_first_error(result)}")
    return result.detail.build


def _first_error(result: Result) -> str:
    return next(finding.message for finding in result.findings if finding.severity == "error")


def _checks(own: Sequence[Request]) -> tuple[list[KitModel], list[str]]:
    """Return those of the user's models that the scripts can time, and a note on each of the others."""
    checks, notes = [], []
    for number, request in enumerate(own, 1):
        source = request.network.source
        left_out = f"{source.name} guided the choice of probes, but is not timed"
        if source.model.format != "onnx":
            notes.append(f"{left_out}: the scripts take only ONNX.")
            continue
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", Path(source.name).stem)[:40]
        try:
            checks.append(models.of_own(f"check{number}_{stem}", request))
        except (InputError, NodeError) as error:
            notes.append(f"{left_out}: {error}")
            continue
        if not source.model.has_weights:
            notes.append(f"{source.name} has no weights, so the kit's copy has made-up ones.")
        if source.heads:
            notes.append(f"{source.name} is timed on noise, so its detection layer may take another time on pictures.")
    return checks, notes


def _simulated(model: KitModel, board: Options) -> Result:
    """Simulate the model's files with the table's columns, so that no figure can drift from the files."""
    target = model.target
    columns = dataclasses.replace(board, flow="osrt", bits=target.bits, batch=target.batch, cores=target.cores)
    with unpacked({Path(path).name: content for path, content in model.files.items()}) as folder:
        return pipeline.simulate(Request.read(folder / Path(model.path).name, columns))


def _row(model: KitModel, result: Result) -> KitProbe:
    if result.latency_ms is None or result.nodes is None:
        raise InputError(f"{model.name}: it fails under ONNX Runtime on {result.device}. {_first_error(result)}")
    return KitProbe(
        name=model.name,
        model=model.path,
        family=model.family,
        role=model.role,
        bits=result.bits,
        batch=result.batch,
        cores=result.cores,
        predicted_ms=result.latency_ms,
        subgraphs=result.subgraphs or 0,
        offloaded_nodes=result.nodes.offloaded,
    )


def _device_file(board: Request) -> str:
    """Return a device file that stands for the user's file or changed figures anywhere, or "" for a built-in device."""
    if board.description.is_built_in and not board.options.overrides:
        return ""
    document = device_document(board.target, board.description, {}, board.description.uncertainty)
    return yaml.safe_dump(document, sort_keys=False)


def _scripts(kit_models: Sequence[KitModel], board: Request) -> dict[str, str]:
    """Return the two scripts, what they read, and the instructions."""
    chip, sdk = board.target.device.chip, board.target.sdk.with_patch
    jobs = [
        {
            "name": model.name,
            "model": models.onnx_path(model.name),
            "artifacts": f"artifacts/{model.name}",
            "options": model.options,
            "calibration": {"noise": True},
            "timeout_s": _COMPILE_TIMEOUTS_S[model.role],
        }
        for model in kit_models
    ]
    instructions = Template(Path(__file__).with_name("instructions.md").read_text(encoding="utf-8"))
    return {
        "README.md": instructions.substitute(chip=chip.upper(), sdk=sdk, count=len(jobs)),
        "compile.py": script_text("compile.py"),
        "compile.json": compile_json(chip, sdk, jobs),
        "measure.py": script_text("measure.py"),
    }


def _pairs(probes: Sequence[Probe], board: Request) -> Iterator[KitPair]:
    """Pair the probe that leans most on DDR with the next, and with the one that leans most on the MMA."""

    def share(probe: Probe, *keys: str) -> float:
        time = sensitivity(probe.build.plan, probe.build.target).python
        return sum(abs(time.slopes.get(key, 0)) for key in keys) / time.ms

    plain_options = Options(bits=8).over(board.options)
    plain = [probe for probe in probes if probe.build.request.options == plain_options]
    by_ddr = sorted(plain, key=lambda probe: -share(probe, "timing.ddr_efficiency", "timing.dma_ddr_gb_s"))
    by_mma = sorted(by_ddr[2:], key=lambda probe: -share(probe, "timing.mma_stall_factor"))
    has_cores = board.target.device.core.count > 1 and USES_SEVERAL_CORES.on(board.target.rules)
    for other in (*by_ddr[1:2], *by_mma[:1]):
        for core in (1, 2) if has_cores else (1,):
            yield KitPair(models.onnx_path(by_ddr[0].name), models.onnx_path(other.name), core)
