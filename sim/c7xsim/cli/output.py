"""How every command shows progress and ends."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console

from c7xsim.cli import INTERRUPTED
from c7xsim.report.content import View
from c7xsim.report.terminal import show
from c7xsim.report.views import view_of
from c7xsim.results.answer import Answer


def deliver(answer: Answer, as_json: bool, out: Path | None = None, view: View | None = None) -> int:
    """Returns the exit status. The result is printed even if its files cannot be written."""
    try:
        written = answer.save(out) if out else []
    finally:
        if as_json:
            click.echo(answer.to_json(), nl=False)
        else:
            show(view or view_of(answer), Console())
    if written:
        click.echo(f"\nWrote to {out}: {', '.join(path.name for path in written)}", err=True)
    return INTERRUPTED if getattr(answer, "interrupted", False) else 0


def verdict_status(verdicts: Iterable[str], strict: bool) -> int:
    return int(any(verdict != "runs" if strict else verdict == "fails" for verdict in verdicts))


def study_status(verdicts: Iterable[str], strict: bool) -> int:
    """A point that fails is one of a study's answers, so it is a fault only with --strict."""
    return int(strict and verdict_status(verdicts, strict))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    # Refreshed by hand: a background thread would not be safe to fork workers from.
    with progress.Progress(
        "Simulating", *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("")
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
