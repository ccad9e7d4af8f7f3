"""TI SDK releases."""

import re
from typing import NamedTuple

from c7xsim.base.errors import InputError, quoted


class Release(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def parse_release(text: object, place: str = "--sdk") -> Release:
    """Read 8.2, or TI's spellings: 8.02, 08_02_00_05, 09.02.07.00."""
    match = re.fullmatch(r"[rv]?(\d{1,2})(?:[._](\d{1,2})(?:[._]\d{1,3}){0,3})?", str(text).strip().lower())
    if not match:
        raise InputError(f"{place}: {quoted(text)} is not a release. Write it as 9.2 or 09_02_07_00.")
    return Release(int(match[1]), int(match[2] or 0))


_KNOWN = "8.0 8.1 8.2 8.4 8.5 8.6 9.0 9.1 9.2 10.0 10.1 11.0 11.1 11.2"
RELEASES = tuple(map(parse_release, _KNOWN.split()))
NEWEST = RELEASES[-1]


def was_skipped(chip: str, release: Release) -> bool:
    """From the SDK compatibility table of edgeai-tidl-tools."""
    return (chip, release) == ("am62a", (11, 0))


def nearest_release(wanted: Release) -> Release:
    """The known release whose rules stand in for `wanted`; the earlier of two that are as near."""
    return min(RELEASES, key=lambda known: (abs(known.major - wanted.major), abs(_ordinal(known) - _ordinal(wanted))))


def _ordinal(release: Release) -> int:
    return release.major * 100 + release.minor
