"""One product on one chip: place it, run it, and judge it."""

from collections.abc import Sequence

from c7xsim.products.engine.chip import MEDIA_BLOCKS
from c7xsim.products.engine.run import ProductRun
from c7xsim.products.heaps import heap_use
from c7xsim.products.limit import limit_of, resource_loads
from c7xsim.products.networks import read_networks
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Placement, Product, compile_product
from c7xsim.products.streams import Runs, camera_results, stream_results
from c7xsim.products.verdict import holds, judge, trial_of
from c7xsim.products.workloads.workload import Workload
from c7xsim.results.system import SystemResult
from c7xsim.targets.files import parse_figure
from c7xsim.targets.options import Options


def simulate_system(workload: Workload, given: Options) -> SystemResult:
    """The `given` options override the workload's."""
    options = given.over(workload.options)
    product = compile_product(workload, read_networks(workload, options), options)
    return system_result(product, best_placement(product))


def system_result(product: Product, placement: Placement) -> SystemResult:
    """Run it for the workload's duration, and try it at each estimate."""
    device = product.device
    workload = product.workload
    shown = product.run(placement, workload.duration_s, exact=bool(product.options.exact))
    central = judge(product, placement, seen=shown)
    slow = judge(product, placement, "slow")
    runs = Runs(shown, trial_of(product, placement, "fast"), central, slow)

    traffic_gb_s = _ddr_traffic_gb_s(product, shown)
    ddr_gb_s = sum(traffic_gb_s.values())
    is_sound = central.holds and _fits(product, placement)
    return SystemResult(
        device=device.name,
        sdk=str(product.sdk),
        duration_s=workload.duration_s,
        networks=stream_results(product, placement, runs),
        core_load=tuple(round(busy / shown.cycles, 4) for busy in shown.chip.core_busy_cycles),
        ddr_gb_s=round(ddr_gb_s, 4),
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=round(min(1.0, ddr_gb_s / device.sustained_ddr_gb_s), 4),
        heaps=heap_use(product, placement),
        calls_ms=_calls_ms(product, shown),
        holds=central.holds,
        holds_at_worst=central.holds and slow.holds,
        limit=limit_of(product, placement, central),
        limit_at_worst=limit_of(product, placement, slow),
        block_load={block: round(central.loads.blocks[block], 4) for block in MEDIA_BLOCKS},
        resources=resource_loads(product, central, slow),
        ddr_traffic_gb_s={master: round(rate, 4) for master, rate in traffic_gb_s.items() if rate},
        cameras=camera_results(product, runs),
        better_placement=None if is_sound else _better_placement(product),
        overrides=overrides_of(product.options),
        assumptions=workload.notes,
        drops_ms=tuple(_in_ms(product, sorted(network.drops)) for network in shown.networks),
        device_figures=device.figures,
    )


def overrides_of(options: Options) -> dict[str, float]:
    """The figures that --set, or the workload's `set`, changed."""
    return {key: parse_figure(key, value, "--set").value for key, value in options.overrides or ()}


def _fits(product: Product, placement: Placement) -> bool:
    return not any(heap.overflows for heap in heap_use(product, placement))


def _better_placement(product: Product) -> dict[str, int] | None:
    """Each network's core, if the product would hold and fit once they were free to move."""
    if all(stream.core is None for stream in product.workload.streams):
        return None
    free = product.with_workload(product.workload.freely_placed())
    placement = best_placement(free)
    if not _fits(free, placement) or not holds(free, placement):
        return None
    return {stream.name: core for stream, core in zip(free.workload.streams, placement, strict=True)}


def _ddr_traffic_gb_s(product: Product, run: ProductRun) -> dict[str, float]:
    """By master."""
    traffic = {}
    for master in ("c7x", *MEDIA_BLOCKS, "arm"):
        traffic[master] = run.chip.ddr_bytes[master] / product.workload.duration_s / 1e9
    return traffic | product.frames.steady_gb_s


def _calls_ms(product: Product, run: ProductRun) -> tuple[tuple[tuple[float, float, float], ...], ...]:
    to_ms = product.device.to_ms
    networks = []
    for network in run.networks:
        networks.append(tuple((to_ms(one.arrival), to_ms(one.start), to_ms(one.end)) for one in network.inferences))
    return tuple(networks)


def _in_ms(product: Product, times: Sequence[float]) -> tuple[float, ...]:
    return tuple(product.device.to_ms(cycles) for cycles in times)
