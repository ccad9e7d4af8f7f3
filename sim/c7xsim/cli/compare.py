"""`c7xsim compare`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.studies import compare
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command("compare")
@flags.simulation
@click.argument("trace")
@flags.output
def command(model: str, trace: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Simulated layers beside a board trace or TI's estimator CSV."""
    return deliver(compare(model, trace, **options), as_json, out)
