"""`c7xsim choose`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.products import choose
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar


@click.command("choose")
@click.argument("workload")
@flags.release
@flags.jobs
@click.option("--strict", is_flag=True, help="Exit with 1 unless some chip will do.")
@flags.output
def command(workload: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Which is the least chip that a workload holds on?

    WORKLOAD is as for `c7xsim system`. Its device and cores are set aside: every built-in chip is tried, each with
    its best placement.
    """
    with progress_bar() as progress:
        choice = choose(workload, progress=progress, **options)
    status = deliver(choice, as_json, out)
    return 1 if strict and choice.least is None else status
