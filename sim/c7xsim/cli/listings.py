"""The commands `devices` and `zoo`."""

from typing import Any

import click

from c7xsim.api import listings as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command()
@click.argument("name", required=False)
@flags.release
@flags.as_json
def devices(name: str | None, as_json: bool, **options: Any) -> int:
    """List the built-in devices, or every figure of one."""
    return deliver(api.devices(name, **options), as_json)


@click.command()
@flags.as_json
def zoo(as_json: bool) -> int:
    """List the built-in networks."""
    return deliver(api.zoo_networks(), as_json)
