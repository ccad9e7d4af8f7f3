"""One change to try."""

from msgspec import Struct

from c7xsim.request import Request
from c7xsim.results.advice import Effect


class Trial(Struct, frozen=True):
    """The request with the change made, and how a user would make it."""

    change: str
    effect: Effect
    request: Request
    command: str | None = None
    options: tuple[str, ...] | None = None  # the flags that make `run` do it
    kind: str = ""  # of the trials of one kind, only the best is shown
