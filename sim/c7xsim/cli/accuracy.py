"""The commands `compare`, `validate` and `calibrate`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import accuracy as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar

_networks = click.option(
    "--networks", metavar="DIR", help="Look for the table's models here.  [default: beside the table]"
)


@click.command()
@flags.simulation
@click.argument("trace")
@flags.output
def compare(model: str, trace: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Set each simulated layer beside a board's time for it.

    TRACE is the layer trace that TIDL prints on a board with debug_level 1, or the CSV of TI's estimator.
    """
    return deliver(api.compare(model, trace, **options), as_json, out)


@click.command()
@click.argument("table")
@_networks
@click.option(
    "--cross", is_flag=True, help="Also refit with each family of networks left out. This takes about a minute."
)
@flags.jobs
@flags.output
def validate(table: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Measure the simulator's error against a board's timings.

    TABLE is a CSV with the columns model, device, timer and latency_ms, or a table that a kit's script wrote.
    """
    with progress_bar() as progress:
        validation = api.validate(table, progress=progress, **options)
    return deliver(validation, as_json, out)


@click.command()
@click.argument("table")
@_networks
@click.option(
    "--start",
    metavar="priors|shipped",
    help="Pull the fit toward these values.  [default: shipped, unless the table is large and has many chips]",
)
@click.option(
    "--model",
    metavar="FILE",
    help="Name the network, if TABLE is a board's layer trace. The options below go with it.",
)
@flags.compilation
@flags.jobs
@flags.as_json
@flags.out("Write DEVICE.yaml for each device, and the report.")
def calibrate(table: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Fit the simulator's constants to a board's timings.

    TABLE is the timings.csv of a kit from `c7xsim probe`, a table as for `c7xsim validate`, or a board's layer
    trace. Give the file that --out writes to --device.
    """
    with progress_bar() as progress:
        calibration = api.calibrate(table, progress=progress, **options)
    return deliver(calibration, as_json, out, makes="the fitted device file")
