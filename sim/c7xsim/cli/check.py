"""`c7xsim check`."""

from pathlib import Path
from typing import Any

import click

from c7xsim import api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, verdict_status
from c7xsim.report.view_run import run_view


@click.command("check")
@flags.simulation
@flags.strict
@flags.output
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Will it run? Verdict, findings, memory and buffers."""
    result = api.check(model, **options)
    return deliver(result, as_json, out, run_view(result, layers=False)) or verdict_status([result.verdict], strict)
