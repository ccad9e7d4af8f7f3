"""`c7xsim devices`."""

from typing import Any

import click

from c7xsim.api.listings import devices
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command("devices")
@click.argument("name", required=False)
@flags.release
@flags.as_json
def command(name: str | None, as_json: bool, **options: Any) -> int:
    """The built-in devices, or every figure of one."""
    return deliver(devices(name, **options), as_json)
