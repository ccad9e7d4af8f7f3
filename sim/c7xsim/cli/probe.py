"""The command `probe`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import probe as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar
from c7xsim.report.folder import check_writable


@click.command()
@click.argument("models", nargs=-1, metavar="[MODEL]...")
@flags.compilation
@click.option("--model", "network", metavar="FILE", help="Use this network in place of the one that a config names.")
@flags.exact
@flags.as_json
@flags.out("Write the kit: the models, the two scripts and the instructions.")
def probe(models: tuple[str, ...], as_json: bool, out: Path | None, **options: Any) -> int:
    """Write a kit that measures your board, for `calibrate`.

    With models, the probes favour what those lean on, and the models are timed too. --device, --sdk and --set describe
    the board; the other options apply to the models.
    """
    if out:
        check_writable(out, ("README.md", "probes.csv"))  # so that a refusal does not wait for the design
    with progress_bar() as progress:
        kit = api.probe(*models, progress=progress, **options)
    return deliver(kit, as_json, out, makes="the kit")
