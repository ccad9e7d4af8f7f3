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
        - {name: find, model: yolox_s_lite, size: 384x640, camera: front}
        - {model: mobilenet_v2, after: find, per_frame: [0, 5], core: auto}
    """
    result = api.system(workload, **options)
    return deliver(result, as_json, out) or int(strict and not result.will_do)


@click.command()
@click.argument("workload")
@click.option(
    "--device", multiple=True, metavar="NAME|FILE", help="Compare only these devices.  [default: every built-in chip]"
)
@click.option("--price", multiple=True, metavar="NAME=N", help="Give a device's price, so that the cheapest is chosen.")
@flags.release
@flags.many_points
@click.option("--strict", is_flag=True, help="Exit with 1 unless the workload holds and fits on some chip.")
@flags.output
def choose(workload: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Find the smallest or cheapest chip on which a workload keeps up.

    WORKLOAD is as for `c7xsim system`. Its device and cores are ignored: each chip is tried with its best
    placement, and with the best of the networks' `alternatives` that hold there.
    """
    with progress_bar() as progress:
        choice = api.choose(workload, progress=progress, **options)
    return deliver(choice, as_json, out) or int(strict and choice.least is None)
