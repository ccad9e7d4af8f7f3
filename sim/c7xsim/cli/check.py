"""`c7xsim check`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.simulation import check
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, result_status
from c7xsim.report.views import run


@click.command("check")
@flags.simulation
@flags.fps
@flags.strict
@flags.output
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Will it run? Verdict, findings, memory and buffers."""
    result = check(model, **options)
    deliver(result, as_json, out, run.view(result, layers=False))
    return result_status(result, strict)
