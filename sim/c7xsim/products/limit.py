"""Each resource's load by name, and the sentences that say what limits a product."""

from msgspec.structs import replace

from c7xsim.base.units import counted, listed
from c7xsim.products.loads import Loads, loads_of
from c7xsim.products.product import Placement, Product
from c7xsim.products.trials import PlacedProduct
from c7xsim.products.verdict import ProductVerdict
from c7xsim.results.system import ResourceLoad

_WORDS = {
    "ddr": "DDR",
    "isp": "the ISP",
    "scaler": "the scaler",
    "codec": "the codec",
    "encoder": "the encoder",
    "jpeg_encoder": "the JPEG encoder",
    "arm": "the Arm",
}
_NOTABLY_TIGHTER = 0.05  # A network's own load is always a little above the load that it puts on its core.


def resource_loads(product: Product, central: ProductVerdict, slow: ProductVerdict) -> tuple[ResourceLoad, ...]:
    """Return the loads of the cores, DDR, the media blocks and the Arm."""
    figures = product.device.figures

    def resource(name: str, load: float, at_worst: float, status: str) -> ResourceLoad:
        return ResourceLoad(name, round(load, 4), round(max(load, at_worst), 4), status)

    arm_key = "media.convert_mp_s" if product.workload.cameras else "arm.gmac_s"
    if any(stream.arm_ms for stream in product.workload.streams):
        arm_key = "arm.count"
    resources = []
    for core, load in enumerate(central.loads.cores):
        resources.append(resource(f"core {core}", load, slow.loads.cores[core], "fitted"))
    resources.append(resource("ddr", central.loads.ddr, slow.loads.ddr, figures["timing.ddr_efficiency"].status))
    for block, load in central.loads.processors.items():
        capacity_key = arm_key if block == "arm" else f"media.{block}_mp_s"
        resources.append(resource(block, load, slow.loads.processors[block], figures[capacity_key].status))
    return tuple(resources)


def limit_of(placed: PlacedProduct, verdict: ProductVerdict) -> str:
    """Say why the product does not hold or fit or, if it does, what would give out first."""
    product = placed.product.crowded
    heap = max(placed.heaps, key=lambda heap: heap.share, default=None)
    overflow = _sentence(f"{heap.words} overflows, at {_percent(heap.share)}") if heap and heap.overflows else ""
    if not verdict.holds:
        return " ".join(filter(None, [*verdict.obstacles, failure_of(placed, verdict), overflow]))

    loads = _loads_by_words(verdict.loads)
    busiest = max(loads, key=loads.__getitem__)
    busiest_sentence = _sentence(f"{busiest} is the busiest resource, at {_percent(loads[busiest])}")
    limits = []  # each with the share of it that is used
    for index, (stream, worst_ms) in enumerate(zip(product.workload.streams, verdict.worst_ms, strict=True)):
        if stream.deadline_ms and worst_ms:
            limits.append((worst_ms / stream.deadline_ms, _deadline(product, verdict, index)))
    if heap:
        nearly_full = _sentence(f"{heap.words} is the tightest resource, {_percent(heap.share)} full")
        limits.append((heap.share, overflow or nearly_full))
    share, sentence = max(limits, default=(0, ""))
    if share > verdict.loads.highest:
        return f"{sentence} {busiest_sentence}"
    if verdict.loads.highest > loads[busiest] + _NOTABLY_TIGHTER:
        return _own_load(product, verdict)
    return busiest_sentence


def failure_of(placed: PlacedProduct, verdict: ProductVerdict) -> str:
    """Say which rate or deadline the product misses, and why. The sentence is empty if it misses none."""
    product = placed.product.crowded
    loads = _loads_by_words(verdict.loads)
    blamed = loads
    if verdict.loads.ddr > 1:  # Cores that only wait for DDR are not to blame.
        unhindered_cores = loads_of(product, placed.placement).cores
        blamed = _loads_by_words(replace(verdict.loads, cores=unhindered_cores))
    overloaded = sorted((name for name in blamed if blamed[name] > 1), key=lambda name: -blamed[name])
    if overloaded:
        return _overloads({name: loads[name] for name in overloaded})
    if max(verdict.loads.networks, default=0) > 1:
        return f"{_own_load(product, verdict)} A network runs only one call at a time."
    if verdict.cameras_behind or verdict.networks_behind:
        return _waits(product, placed.placement, verdict)
    return _deadline(product, verdict, min(verdict.networks_late)) if verdict.networks_late else ""


def _deadline(product: Product, verdict: ProductVerdict, index: int) -> str:
    stream = product.workload.streams[index]
    worst_ms = verdict.worst_ms[index]
    if worst_ms is None:
        return f"Network {stream.name} gives no result within its deadline of {stream.deadline_ms:g} ms."
    relation = "past" if index in verdict.networks_late else "within"
    deadline = f"{relation} its deadline of {stream.deadline_ms:g} ms"
    return f"Network {stream.name} gives its result up to {worst_ms:.1f} ms after the frame arrives, {deadline}."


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


def _own_load(product: Product, verdict: ProductVerdict) -> str:
    """Say how much of the time between its frames the busiest network needs."""
    load = max(verdict.loads.networks)
    network = product.networks[verdict.loads.networks.index(load)]
    period_ms = 1e3 / network.entries_per_s
    work = "a call"
    if network.stream.after:
        frames = round(network.results_per_entry / network.stream.per_frame[1])
        work = counted(network.results_per_entry, "crop")
        if frames > 1:
            work += f" ({network.stream.per_frame[1]} from each of {frames} images)"
    need = f"needs {load * period_ms:.4g} ms for {work} every {period_ms:.4g} ms"
    return f"Network {network.stream.name} {need}, which is {_percent(load)} of the time."


def _waits(product: Product, placement: Placement, verdict: ProductVerdict) -> str:
    """Explain frames that are dropped or delayed behind other work, though no resource is overloaded."""
    if verdict.cameras_behind:
        names = [product.workload.cameras[index].name for index in sorted(verdict.cameras_behind)]
        return f"Frames of {listed(names)} are dropped while they wait for the ISP, scaler, codec or Arm."
    streams = product.workload.streams
    index = min(verdict.networks_behind, key=lambda index: (len(product.workload.stages_before(streams[index])), index))
    network = product.networks[index]
    shared = [core for core in network.cores_from(placement[index]) if len(product.on_core(core, placement)) > 1]
    waits_for = f"core {shared[0]}" if shared else "its previous call"
    if index in verdict.networks_dropping:
        remedy = "A higher `priority` or a longer `queue` may help."
        return f"Network {network.stream.name} drops frames while it waits for {waits_for}. {remedy}"
    return f"Network {network.stream.name} falls behind while it waits for {waits_for}."


def _percent(load: float) -> str:
    """Write a load as a percentage, with a decimal where a slight overload would read as 100%."""
    return f"{load:.1%}" if abs(load - 1) < 0.01 else f"{load:.0%}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
