"""What is built in."""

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
    device = build_device(describe_device(name), options.sdk or NEWEST, options.overrides or ())
    entries = (
        {"key": key, "unit": SPECS[key].unit, "meaning": SPECS[key].meaning, **x._asdict()}
        for key, x in device.figures.items()
    )
    return Listing("figures", tuple(entries), f"{device.name}: {device.description}")


def list_zoo() -> Listing:
    requests = {name: Request.read(name, Options()) for name in ZOO}
    entries = (
        {"name": name, "task": ZOO[name].task, "size": shape_text(x.size or ()), "macs": graph_macs(resize(x))}
        for name, x in requests.items()
    )
    return Listing("networks", tuple(entries))
