"""What is built in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from c7xsim.api.arguments import (
    File,
    Overrides,
    options_in,
    public,
)

if TYPE_CHECKING:
    from c7xsim.results.listing import Listing


@public
def devices(name: File | None = None, *, sdk: str | None = None, overrides: Overrides | None = None) -> Listing:
    """The built-in devices, or every figure of one device with its source."""
    options = options_in(locals())
    from c7xsim.studies import listings

    return listings.list_figures(str(name), options) if name else listings.list_devices()


def zoo_networks() -> Listing:
    """The built-in networks."""
    from c7xsim.studies import listings

    return listings.list_zoo()
