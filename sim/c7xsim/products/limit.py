"""Each resource's load by name, and the sentence that says what limits a product."""

from msgspec.structs import replace

from c7xsim.base.units import listed
from c7xsim.products.engine.chip import MEDIA_BLOCKS
from c7xsim.products.loads import Loads, least_loads
from c7xsim.products.product import Placement, Product
from c7xsim.products.verdict import Verdict
from c7xsim.results.system import ResourceLoad

_WORDS = {"ddr": "DDR", "isp": "the ISP", "scaler": "the scaler", "codec": "the codec", "arm": "the Arm"}
_NOTABLY_TIGHTER = 0.05  # a network's own load is always a little above what it puts on its core


def resource_loads(product: Product, central: Verdict, slow: Verdict) -> tuple[ResourceLoad, ...]:
    """The cores, DDR, the media blocks and the Arm."""
    figures = product.device.figures

    def resource(name: str, load: float, at_worst: float, status: str) -> ResourceLoad:
        return ResourceLoad(name, round(load, 4), round(max(load, at_worst), 4), status)

    arm_key = "media.convert_mp_s" if product.workload.cameras else "arm.gmac_s"
    resources = []
    for core, load in enumerate(central.loads.cores):
        resources.append(resource(f"core {core}", load, slow.loads.cores[core], "fitted"))
    resources.append(resource("ddr", central.loads.ddr, slow.loads.ddr, figures["timing.ddr_efficiency"].status))
    for block, load in central.loads.blocks.items():
        capacity_key = f"media.{block}_mp_s" if block in MEDIA_BLOCKS else arm_key
        resources.append(resource(block, load, slow.loads.blocks[block], figures[capacity_key].status))
    return tuple(resources)


def limit_of(product: Product, placement: Placement, verdict: Verdict) -> str:
    """Why the product does not hold; or, if it does, what would give out first."""
    loads = _loads_by_words(verdict.loads)
    if verdict.holds:
        return _tightest(product, verdict, loads)
    blamed = loads
    if verdict.loads.ddr > 1:  # cores that only wait for it are not to blame
        unhindered_cores = least_loads(product, placement).cores
        blamed = _loads_by_words(replace(verdict.loads, cores=unhindered_cores))
    overloaded = sorted((name for name in blamed if blamed[name] > 1), key=lambda name: -blamed[name])
    if overloaded:
        return _overloads({name: loads[name] for name in overloaded})
    if max(verdict.loads.networks, default=0) > 1:
        return _sentence(f"{_own_load(product, verdict)}, and it has only one call in flight")
    return _lost_waiting(product, placement, verdict)


def _loads_by_words(loads: Loads) -> dict[str, float]:
    by_words = {f"core {core}": load for core, load in enumerate(loads.cores)}
    by_words[_WORDS["ddr"]] = loads.ddr
    return by_words | {_WORDS[block]: load for block, load in loads.blocks.items()}


def _overloads(loads: dict[str, float]) -> str:
    first, *others = loads
    text = f"{first} is overloaded, at {_percent(loads[first])}"
    if others:
        verb = "is" if len(others) == 1 else "are"
        text += f"; so {verb} " + ", ".join(f"{name} ({_percent(loads[name])})" for name in others)
    return _sentence(text)


def _tightest(product: Product, verdict: Verdict, loads: dict[str, float]) -> str:
    busiest = max(loads, key=lambda name: loads[name])
    if max(verdict.loads.networks, default=0) > loads[busiest] + _NOTABLY_TIGHTER:
        return _sentence(_own_load(product, verdict))
    return _sentence(f"{busiest} is the busiest resource, at {_percent(loads[busiest])}")


def _own_load(product: Product, verdict: Verdict) -> str:
    load = max(verdict.loads.networks)
    member = product.members[verdict.loads.networks.index(load)]
    period_ms = 1e3 / member.calls_a_second
    return f"a call of {member.stream.name} takes {load * period_ms:.3g} ms of the {period_ms:.3g} ms between its calls"


def _lost_waiting(product: Product, placement: Placement, verdict: Verdict) -> str:
    """No resource is overloaded, but frames come while another's long work is in the way."""
    if verdict.losing_cameras:
        names = [product.workload.cameras[index].name for index in sorted(verdict.losing_cameras)]
        return f"Frames of {listed(names)} are lost while they wait for the ISP, scaler, codec or Arm."
    index = min(verdict.losing_networks)
    member = product.members[index]
    shared = [core for core in member.cores_from(placement[index]) if len(product.on_core(core, placement)) > 1]
    waits_for = f"core {shared[0]}" if shared else "its previous call"
    if any(network.drops for network in verdict.trial.networks):
        remedy = "A higher `priority` or a longer `queue` may mend it."
        return f"Frames of {member.stream.name} are lost while it waits for {waits_for}. {remedy}"
    return f"Calls of {member.stream.name} fall behind while it waits for {waits_for}."


def _percent(load: float) -> str:
    """A slight overload must not read as 100%."""
    return f"{load:.1%}" if abs(load - 1) < 0.01 else f"{load:.0%}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
