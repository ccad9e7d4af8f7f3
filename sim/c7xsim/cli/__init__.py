"""The c7xsim command."""

import io
import os
import sys

import click

from c7xsim.base.errors import InputError
from c7xsim.cli import advise, calibrate, check, compare, devices, run, sweep, system, validate, whatif, zoo
from c7xsim.cli.output import INTERRUPTED
from c7xsim.report.terminal import printable

_BAD_INPUT, _OWN_FAULT = 2, 3


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="c7xsim")
def commands() -> None:
    """Will a network run on TI's C7x and MMA, and how fast?

    Start with: c7xsim run yolox_s_lite --device am68a
    """


for _module in (run, check, sweep, whatif, advise, system, compare, validate, calibrate, devices, zoo):
    commands.add_command(_module.command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        sys.exit(commands(prog_name="c7xsim", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(_BAD_INPUT)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except InputError as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(_BAD_INPUT)
    except Exception as error:
        if os.environ.get("C7XSIM_DEBUG"):
            raise
        click.echo(
            f"c7xsim failed, through its own fault: {printable(repr(error))}. C7XSIM_DEBUG=1 shows where.", err=True
        )
        sys.exit(_OWN_FAULT)
