"""`c7xsim calibrate`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.accuracy import calibrate
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar


@click.command("calibrate")
@click.argument("table")
@flags.networks
@click.option(
    "--start",
    metavar="priors|shipped",
    help="What the fit is pulled toward.  [default: shipped, unless the table is large]",
)
@click.option(
    "--model", metavar="FILE", help="The network, if TABLE is a board's layer trace. The options below go with it."
)
@flags.compilation
@flags.jobs
@flags.output
def command(table: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Fit the constants to timings, and write DEVICE.yaml under --out."""
    with progress_bar() as progress:
        calibration = calibrate(table, progress=progress, **options)
    return deliver(calibration, as_json, out)
