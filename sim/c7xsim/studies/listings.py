"""List the devices and the networks that are built in."""

from c7xsim.base.units import shape_text
from c7xsim.graph.macs import graph_macs
from c7xsim.pipeline import resize
from c7xsim.readers.device_config import describe_device
from c7xsim.request import Request
from c7xsim.results.answer import Row
from c7xsim.results.listing import Listing
from c7xsim.targets.loading import build_device, built_in_devices
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST
from c7xsim.targets.schema import SPECS, Device
from c7xsim.zoo import ZOO


def list_devices() -> Listing:
    """List the built-in devices, from the least capable to the most."""
    return Listing("devices", tuple(map(_summary, built_in_devices())))


def _summary(device: Device) -> Row:
    return {
        "name": device.name,
        "description": device.description,
        "aliases": list(device.aliases),
        "cores": device.core.count,
        "clock_mhz": device.core.clock_mhz,
        "tops": round(device.tops, 1),
        "l2_kib": device.l2.size_kib,
        "l3_kib": device.l3.size_kib,
        "ddr_gb_s": round(device.ddr.peak_gb_s, 1),
    }


def list_figures(name: str, options: Options) -> Listing:
    """List every figure of one device, with its source."""
    device = build_device(describe_device(name), options.sdk or NEWEST, options.overrides or ())
    entries = []
    for key, figure in device.figures.items():
        entries.append({"key": key, "unit": SPECS[key].unit, "meaning": SPECS[key].meaning, **figure._asdict()})
    return Listing("figures", tuple(entries), f"{device.name}: {device.description}")


def list_zoo() -> Listing:
    """List the built-in networks, each at its usual size."""
    entries = []
    for name, network in ZOO.items():
        request = Request.read(name, Options())
        size = shape_text(request.size or ())
        entries.append({"name": name, "task": network.task, "size": size, "macs": graph_macs(resize(request))})
    return Listing("networks", tuple(entries))
