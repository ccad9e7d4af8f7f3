"""One product on one chip: place it, run it, judge it, and read the result off the runs."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.products.engine.camera import CameraRun
from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.headroom import largest_crowds
from c7xsim.products.limit import limit_of, resource_loads
from c7xsim.products.loads import ddr_capacity_bytes
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Product, ProductRun, compile_product
from c7xsim.products.request import ProductRequest
from c7xsim.products.trials import PlacedProduct
from c7xsim.products.verdict import ProductVerdict
from c7xsim.products.workloads.workload import Camera, Workload
from c7xsim.results.commands import command_line
from c7xsim.results.system import CameraResult, StreamResult, SystemResult
from c7xsim.targets.files import parse_figure
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST
from c7xsim.targets.schema import Device


class _Runs(Struct, frozen=True):
    """The run that is shown, one at each of the other phases, and the trials at each estimate."""

    shown: ProductRun
    others: Sequence[ProductRun]
    fast: ProductRun | None  # None for a brief result
    central: ProductVerdict
    slow: ProductVerdict


def simulate_system(workload: Workload, given: Options) -> SystemResult:
    """Run the workload on one chip. The `given` options override the workload's own."""
    return system_result(best_placement(compile_product(ProductRequest.read(workload, given))))


def system_result(placed: PlacedProduct, is_brief: bool = False, seeks_crowds: bool = True) -> SystemResult:
    """Run the placed product for the workload's duration, or a trial's if `is_brief`, and judge it at each estimate."""
    product = placed.product
    device = product.device
    workload = product.workload
    duration_s = min(workload.duration_s, placed.trial_s) if is_brief else workload.duration_s
    runs = _runs(placed, duration_s, is_brief)
    shown = runs.shown
    central = runs.central
    crowds = largest_crowds(placed) if seeks_crowds else {}

    networks = []
    for index, core in enumerate(placed.placement):
        networks.append(_stream_result(product, index, core, runs, crowds.get(workload.streams[index].name)))
    cameras = []
    for index, camera in enumerate(workload.cameras):
        cameras.append(_camera_result(camera, shown.cameras[index], keeps_up=index not in central.cameras_behind))
    traffic_gb_s = _ddr_traffic_gb_s(product, shown, duration_s)
    ddr_gb_s = sum(traffic_gb_s.values())
    loads = central.loads.processors
    codec_load = max(loads["codec"], loads.get("encoder", 0))
    return SystemResult(
        device=device.name,
        sdk=str(product.sdk),
        duration_s=duration_s,
        networks=tuple(networks),
        core_load=tuple(round(busy / shown.cycles, 4) for busy in shown.chip.core_busy_cycles),
        ddr_gb_s=round(ddr_gb_s, 4),
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=round(min(1.0, ddr_gb_s / device.sustained_ddr_gb_s), 4),
        heaps=placed.heaps,
        calls_ms=tuple(_calls_ms(run, device) for run in shown.networks),
        holds=central.holds,
        holds_at_worst=central.holds and runs.slow.holds,
        limit=limit_of(placed, central),
        limit_at_worst=limit_of(placed, runs.slow),
        block_load={"isp": round(loads["isp"], 4), "scaler": round(loads["scaler"], 4), "codec": round(codec_load, 4)},
        resources=resource_loads(product, central, runs.slow),
        ddr_traffic_gb_s={master: round(rate, 4) for master, rate in traffic_gb_s.items() if rate},
        cameras=tuple(cameras),
        better_placement=None if central.holds and placed.fits else _better_placement(product),
        overrides=overrides_of(product.options),
        assumptions=workload.notes,
        drops_ms=tuple(tuple(map(device.to_ms, sorted(run.drops))) for run in shown.networks),
        device_figures=device.figures,
        phases=len(central.trials),
        peak_load=round(central.loads.highest, 4),
        ddr_capacity_bytes=ddr_capacity_bytes(product, placed.heaps),
        obstacles=tuple(central.obstacles),
        workload_file=workload.file_with(placed.placement),
        options=product.options,
    )


def _runs(placed: PlacedProduct, duration_s: float, is_brief: bool) -> _Runs:
    """Run the product in each phase. The first that fails is shown, or else the one with all streams in step."""
    by_trials = placed.verdict()
    seeds = range(len(by_trials.trials))
    shown_seed = 0 if by_trials.holds else seeds[-1]
    shown = placed.run(duration_s, shown_seed)
    others = [placed.run(min(duration_s, placed.trial_s), seed) for seed in seeds if seed != shown_seed]
    fast = None if is_brief else placed.trial("fast").run
    return _Runs(shown, others, fast, placed.verdict_with([shown, *others]), placed.verdict("slow"))


