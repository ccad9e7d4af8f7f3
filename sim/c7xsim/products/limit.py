"""Each resource's load by name, and the sentence that says what limits a product."""

from msgspec.structs import replace

from c7xsim.base.units import listed
from c7xsim.products.engine.chip import MEDIA_BLOCKS
from c7xsim.products.loads import Loads, uncontended_loads
from c7xsim.products.product import Placement, Product
from c7xsim.products.verdict import RateVerdict
from c7xsim.results.system import ResourceLoad

_WORDS = {"ddr": "DDR", "isp": "the ISP", "scaler": "the scaler", "codec": "the codec", "arm": "the Arm"}
_NOTABLY_TIGHTER = 0.05  # A network's own load is always a little above the load that it puts on its core.


def resource_loads(product: Product, central: RateVerdict, slow: RateVerdict) -> tuple[ResourceLoad, ...]:
    """Return the loads of the cores, DDR, the media blocks and the Arm."""
    figures = product.device.figures

    def resource(name: str, load: float, at_worst: float, status: str) -> ResourceLoad:
        return ResourceLoad(name, round(load, 4), round(max(load, at_worst), 4), status)

    arm_key = "media.convert_mp_s" if product.workload.cameras else "arm.gmac_s"
    resources = []
    for core, load in enumerate(central.loads.cores):
        resources.append(resource(f"core {core}", load, slow.loads.cores[core], "fitted"))
    resources.append(resource("ddr", central.loads.ddr, slow.loads.ddr, figures["timing.ddr_efficiency"].status))
    for block, load in central.loads.processors.items():
        capacity_key = f"media.{block}_mp_s" if block in MEDIA_BLOCKS else arm_key
        resources.append(resource(block, load, slow.loads.processors[block], figures[capacity_key].status))
    return tuple(resources)


def limit_of(product: Product, placement: Placement, verdict: RateVerdict) -> str:
    """Say why the product does not hold or, if it does, what would give out first."""
    loads = _loads_by_words(verdict.loads)
    if verdict.holds:
        return _tightest(product, verdict, loads)
    blamed = loads
    if verdict.loads.ddr > 1:  # Cores that only wait for DDR are not to blame.
        unhindered_cores = uncontended_loads(product, placement).cores
        blamed = _loads_by_words(replace(verdict.loads, cores=unhindered_cores))
    overloaded = sorted((name for name in blamed if blamed[name] > 1), key=lambda name: -blamed[name])
    if overloaded:
        return _overloads({name: loads[name] for name in overloaded})
    if max(verdict.loads.networks, default=0) > 1:
        return _sentence(f"{_own_load(product, verdict)}, and a network runs only one call at a time")
    return _waits(product, placement, verdict)


def _loads_by_words(loads: Loads) -> dict[str, float]:
    by_words = {f"core {core}": load for core, load in enumerate(loads.cores)}
    by_words[_WORDS["ddr"]] = loads.ddr
    return by_words | {_WORDS[block]: load for block, load in loads.processors.items()}


def _overloads(loads: dict[str, float]) -> str:
    first, *rest = loads
    text = f"{first} is overloaded, at {_percent(loads[first])}"
    others = [f"{name} ({_percent(loads[name])})" for name in rest]
    if len(others) == 1:
        text += f"; so is {others[0]}"
    elif others:
        text += f"; so are {', '.join(others[:-1])} and {others[-1]}"
    return _sentence(text)


def _tightest(product: Product, verdict: RateVerdict, loads: dict[str, float]) -> str:
    busiest = max(loads, key=lambda name: loads[name])
    if max(verdict.loads.networks, default=0) > loads[busiest] + _NOTABLY_TIGHTER:
        return _sentence(_own_load(product, verdict))
    return _sentence(f"{busiest} is the busiest resource, at {_percent(loads[busiest])}")


def _own_load(product: Product, verdict: RateVerdict) -> str:
    load = max(verdict.loads.networks)
    network = product.networks[verdict.loads.networks.index(load)]
    period_ms = 1e3 / network.calls_per_s
    return f"a call of {network.stream.name} takes {load * period_ms:.3g} ms and is due every {period_ms:.3g} ms"


def _waits(product: Product, placement: Placement, verdict: RateVerdict) -> str:
    """Explain frames that are dropped or delayed behind other work, though no resource is overloaded."""
    if verdict.cameras_behind:
        names = [product.workload.cameras[index].name for index in sorted(verdict.cameras_behind)]
        return f"Frames of {listed(names)} are dropped while they wait for the ISP, scaler, codec or Arm."
    index = min(verdict.networks_behind)
    network = product.networks[index]
    shared = [core for core in network.cores_from(placement[index]) if len(product.on_core(core, placement)) > 1]
    waits_for = f"core {shared[0]}" if shared else "its previous call"
    if any(run.drops for run in verdict.trial.networks):
        remedy = "A higher `priority` or a longer `queue` may help."
        return f"Frames of {network.stream.name} are dropped while it waits for {waits_for}. {remedy}"
    return f"Calls of {network.stream.name} fall behind while it waits for {waits_for}."


def _percent(load: float) -> str:
    """A slight overload must not read as 100%."""
    return f"{load:.1%}" if abs(load - 1) < 0.01 else f"{load:.0%}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
