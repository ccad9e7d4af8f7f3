"""`c7xsim sweep`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.studies import sweep
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar, study_status


@click.command("sweep")
@click.option("--sizes", metavar="HxW,HxW", help="The sizes to try.")
@click.option("--largest", is_flag=True, help="Find the largest size, at the model's aspect ratio, that does not fail.")
@click.option("--fps", type=float, metavar="N", help="The frame rate to hold.")
@flags.study
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Verdict, time and memory at each input size."""
    with progress_bar() as progress:
        result = sweep(model, progress=progress, **options)
    verdicts = [
        point.verdict for point in result.points if not result.largest or point.settings["size"] == result.largest
    ]
    return deliver(result, as_json, out) or study_status(verdicts, strict)
