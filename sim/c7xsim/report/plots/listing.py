"""A listing has no plots."""

from collections.abc import Iterator

from c7xsim.report.figure import Plot
from c7xsim.results.listing import Listing


def plots(listing: Listing) -> Iterator[Plot]:
    return iter(())
