"""`devices` and `zoo_networks` list what is built in."""

from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import File, ReleaseOptions, options_in, public

if TYPE_CHECKING:
    from c7xsim.results.listing import Listing


@public
def devices(name: File | None = None, **options: Unpack[ReleaseOptions]) -> "Listing":
    """List the built-in devices, or every figure of one device with its source."""
    from c7xsim.studies import listings

    checked = options_in(options)
    return listings.list_figures(str(name), checked) if name else listings.list_devices()


def zoo_networks() -> "Listing":
    """List the built-in networks."""
    from c7xsim.studies import listings

    return listings.list_zoo()
