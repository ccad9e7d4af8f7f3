"""`c7xsim system`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.products import system
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command("system")
@click.argument("workload")
@flags.device
@flags.exact
@click.option("--strict", is_flag=True, help="Exit with 1 unless the workload holds, and fits the heaps.")
@flags.output
def command(workload: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Do cameras and networks keep their rates on one chip?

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
    result = system(workload, **options)
    status = deliver(result, as_json, out)
    return 1 if strict and not (result.holds and result.fits) else status
