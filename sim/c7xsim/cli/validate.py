"""`c7xsim validate`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.accuracy import validate
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar


@click.command("validate")
@click.argument("table")
@flags.networks
@click.option("--cross", is_flag=True, help="Also refit with each family left out. This takes about a minute.")
@flags.jobs
@flags.output
def command(table: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """The error against measured latencies.

    TABLE is a CSV with the columns model, device, timer and latency_ms.
    """
    with progress_bar() as progress:
        validation = validate(table, progress=progress, **options)
    return deliver(validation, as_json, out)
