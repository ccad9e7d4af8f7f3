"""`c7xsim whatif`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.studies import whatif
from c7xsim.base.errors import InputError
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, points_status, progress_bar


@click.command("whatif")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B",
    help="A --set key, or device, sdk, bits, size, batch, cores or high_res.",
)
@click.option("--sensitivity", is_flag=True, help="Rank the device's parameters by their effect.")
@click.option("--fps", type=float, metavar="N", help="Mark the points that hold this rate, and the least of them.")
@flags.study
def command(model: str, vary: tuple[str, ...], strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Every combination of some settings."""
    axes: dict[str, str] = {}
    for text in vary:
        key, _, values = text.partition("=")
        if not values or key.strip() in axes:
            raise InputError(f"--vary {key}: give each key once, with its values, as in bits=8,16.")
        axes[key.strip()] = values
    with progress_bar() as progress:
        study = whatif(model, axes, progress=progress, **options)
    return deliver(study, as_json, out) or points_status(study.points or [study.baseline], study.wanted_fps, strict)
