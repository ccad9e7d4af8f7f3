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
TYPED_WORDS = "c7xsim.typed_words"  # the key, in Click's context, of the command and its arguments
_BAD_INPUT = 2
_INTERNAL_ERROR = 3
_STEPS = {  # --help lists the commands under these headings; each is given with the module that holds it
    "1. Will it run, and how fast?": {"check": "simulation", "run": "simulation", "sweep": "studies"},
    "2. Fix it": {"fix": "fixing", "advise": "fixing", "diff": "diff"},
    "3. Is it still right?": {"precision": "precision"},
    "4. Which chip?": {"system": "products", "choose": "products", "whatif": "studies"},
    "5. Check it on your board": {
        "probe": "probe",
        "calibrate": "accuracy",
        "validate": "accuracy",
        "compare": "accuracy",
    },
    "What is built in": {"devices": "listings", "zoo": "listings"},
}
_FAMILIES = {name: family for step in _STEPS.values() for name, family in step.items()}


def _command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"{__name__}.{_FAMILIES[name]}"), name)
    return command


class _Commands(click.Group):
    """This group imports only the family of the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_FAMILIES)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, _FAMILIES))
        for heading, names in _STEPS.items():
            formatter.write(f"\n{heading}\n")
            with formatter.indentation():
                formatter.write_dl([(name.ljust(name_width), _command(name).get_short_help_str(99)) for name in names])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED_WORDS] = tuple(args)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _FAMILIES else None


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
        click.echo(f"c7xsim has a bug: {printable(repr(error))}. Set C7XSIM_DEBUG=1 to see where.", err=True)
        sys.exit(_INTERNAL_ERROR)
    finally:
        gc.freeze()  # spares the collections at exit
