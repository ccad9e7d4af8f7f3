"""The command `diff`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import diff as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver


@click.command()
@click.argument("before")
@click.argument("after")
@flags.compilation
@flags.exact
@click.option(
    "--max-slowdown", metavar="PERCENT", help="Exit with 1 if AFTER is slower by more, or has a worse verdict."
)
@flags.allow_arm
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@flags.output
def diff(before: str, after: str, markdown: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Show what changed between two models, layer by layer.

    BEFORE and AFTER are each a model, as `run` takes it, or a result that `run` saved with --json or --out.
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json. --out writes both.")
    result = api.diff(before, after, **options)
    deliver(result, as_json, out, result.to_markdown() if markdown else None)
    return 0 if result.passes else 1
