"""`c7xsim sweep`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.studies import sweep
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, points_status, progress_bar


@click.command("sweep")
@click.option("--sizes", metavar="HxW,HxW", help="The sizes to try.")
@click.option("--largest", is_flag=True, help="Find the largest size, at the model's aspect ratio, that is safe.")
@flags.fps
@flags.study
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Verdict, time and memory at each input size."""
    with progress_bar() as progress:
        result = sweep(model, progress=progress, **options)
    return deliver(result, as_json, out) or points_status(result.answers, result.wanted_fps, strict)
