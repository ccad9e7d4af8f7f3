"""TI's SDK releases, and the traits in which they differ."""

import re
from collections.abc import Mapping
from typing import Generic, Literal, NamedTuple, TypeVar

from c7xsim.base.errors import InputError, Option, Place, quoted

_LATEST_PATCH = 1000
_SPELLING = re.compile(r"[rv]?(\d{1,2})(?:[._](\d{1,2})(?:[._](\d{1,3})(?:[._]\d{1,3}){0,2})?)?")

# TI numbers the patches of its compiler apart from those of the SDK. These numbers of the compiler came before the
# SDK's first patch: 11_02_04_00 lacks the operators of SDK 11.2.1 (documented), and 11_02_17_00 is the first that
# is known to have followed it. Those between are assumed to lack them.
_COMPILER_PATCHES_OF_FIRST_SDK = {"11.2": range(4, 17)}

_SDK = Option("sdk")


class Release(NamedTuple):
    """An SDK release. Rules and traits know only `major` and `minor`; a user may name a patch as well."""

    major: int
    minor: int
    patch: int = _LATEST_PATCH

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def series(self) -> "Release":
        """Return the release, whatever its patch."""
        return Release(self.major, self.minor)

    @property
    def with_patch(self) -> str:
        """Return the release and its patch as text that `parse_sdk` reads back."""
        return str(self) if self.patch == _LATEST_PATCH else f"{self}.{self.patch}"

    def includes(self, first: str) -> bool:
        """Return whether this release has what came with the SDK `first`, such as "11.2.1"."""
        wanted = parse_sdk(first)
        if self.series != wanted.series or wanted.patch == _LATEST_PATCH:
            return self.series >= wanted.series
        if self.patch in _COMPILER_PATCHES_OF_FIRST_SDK.get(str(self), ()):
            return wanted.patch == 0
        return self.patch >= wanted.patch


def parse_sdk(text: object, place: Place = _SDK) -> Release:
    """Read 8.2, or TI's spellings: 8.02, 08_02_00_05, 09.02.07.00. Without a patch number, the latest is meant."""
    match = _SPELLING.fullmatch(str(text).strip().lower())
    if not match:
        raise InputError(place, f": {quoted(text)} is not a release. Write it as 9.2 or 09_02_07_00.")
    major, minor, patch = match.groups()
    return Release(int(major), int(minor or 0), int(patch or _LATEST_PATCH))


def parse_release(text: object, place: Place = _SDK) -> Release:
    """Read a release as `parse_sdk` does, and drop its patch."""
    return parse_sdk(text, place).series


_KNOWN = "8.0 8.1 8.2 8.4 8.5 8.6 9.0 9.1 9.2 10.0 10.1 11.0 11.1 11.2"
RELEASES = tuple(map(parse_release, _KNOWN.split()))
NEWEST = RELEASES[-1]


def nearest_release(wanted: Release) -> Release:
    """Return the known release whose rules stand in for `wanted`; the earlier of two that are as near."""

    def distance(known: Release) -> tuple[int, int]:
        return abs(known.major - wanted.major), abs(_ordinal(known) - _ordinal(wanted))

    return min(RELEASES, key=distance)


def _ordinal(release: Release) -> int:
    return release.major * 100 + release.minor


Value = TypeVar("Value")
Status = Literal["documented", "derived", "fitted", "assumed"]


class Trait(Generic[Value]):
    """Something that TIDL does differently from one release to the next.

    `since` maps each release that changed it, oldest first, to its value from then on.
    """

    def __init__(self, since: Mapping[str, Value], status: Status, source: str) -> None:
        self.changes = [(parse_release(release), value) for release, value in since.items()]
        self.status = status
        self.source = source

    def on(self, release: Release) -> Value:
        """Return the trait's value on this release."""
        for first, value in reversed(self.changes):
            if release >= first:
                return value
        return self.changes[0][1]

    def first_with(self, wanted: Value) -> Release:
        """Return the earliest release on which the trait has this value."""
        return next(first for first, value in self.changes if value == wanted)
