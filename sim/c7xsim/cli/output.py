"""Every command shows its progress, prints its result and chooses its exit status through these functions."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.cli import INTERRUPTED, TYPED_WORDS
from c7xsim.report.content import NextStep, View
from c7xsim.results.answer import Answer
from c7xsim.results.commands import as_words, out_option, shell_line
from c7xsim.results.gates import passes_strictly
from c7xsim.results.simulation import Result


def deliver(
    answer: Answer, as_json: bool, out: Path | None = None, shown: View | str | None = None, makes: str = ""
) -> int:
    """Save and print the result, and return the exit status. It is printed even if it cannot be saved.

    `shown` replaces the result's usual view. `makes` names the files that are the point of the command, if any are.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that being stopped tidies up, as Ctrl-C does
    written = []
    try:
        written = answer.save(out) if out else []
    finally:
        _print(answer.to_json() if as_json else _text_of(shown or _view_of(answer, out, bool(written), makes)))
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


def _view_of(answer: Answer, out: Path | None, is_saved: bool, makes: str) -> View:
    from c7xsim.report.presenter import Presenter

    view = Presenter(answer).view(out if is_saved else None)
    if is_saved or not makes:
        return view
    return replace(view, next_step=NextStep("Nothing was written.") if out else _step_that_writes(makes))


def _step_that_writes(files: str) -> NextStep:
    """Return the step of giving the same command again, with --out."""
    verb, *arguments = click.get_current_context().meta[TYPED_WORDS]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    arguments[end:end] = as_words([out_option(verb, *arguments)])
    return NextStep(f"Nothing was written. This writes {files}.", [shell_line(verb, arguments, ())])


def _text_of(view: View | str) -> str:
    if isinstance(view, str):
        return view
    from c7xsim.report.terminal import rendered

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
