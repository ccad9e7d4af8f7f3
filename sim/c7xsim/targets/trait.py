"""Something that TIDL does differently from one release to the next."""

from collections.abc import Mapping
from typing import Generic, Literal, TypeVar

from c7xsim.targets.releases import Release, parse_release

Value = TypeVar("Value")
Status = Literal["documented", "derived", "fitted", "assumed"]


class Trait(Generic[Value]):
    """`since` maps each release that changed it, oldest first, to its value from then on."""

    def __init__(self, since: Mapping[str, Value], status: Status, source: str) -> None:
        self.changes = [(parse_release(release), value) for release, value in since.items()]
        self.status = status
        self.source = source

    def on(self, release: Release) -> Value:
        """Its value on this release."""
        for first, value in reversed(self.changes):
            if release >= first:
                return value
        return self.changes[0][1]

    def first_with(self, wanted: Value) -> Release:
        """The earliest release on which it has this value."""
        return next(first for first, value in self.changes if value == wanted)
