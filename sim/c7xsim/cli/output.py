"""Every command shows its progress, prints its result and chooses its exit status through these functions."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from c7xsim.base.errors import InputError
from c7xsim.cli import INTERRUPTED
from c7xsim.report.content import View
from c7xsim.results.answer import Answer
from c7xsim.results.gates import passes_strictly
from c7xsim.results.simulation import Result


def deliver(answer: Answer, as_json: bool, out: Path | None = None, view: View | str | None = None) -> int:
    """Print the result, or `view` of it, and return the exit status. It is printed even if it cannot be saved."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that being stopped tidies up, as Ctrl-C does
    try:
        written = answer.save(out) if out else []
    finally:
        _print(answer.to_json() if as_json else _text_of(answer, view))
    if out and written:
        names = dict.fromkeys(path.relative_to(out).parts[0] for path in written)
        click.echo(f"\nWrote to {out}: {', '.join(names)}", err=True)
    return INTERRUPTED if getattr(answer, "interrupted", False) else 0


def result_status(result: Result, strict: bool, allow_arm: bool = False) -> int:
    """Return 1 if the network fails or, with --strict, does anything but run at the wanted rate."""
    if strict:
        return int(not passes_strictly(result, result.wanted_fps, allow_arm))
    return int(result.verdict == "fails")


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function to report progress to, or None if no terminal is there to show it."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = "Simulating", progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    # Refreshed by hand: a background thread would not be safe to fork workers from.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("")
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _text_of(answer: Answer, view: View | str | None) -> str:
    if isinstance(view, str):
        return view
    from c7xsim.report.terminal import rendered

    if view is None:
        from c7xsim.report.presenter import Presenter

        view = Presenter(answer).view()
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return rendered(view, shutil.get_terminal_size().columns, colour)


def _print(text: str) -> None:
    """Print the text. It is no error if the reader has closed the pipe."""
    try:
        click.echo(text, nl=False)
    except OSError as error:
        # What is still buffered would fail again when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from None
