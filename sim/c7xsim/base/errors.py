"""The one error that users see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct

_FLAGS_NAMED_OTHERWISE = {"overrides": "set", "network": "model"}


class Option(Struct, frozen=True):
    """An option that a message mentions, by its keyword in Python, with a value if the message suggests one."""

    keyword: str
    value: object = ""

    @property
    def flag(self) -> str:
        """The option's name on the command line."""
        return "--" + _FLAGS_NAMED_OTHERWISE.get(self.keyword, self.keyword).replace("_", "-")

    def __str__(self) -> str:
        return f"{self.flag} {self.value}".rstrip()

    def in_python(self) -> str:
        """Spell the option for a caller who gave keywords and not flags."""
        return f"`{self.keyword}` {self.value}".rstrip()


Place = str | Option  # where a value came from: a place in a file, or an option


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place and the cause.

    The message is given in parts, as in `InputError(Option("size"), ": it is too large.")`, so that the command line
    and Python can each spell an option in their own way.
    """

    def __init__(self, *parts: str | Option) -> None:
        super().__init__(*parts)

    def __str__(self) -> str:
        return "".join(part.in_python() if isinstance(part, Option) else str(part) for part in self.args)

    def for_command_line(self) -> str:
        """Return the message with options named by their flags."""
        return "".join(map(str, self.args))


@contextmanager
def errors_placed_at(place: str) -> Iterator[None]:
    """Begin the message of any InputError that the block raises with this place."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: ", *error.args) from None


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word of which `word` is most likely a misspelling."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests a known word, or nothing if no known word is close."""
    match = nearest(word, known)
    return f" Did you mean {match}?" if match else ""


def quoted(value: object) -> str:
    """Quote a user's value, cut short enough for a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
