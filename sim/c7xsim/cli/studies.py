"""The commands `sweep` and `whatif`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from c7xsim.api import studies as api
from c7xsim.base.errors import InputError
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar
from c7xsim.results.gates import passes_strictly
from c7xsim.results.studies import Point, Study


@click.command()
@click.option("--sizes", metavar="HxW,HxW", help="Simulate at each of these input sizes.")
@click.option(
    "--largest", is_flag=True, help="Find the largest size, at the model's aspect ratio, that runs without risk."
)
@flags.fps
@flags.study
@flags.allow_arm
def sweep(model: str, strict: bool, allow_arm: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Show the verdict, time and memory at each input size.

    Give --sizes or --largest. MODEL is as for `c7xsim run`.
    """
    with progress_bar() as progress:
        result = api.sweep(model, progress=progress, **options)
    return deliver(result, as_json, out) or _points_status(result.answers, result.wanted_fps, strict, allow_arm)


@click.command()
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B",
    help="Try each of these values. KEY is a --set key, or device, sdk, bits, size, batch, cores or high_res.",
)
@click.option("--sensitivity", is_flag=True, help="Halve and double each device figure, and rank them by effect.")
@click.option(
    "--fps", type=float, metavar="N", help="Mark the points that hold this rate, and those with the least hardware."
)
@flags.study
@flags.allow_arm
def whatif(
    model: str, vary: tuple[str, ...], strict: bool, allow_arm: bool, as_json: bool, out: Path | None, **options: Any
) -> int:
    """Simulate every combination of some settings.

    Give --vary, --sensitivity or both. MODEL is as for `c7xsim run`, or a workload as for `c7xsim system`: then
    the answer is the smallest hardware that holds the whole product.
    """
    with progress_bar() as progress:
        study = api.whatif(model, _axes(vary), progress=progress, **options)
    if isinstance(study, Study):
        status = _points_status(study.points or [study.baseline], study.wanted_fps, strict, allow_arm)
    else:  # it is of a workload
        status = int(strict and not all(point.will_do for point in study.points or [study.baseline]))
    return deliver(study, as_json, out) or status


def _axes(vary: Sequence[str]) -> dict[str, str]:
    axes: dict[str, str] = {}
    for text in vary:
        key, _, values = text.partition("=")
        if not values or key.strip() in axes:
            raise InputError(f"--vary {key}: give each key once, with its values, as in bits=8,16.")
        axes[key.strip()] = values
    return axes


def _points_status(points: Sequence[Point], fps: float | None, strict: bool, allow_arm: bool) -> int:
    """Return the exit status. A point that fails is one of a study's answers, so it gives 1 only with --strict."""
    all_pass = all(point.result and passes_strictly(point.result, fps, allow_arm) for point in points)
    return int(strict and not (points and all_pass))
