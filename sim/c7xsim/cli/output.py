"""How every command shows progress and ends."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from c7xsim.base.errors import InputError
from c7xsim.cli import INTERRUPTED
from c7xsim.report.content import View
from c7xsim.results.answer import Answer
from c7xsim.results.point import Point
from c7xsim.results.simulation import Result


def deliver(answer: Answer, as_json: bool, out: Path | None = None, view: View | str | None = None) -> int:
    """Print the result, or `view` of it, and return the exit status. It is printed even if it cannot be saved."""
    try:
        written = answer.save(out) if out else []
    finally:
        _print(answer.to_json() if as_json else _text_of(answer, view))
    if written:
        click.echo(f"\nWrote to {out}: {', '.join(path.name for path in written)}", err=True)
    return INTERRUPTED if getattr(answer, "interrupted", False) else 0


def result_status(result: Result, strict: bool) -> int:
    """1 if it fails or, with --strict, does anything but run at the wanted rate."""
    if strict:
        return int(result.verdict != "runs" or not result.holds(result.wanted_fps))
    return int(result.verdict == "fails")


def points_status(points: Sequence[Point], fps: float | None, strict: bool) -> int:
    """A point that fails is one of a study's answers, so it is a fault only with --strict."""
    all_pass = all(point.verdict == "runs" and point.holds(fps) for point in points)
    return int(strict and not (points and all_pass))


def study_status(verdicts: Iterable[str], strict: bool) -> int:
    """With --strict, 1 unless every verdict is `runs`."""
    return int(strict and any(verdict != "runs" for verdict in verdicts))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A function to report progress to, if a terminal is there to show it."""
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
    from c7xsim.report.views import view_of

    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return rendered(view or view_of(answer), shutil.get_terminal_size().columns, colour)


def _print(text: str) -> None:
    """A reader that closes the pipe has had all it wants, so that is no error."""
    try:
        click.echo(text, nl=False)
    except OSError as error:
        # What is still buffered would fail again when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from None