def empty_result(request: ProductRequest, cause: InputError | str) -> SystemResult:
    """Return the result of a device on which the workload was not run, with the cause as its limit."""
    workload = request.workload
    if isinstance(cause, InputError):
        cause = cause.for_command_line().removeprefix(f"{workload.origin}, ")
    return SystemResult(
        device=request.device_name,
        sdk=str(request.options.sdk or NEWEST),
        duration_s=workload.duration_s,
        networks=(),
        core_load=(),
        ddr_gb_s=0,
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=0,
        heaps=(),
        limit=cause,
        limit_at_worst=cause,
        overrides=overrides_of(request.options),
        workload_file=workload.file,
        options=request.options,
    )


def overrides_of(options: Options) -> dict[str, float]:
    """Return the device figures that the options override."""
    return {key: parse_figure(key, value, str(Option("overrides"))).value for key, value in options.overrides or ()}


def _better_placement(product: Product) -> dict[str, int] | None:
    """Return each network's core in a placement that would hold and fit, if freeing the given cores finds one."""
    if all(stream.core is None for stream in product.workload.streams):
        return None
    free = best_placement(product.with_workload(product.workload.freely_placed()))
    if not free.will_do:
        return None
    return {stream.name: core for stream, core in zip(product.workload.streams, free.placement, strict=True)}


def _ddr_traffic_gb_s(product: Product, run: ProductRun, duration_s: float) -> dict[str, float]:
    """Return the DDR traffic of each master."""
    traffic = {master: run.chip.ddr_bytes[master] / duration_s / 1e9 for master in ("c7x", *run.chip.units)}
    return traffic | product.media.steady_gb_s


def _calls_ms(run: NetworkRun, device: Device) -> tuple[tuple[float, float, float], ...]:
    return tuple((device.to_ms(call.arrival), device.to_ms(call.start), device.to_ms(call.end)) for call in run.ended)


def _camera_result(camera: Camera, run: CameraRun, keeps_up: bool) -> CameraResult:
    return CameraResult(camera.name, camera.size, camera.fps, camera.format, camera.record, len(run.drops), keeps_up)


def _stream_result(product: Product, index: int, core: int, runs: _Runs, largest_crowd: int | None) -> StreamResult:
    network = product.networks[index]
    stream = network.stream
    alone = network.compiled.result
    run = runs.shown.networks[index]
    cameras = max(1, len(stream.cameras))
    first_stage = product.workload.first_stage(stream)

    keeps_up = index not in runs.central.networks_behind
    # A count of the frames that ended would miss those in flight when the run stops.
    finished_fps = sum(entry.results for entry in run.ended) / cameras / (runs.shown.cycles / product.cycles_per_s)
    fps = stream.fps if keeps_up else min(stream.fps, finished_fps)
    mean_ms = p99_ms = range_ms = None
    by_phase = [_latencies_ms(each.networks[index], product) for each in (runs.shown, *runs.others)]
    if any(by_phase):
        mean_ms = round(max(fmean(latencies) for latencies in by_phase if latencies), 4)
        p99_ms = round(max(latencies[ceil(0.99 * len(latencies)) - 1] for latencies in by_phase if latencies), 4)
        range_ms = _range_ms(product, index, mean_ms, runs)
    worst_ms = runs.central.worst_ms[index]
    risks = [finding for finding in alone.findings if finding.risk]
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
        dropped=len(run.drops) * network.frames_per_entry,
        preemptions=run.preemptions,
        model=alone.model,
        size=alone.size,
        bits=alone.bits,
        cores=alone.cores,
        camera=", ".join(first_stage.cameras) or None,
        keeps_up=keeps_up,
        latency_range_ms=range_ms,
        worst_ms=None if worst_ms is None else round(worst_ms, 4),
        deadline_ms=stream.deadline_ms,
        meets_deadline=index not in runs.central.networks_late,
        after=stream.after,
        per_frame=stream.per_frame if stream.after else None,
        largest_crowd=largest_crowd,
        arm_ms=stream.arm_ms,
        alternative=stream.alternative,
        risks=tuple(risks),
        check_command=command_line("check", network.compiled.request),
    )


def _range_ms(product: Product, index: int, mean_ms: float, runs: _Runs) -> tuple[float, float]:
    """Return the mean latency with every network at the fast end of its range, and then at the slow end."""
    stream = product.workload.streams[index]
    names = {stage.name for stage in (stream, *product.workload.stages_before(stream))}
    stages = [network for network in product.networks if network.stream.name in names]
    central = _latencies_ms(runs.central.trials[0].run.networks[index], product)
    # Other timing can reorder the calls in a network's favour, so each end is at least as far out as its own work.
    ends = []
    for estimate in ("fast", "slow"):
        changes_ms = (each.calls_per_entry * each.compiled.alone_ms * (each.slowdown(estimate) - 1) for each in stages)
        ends.append(mean_ms + sum(changes_ms))
    for run in filter(None, (runs.fast, runs.slow.trials[0].run)):
        latencies = _latencies_ms(run.networks[index], product)
        if latencies and any(central):
            ends.append(mean_ms * fmean(latencies) / fmean(central))
    return round(min(ends), 4), round(max(ends), 4)


def _latencies_ms(run: NetworkRun, product: Product) -> Sequence[float]:
    return sorted(product.device.to_ms(entry.latency_cycles) for entry in run.ended)
