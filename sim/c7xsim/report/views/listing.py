"""The report of `devices` and `zoo`."""

from collections.abc import Iterator

from c7xsim.base.errors import Option
from c7xsim.report.content import Table, View
from c7xsim.report.figure import Plot
from c7xsim.results.listing import Listing

_DEVICE_COLUMNS = {
    "cores": ">Cores",
    "clock_mhz": ">MHz",
    "tops": ">TOPS",
    "l2_kib": ">L2 KiB",
    "l3_kib": ">L3 KiB",
    "ddr_gb_s": ">DDR GB/s",
}


def view(listing: Listing) -> View:
    """Show the devices, one device's figures, or the networks."""
    if listing.kind == "devices":
        return _devices_view(listing)
    if listing.kind == "figures":
        return _figures_view(listing)
    return _networks_view(listing)


def _devices_view(listing: Listing) -> View:
    sizes = []
    aliases = []
    for device in listing.entries:
        sizes.append([device["name"], *(f"{device[key]:g}" for key in _DEVICE_COLUMNS)])
        aliases.append((device["name"], ", ".join(device["aliases"])))
    tables = [
        Table("", ("Device", *_DEVICE_COLUMNS.values()), sizes),
        Table("", ("Device", "~Also known as"), aliases),
    ]
    return View(
        "Built-in devices",
        tables=tables,
        notes=["Name one, as in `c7xsim devices tda4vm`, for every figure with its source."],
    )


def _figures_view(listing: Listing) -> View:
    rows = []
    for figure in listing.entries:
        value = f"{figure['value']:g} {figure['unit']}".removesuffix(" flag")
        rows.append((figure["key"], value, f"{figure['meaning']} ({figure['status']}: {figure['source']})"))
    return View(listing.title, tables=[Table("", ("Key", ">Value", "~Meaning and source"), rows)])


def _networks_view(listing: Listing) -> View:
    rows = []
    for network in listing.entries:
        rows.append((network["name"], network["task"], network["size"], f"{network['macs'] / 1e9:.2f}"))
    table = Table("", ("Name", "Task", "Size", ">GMAC"), rows)
    return View(
        "Built-in networks", tables=[table], notes=[f"Give {Option('size', 'HxW')} to run one at another size."]
    )


def plots(listing: Listing) -> Iterator[Plot]:
    """A listing has no plots."""
    return iter(())
