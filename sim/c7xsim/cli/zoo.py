"""`c7xsim zoo`."""

import click

from c7xsim.api.listings import zoo_networks
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command("zoo")
@flags.as_json
def command(as_json: bool) -> int:
    """The built-in networks."""
    return deliver(zoo_networks(), as_json)
