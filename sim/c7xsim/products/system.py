"""One product on one chip: place it, run it, judge it, and read the result off the runs."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from msgspec import Struct

from c7xsim.base.errors import Option
from c7xsim.products.engine.camera import CameraRun
from c7xsim.products.engine.chip import MEDIA_BLOCKS
from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.limit import limit_of, resource_loads
from c7xsim.products.loads import heap_use
from c7xsim.products.networks import read_networks
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Placement, Product, ProductRun, compile_product
from c7xsim.products.verdict import RateVerdict, holds, judge, trial_of
from c7xsim.products.workloads.workload import Camera, Workload
from c7xsim.results.system import CameraResult, StreamResult, SystemResult
from c7xsim.targets.files import parse_figure
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device


class _Runs(Struct, frozen=True):
    """The run that the user asked to see, and the trials at each estimate."""

    shown: ProductRun
    fast: ProductRun
    central: RateVerdict
    slow: RateVerdict


def simulate_system(workload: Workload, given: Options) -> SystemResult:
    """Run the workload on one chip. The `given` options override the workload's own."""
    options = given.over(workload.options)
    product = compile_product(workload, read_networks(workload, options), options)
    return system_result(product, best_placement(product))


def system_result(product: Product, placement: Placement) -> SystemResult:
    """Run the placed product for the workload's duration, and judge it at each estimate."""
    device = product.device
    workload = product.workload
    shown = product.run(placement, workload.duration_s, exact=bool(product.options.exact))
    central = judge(product, placement, seen=shown)
    slow = judge(product, placement, "slow")
    runs = _Runs(shown, trial_of(product, placement, "fast"), central, slow)

    cameras = []
    for index, camera in enumerate(workload.cameras):
        cameras.append(_camera_result(camera, shown.cameras[index], keeps_up=index not in central.cameras_behind))
    traffic_gb_s = _ddr_traffic_gb_s(product, shown)
    ddr_gb_s = sum(traffic_gb_s.values())
    holds_and_fits = central.holds and _fits(product, placement)
    return SystemResult(
        device=device.name,
        sdk=str(product.sdk),
        duration_s=workload.duration_s,
        networks=tuple(_stream_result(product, index, core, runs) for index, core in enumerate(placement)),
        core_load=tuple(round(busy / shown.cycles, 4) for busy in shown.chip.core_busy_cycles),
        ddr_gb_s=round(ddr_gb_s, 4),
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=round(min(1.0, ddr_gb_s / device.sustained_ddr_gb_s), 4),
        heaps=heap_use(product, placement),
        calls_ms=tuple(_calls_ms(run, device) for run in shown.networks),
        holds=central.holds,
        holds_at_worst=central.holds and slow.holds,
        limit=limit_of(product, placement, central),
        limit_at_worst=limit_of(product, placement, slow),
        block_load={block: round(central.loads.processors[block], 4) for block in MEDIA_BLOCKS},
        resources=resource_loads(product, central, slow),
        ddr_traffic_gb_s={master: round(rate, 4) for master, rate in traffic_gb_s.items() if rate},
        cameras=tuple(cameras),
        better_placement=None if holds_and_fits else _better_placement(product),
        overrides=overrides_of(product.options),
        assumptions=workload.notes,
        drops_ms=tuple(tuple(map(device.to_ms, sorted(run.drops))) for run in shown.networks),
        device_figures=device.figures,
    )


def overrides_of(options: Options) -> dict[str, float]:
    """Return the device figures that the options override."""
    return {key: parse_figure(key, value, str(Option("overrides"))).value for key, value in options.overrides or ()}


def _fits(product: Product, placement: Placement) -> bool:
    return not any(heap.overflows for heap in heap_use(product, placement))


def _better_placement(product: Product) -> dict[str, int] | None:
    """Return each network's core in a placement that would hold and fit, if freeing the given cores finds one."""
    if all(stream.core is None for stream in product.workload.streams):
        return None
    free = product.with_workload(product.workload.freely_placed())
    placement = best_placement(free)
    if not _fits(free, placement) or not holds(free, placement):
        return None
    return {stream.name: core for stream, core in zip(free.workload.streams, placement, strict=True)}


def _ddr_traffic_gb_s(product: Product, run: ProductRun) -> dict[str, float]:
    """Return the DDR traffic of each master."""
    traffic = {}
    for master in ("c7x", *MEDIA_BLOCKS, "arm"):
        traffic[master] = run.chip.ddr_bytes[master] / product.workload.duration_s / 1e9
    return traffic | product.frames.steady_gb_s


def _calls_ms(run: NetworkRun, device: Device) -> tuple[tuple[float, float, float], ...]:
    return tuple((device.to_ms(call.arrival), device.to_ms(call.start), device.to_ms(call.end)) for call in run.calls)


def _camera_result(camera: Camera, run: CameraRun, keeps_up: bool) -> CameraResult:
    return CameraResult(camera.name, camera.size, camera.fps, camera.format, camera.record, len(run.drops), keeps_up)


def _stream_result(product: Product, index: int, core: int, runs: _Runs) -> StreamResult:
    network = product.networks[index]
    stream = network.stream
    alone = network.compiled.result
    run = runs.shown.networks[index]
    latencies = _latencies_ms(run, product)

    keeps_up = index not in runs.central.networks_behind
    # A count of the frames that ended would miss those in flight when the run stops.
    finished_fps = len(latencies) * alone.batch / product.workload.duration_s
    fps = stream.fps if keeps_up else min(stream.fps, finished_fps)
    mean_ms = p99_ms = range_ms = None
    if latencies:
        mean_ms = round(fmean(latencies), 4)
        p99_ms = round(latencies[ceil(0.99 * len(latencies)) - 1], 4)
        range_ms = _range_ms(product, index, mean_ms, runs)
    return StreamResult(
        name=stream.name,
        core=core,
        priority=stream.priority,
        verdict=alone.verdict,
        wanted_fps=stream.fps,
        fps=round(fps, 3),
        alone_ms=network.compiled.alone_ms,
        mean_ms=mean_ms,
        p99_ms=p99_ms,
        dropped=len(run.drops) * alone.batch,
        preemptions=run.preemptions,
        model=alone.model,
        size=alone.size,
        bits=alone.bits,
        cores=alone.cores,
        camera=stream.camera,
        keeps_up=keeps_up,
        latency_range_ms=range_ms,
    )


def _range_ms(product: Product, index: int, mean_ms: float, runs: _Runs) -> tuple[float, float]:
    """Return the mean latency with every network at the fast end of its range, and then at the slow end."""
    compiled = product.networks[index].compiled
    central = _latencies_ms(runs.central.trial.networks[index], product)
    # Other timing can reorder the calls in a network's favour, so each end is at least as far out as its own work.
    ends = [mean_ms + compiled.alone_ms * (ratio - 1) for ratio in (compiled.fast_ratio, compiled.slow_ratio)]
    for run in (runs.fast, runs.slow.trial):
        latencies = _latencies_ms(run.networks[index], product)
        if latencies and any(central):
            ends.append(mean_ms * fmean(latencies) / fmean(central))
    return round(min(ends), 4), round(max(ends), 4)


def _latencies_ms(run: NetworkRun, product: Product) -> Sequence[float]:
    return sorted(product.device.to_ms(call.end - call.arrival) for call in run.calls)
