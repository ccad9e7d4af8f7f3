"""`c7xsim advise`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.fixing import advise
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar, study_status


@click.command("advise")
@flags.study
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Changes, ranked by simulated gain."""
    with progress_bar() as progress:
        advice = advise(model, progress=progress, **options)
    return deliver(advice, as_json, out) or study_status([advice.baseline.verdict], strict)
