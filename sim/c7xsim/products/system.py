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
from c7xsim.products.loads import ddr_capacity_bytes, fits, heap_use
from c7xsim.products.networks import NetworkCompiler, read_networks
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Placement, Product, ProductRun, compile_product
from c7xsim.products.verdict import RateVerdict, fits_and_holds, judge, trial_of, trial_s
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
    central: RateVerdict
    slow: RateVerdict


def simulate_system(workload: Workload, given: Options) -> SystemResult:
    """Run the workload on one chip. The `given` options override the workload's own."""
    options = given.over(workload.options)
    product = compile_product(workload, NetworkCompiler(read_networks(workload, options)), options)
    return system_result(product, best_placement(product))


def system_result(
    product: Product, placement: Placement, is_brief: bool = False, seeks_crowds: bool = True
) -> SystemResult:
    """Run the placed product for the workload's duration, or a trial's if `is_brief`, and judge it at each estimate."""
    device = product.device
    workload = product.workload
    duration_s = min(workload.duration_s, trial_s(product.crowded, placement)) if is_brief else workload.duration_s
    runs = _runs(product, placement, duration_s, is_brief)
    shown = runs.shown
    central = runs.central
    crowds = largest_crowds(product) if seeks_crowds else {}

    networks = []
    for index, core in enumerate(placement):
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
        heaps=heap_use(product, placement),
        calls_ms=tuple(_calls_ms(run, device) for run in shown.networks),
        holds=central.holds,
        holds_at_worst=central.holds and runs.slow.holds,
        limit=limit_of(product, placement, central),
        limit_at_worst=limit_of(product, placement, runs.slow),
        block_load={"isp": round(loads["isp"], 4), "scaler": round(loads["scaler"], 4), "codec": round(codec_load, 4)},
        resources=resource_loads(product, central, runs.slow),
        ddr_traffic_gb_s={master: round(rate, 4) for master, rate in traffic_gb_s.items() if rate},
        cameras=tuple(cameras),
        better_placement=None if central.holds and fits(product, placement) else _better_placement(product),
        overrides=overrides_of(product.options),
        assumptions=workload.notes,
        drops_ms=tuple(tuple(map(device.to_ms, sorted(run.drops))) for run in shown.networks),
        device_figures=device.figures,
        phases=len(central.trials),
        peak_load=round(central.loads.highest, 4),
        ddr_capacity_bytes=ddr_capacity_bytes(product, placement),
        obstacles=tuple(central.obstacles),
        workload_file=workload.file,
        options=product.options,
    )


def _runs(product: Product, placement: Placement, duration_s: float, is_brief: bool) -> _Runs:
    """Run the product in each phase. The first that fails is shown, or else the one with all streams in step."""
    trials_alone = judge(product, placement)
    exact = bool(product.options.exact)

    def run_of(seed: int, length_s: float) -> ProductRun:
        trial = trials_alone.trials[seed]
        is_the_trial = not exact and product.crowded is product and length_s == trial_s(product, placement)
        return trial if is_the_trial else product.run(placement, length_s, exact=exact, seed=seed)

    seeds = range(len(trials_alone.trials))
    shown_seed = 0 if trials_alone.holds else seeds[-1]
    shown = run_of(shown_seed, duration_s)
    brief_s = min(duration_s, trial_s(product.crowded, placement))
    others = [run_of(seed, brief_s) for seed in seeds if seed != shown_seed]
    central = judge(product, placement, seen=[shown, *others])
    fast = None if is_brief else trial_of(product.crowded, placement, "fast")
    return _Runs(shown, others, fast, central, judge(product, placement, "slow"))


def empty_result(workload: Workload, options: Options, device: str, cause: InputError | str) -> SystemResult:
    """Return the result of a device on which the workload was not run, with the cause as its limit."""
    if isinstance(cause, InputError):
        cause = cause.for_command_line().removeprefix(f"{workload.origin}, ")
    return SystemResult(
        device=device,
        sdk=str(options.sdk or NEWEST),
        duration_s=workload.duration_s,
        networks=(),
        core_load=(),
        ddr_gb_s=0,
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=0,
        heaps=(),
        limit=cause,
        limit_at_worst=cause,
        overrides=overrides_of(options),
        workload_file=workload.file,
        options=options,
    )


def overrides_of(options: Options) -> dict[str, float]:
    """Return the device figures that the options override."""
    return {key: parse_figure(key, value, str(Option("overrides"))).value for key, value in options.overrides or ()}


def _better_placement(product: Product) -> dict[str, int] | None:
    """Return each network's core in a placement that would hold and fit, if freeing the given cores finds one."""
    if all(stream.core is None for stream in product.workload.streams):
        return None
    free = product.with_workload(product.workload.freely_placed())
    placement = best_placement(free)
    if not fits_and_holds(free, placement):
        return None
    return {stream.name: core for stream, core in zip(free.workload.streams, placement, strict=True)}


def _ddr_traffic_gb_s(product: Product, run: ProductRun, duration_s: float) -> dict[str, float]:
    """Return the DDR traffic of each master."""
    traffic = {master: run.chip.ddr_bytes[master] / duration_s / 1e9 for master in ("c7x", *run.chip.units)}
    return traffic | product.frames.steady_gb_s


def _calls_ms(run: NetworkRun, device: Device) -> tuple[tuple[float, float, float], ...]:
    return tuple((device.to_ms(call.arrival), device.to_ms(call.start), device.to_ms(call.end)) for call in run.calls)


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
    finished_fps = sum(entry.results for entry in run.calls) / cameras / (runs.shown.cycles / product.cycles_per_s)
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
        dropped=len(run.drops) * (1 if stream.after else alone.batch),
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
    central = _latencies_ms(runs.central.trials[0].networks[index], product)
    # Other timing can reorder the calls in a network's favour, so each end is at least as far out as its own work.
    ends = []
    for estimate in ("fast", "slow"):
        changes_ms = (each.calls_per_entry * each.compiled.alone_ms * (each.slowdown(estimate) - 1) for each in stages)
        ends.append(mean_ms + sum(changes_ms))
    for run in filter(None, (runs.fast, runs.slow.trials[0])):
        latencies = _latencies_ms(run.networks[index], product)
        if latencies and any(central):
            ends.append(mean_ms * fmean(latencies) / fmean(central))
    return round(min(ends), 4), round(max(ends), 4)


def _latencies_ms(run: NetworkRun, product: Product) -> Sequence[float]:
    return sorted(product.device.to_ms(call.end - call.arrival) for call in run.calls)
