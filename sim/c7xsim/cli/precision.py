"""The command `precision`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import precision as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar, result_status
from c7xsim.report.folder import check_writable
from c7xsim.results.precision import EMULATED_FILE


@click.command()
@flags.simulation
@click.option(
    "--images",
    required=True,
    metavar="DIR",
    help="Read pictures here, or .npy files that each hold one input as the network takes it.",
)
@flags.signal
@flags.fps
@click.option("--strict", is_flag=True, help="Exit with 1 unless --min-snr is reached, it `runs`, and any --fps holds.")
@flags.allow_arm
@flags.as_json
@flags.out("Write report.html, result.json, layers.csv and emulated.onnx.")
def precision(model: str, strict: bool, allow_arm: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Estimate what 8 bits cost in accuracy, and the fastest way back.

    MODEL is an ONNX file with its trained weights, or a config that names one.
    """
    if out:
        check_writable(out, (EMULATED_FILE, "report.html"))  # so that a refusal does not wait for the search
    with progress_bar() as progress:
        found = api.precision(model, progress=progress, **options)
    deliver(found, as_json, out)
    return int(strict and found.falls_short) or result_status(found.chosen_result, strict, allow_arm)
