"""The commands `system` and `choose`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import products as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, progress_bar


@click.command()
@click.argument("workload")
@flags.device
@flags.exact
@click.option("--strict", is_flag=True, help="Exit with 1 unless the workload holds, and fits the heaps.")
@flags.output
def system(workload: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Show whether cameras and networks keep up on one chip.

    \b
    WORKLOAD is one of TI's pipeline YAML files, or a YAML file such as:
      device: am67a
      cameras:
        - {name: front, size: 1080x1920, fps: 30, format: raw12, record: h264}
      display: {size: 1080x1920, fps: 60}
      networks:
        - {model: yolox_s_lite, size: 384x640, camera: front, core: auto}
        - {model: mobilenet_v2, fps: 10, core: auto}
    """
    result = api.system(workload, **options)
    status = deliver(result, as_json, out)
    return 1 if strict and not (result.holds and result.fits) else status


@click.command()
@click.argument("workload")
@flags.release
@flags.jobs
@click.option("--strict", is_flag=True, help="Exit with 1 unless the workload holds on some chip.")
@flags.output
def choose(workload: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Find the smallest chip on which a workload keeps up.

    WORKLOAD is as for `c7xsim system`. Its device and cores are ignored: every built-in chip is tried, each with
    its best placement.
    """
    with progress_bar() as progress:
        choice = api.choose(workload, progress=progress, **options)
    status = deliver(choice, as_json, out)
    return 1 if strict and choice.least is None else status
