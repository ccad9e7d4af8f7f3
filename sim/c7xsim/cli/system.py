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
@flags.output
def command(workload: str, as_json: bool, out: Path | None, **options: Any) -> int:
    """Several networks and other DDR traffic on one chip.

    \b
    WORKLOAD is a YAML file, such as:
      device: am69a
      networks:
        - {name: front, model: yolox_s_lite, fps: 30, core: 0}
    """
    return deliver(system(workload, **options), as_json, out)
