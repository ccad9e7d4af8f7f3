"""The c7xsim command."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from c7xsim.base.errors import InputError
from c7xsim.base.units import printable

INTERRUPTED = 130
_BAD_INPUT = 2
_OWN_FAULT = 3
_COMMANDS = (
    "run",
    "check",
    "sweep",
    "whatif",
    "advise",
    "fix",
    "diff",
    "system",
    "choose",
    "compare",
    "validate",
    "calibrate",
    "devices",
    "zoo",
)


class _Commands(click.Group):
    """Only the command that is asked for is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="c7xsim")
def commands() -> None:
    """Will a network run on TI's C7x and MMA, and how fast?

    Start with: c7xsim run yolox_s_lite --device am68a
    """


def main() -> None:
    """Run the command, and turn every way that it can end into a status and a plain message."""
    # Nothing here multiplies large matrices, and start-up makes many objects but little garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 10, 10)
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
        click.echo(f"Error: {printable(error.for_command_line())}", err=True)
        sys.exit(_BAD_INPUT)
    except Exception as error:
        if os.environ.get("C7XSIM_DEBUG"):
            raise
        click.echo(
            f"c7xsim failed, through its own fault: {printable(repr(error))}. C7XSIM_DEBUG=1 shows where.", err=True
        )
        sys.exit(_OWN_FAULT)
    finally:
        gc.freeze()  # spares the collections at exit
