"""The view of `devices` and `zoo`."""

from c7xsim.report.content import Table, View
from c7xsim.results.listing import Listing


def view(listing: Listing) -> View:
    entries = listing.entries
    if listing.kind == "devices":
        sizes = [
            [x["name"], *(f"{x[key]:g}" for key in ("cores", "clock_mhz", "tops", "l2_kib", "l3_kib", "ddr_gb_s"))]
            for x in entries
        ]
        tables = [
            Table("", ("Device", ">Cores", ">MHz", ">TOPS", ">L2 KiB", ">L3 KiB", ">DDR GB/s"), sizes),
            Table("", ("Device", "~Also known as"), [(x["name"], ", ".join(x["aliases"])) for x in entries]),
        ]
        return View(
            "Built-in devices", tables=tables, notes=["`c7xsim devices NAME` lists every figure with its source."]
        )
    if listing.kind == "figures":
        figures = [
            (
                x["key"],
                f"{x['value']:g} {x['unit']}".removesuffix(" flag"),
                f"{x['meaning']} ({x['status']}: {x['source']})",
            )
            for x in entries
        ]
        return View(listing.title, tables=[Table("", ("Key", ">Value", "~Meaning and source"), figures)])
    networks = [(x["name"], x["task"], x["size"], f"{x['macs'] / 1e9:.2f}") for x in entries]
    return View(
        "Built-in networks",
        tables=[Table("", ("Name", "Task", "Size", ">GMAC"), networks)],
        notes=["Each takes any --size."],
    )
