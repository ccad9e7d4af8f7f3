"""The one error that users see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place and the cause."""

    _with_flags: str | None = None

    def reworded(self, message: str) -> "InputError":
        """The same error for a caller in Python, who gave arguments and not flags."""
        error = InputError(message)
        error._with_flags = self.for_command_line()
        return error

    def for_command_line(self) -> str:
        """The message, with options named by their flags."""
        return self._with_flags or str(self)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    match = nearest(word, known)
    return f" Did you mean {match}?" if match else ""


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
