"""The commands `advise` and `fix`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import fixing as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar, result_status
from c7xsim.report.folder import check_writable
from c7xsim.results.fix import CONFIG_FILE, IMPORT_FILE, MODEL_FILE, README_FILE, SCRIPT_FILE


@click.command()
@flags.study
def advise(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Rank changes to a network or its options by their gain.

    Each change is simulated. MODEL is as for `c7xsim run`.
    """
    with progress_bar() as progress:
        advice = api.advise(model, progress=progress, **options)
    return deliver(advice, as_json, out) or int(strict and advice.baseline.verdict != "runs")


@click.command()
@flags.simulation
@click.option("--retrain", is_flag=True, help="Also make changes that alter the values, and so need retraining.")
@click.option("--detect", is_flag=True, help="Hand a YOLO head to TIDL's detection layer, and write its prototxt.")
@click.option("--cut", is_flag=True, help="End the model at its head convolutions, and write the rest as decode.onnx.")
@click.option("--only", multiple=True, metavar="IDS", help="Make no changes but these.")
@click.option("--skip", multiple=True, metavar="IDS", help="Do not make these changes.")
@click.option("--images", metavar="DIR", help="Calibrate on these pictures or .npy files, and keep the signal on them.")
@flags.signal
@flags.fps
@click.option("--strict", is_flag=True, help="Exit with 1 unless the result `runs`, and any --fps and --min-snr hold.")
@flags.allow_arm
@flags.as_json
@flags.out("Write model.onnx, its configs, a README and the report.")
def fix(model: str, strict: bool, allow_arm: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Write the fastest model and options that compute the same.

    Rewrites and compile options are chosen by simulating them on the device. MODEL is never changed.
    """
    if out:  # a refusal should not wait for the search
        for_onnx = (MODEL_FILE, SCRIPT_FILE) if model.lower().endswith(".onnx") else ()
        check_writable(out, (CONFIG_FILE, IMPORT_FILE, README_FILE, "report.html", "result.json", *for_onnx))
    with progress_bar() as progress:
        fixed = api.fix(model, progress=progress, **options)
    deliver(fixed, as_json, out, makes="the package, and gives the commands that compile it")
    if not strict:
        return 0
    return result_status(fixed.after, strict, allow_arm) or int(not (fixed.holds_fps and fixed.keeps_signal))
