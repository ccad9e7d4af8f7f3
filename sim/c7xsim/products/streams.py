"""Read each network's and camera's figures off the runs."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from msgspec import Struct

from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.engine.run import ProductRun
from c7xsim.products.product import Placement, Product
from c7xsim.products.verdict import Verdict
from c7xsim.results.system import CameraResult, StreamResult


class Runs(Struct, frozen=True):
    """The run that the user asked to see, and the trials at each estimate."""

    shown: ProductRun
    fast: ProductRun
    central: Verdict
    slow: Verdict


def stream_results(product: Product, placement: Placement, runs: Runs) -> tuple[StreamResult, ...]:
    """In the workload's order."""
    return tuple(_stream_result(product, index, core, runs) for index, core in enumerate(placement))


def camera_results(product: Product, runs: Runs) -> tuple[CameraResult, ...]:
    """In the workload's order."""
    results = []
    for index, camera in enumerate(product.workload.cameras):
        results.append(
            CameraResult(
                name=camera.name,
                size=camera.size,
                fps=camera.fps,
                format=camera.format,
                record=camera.record,
                dropped=len(runs.shown.cameras[index].drops),
                keeps_up=index not in runs.central.losing_cameras,
            )
        )
    return tuple(results)


def _stream_result(product: Product, index: int, core: int, runs: Runs) -> StreamResult:
    member = product.members[index]
    stream = member.stream
    alone = member.compiled.result
    run = runs.shown.networks[index]
    latencies = _latencies_ms(run, product)

    keeps_up = index not in runs.central.losing_networks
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
        alone_ms=member.compiled.alone_ms,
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


def _range_ms(product: Product, index: int, mean_ms: float, runs: Runs) -> tuple[float, float]:
    """The mean latency, had every network been at either end of its own range. Waiting makes it the wider."""
    compiled = product.members[index].compiled
    central = _latencies_ms(runs.central.trial.networks[index], product)
    # Other timing can reorder the calls in a network's favour, so each end is at least as far out as its own work.
    ends = [mean_ms + compiled.alone_ms * (ratio - 1) for ratio in (compiled.fast_ratio, compiled.slow_ratio)]
    for run in (runs.fast, runs.slow.trial):
        latencies = _latencies_ms(run.networks[index], product)
        if latencies and any(central):
            ends.append(mean_ms * fmean(latencies) / fmean(central))
    return round(min(ends), 4), round(max(ends), 4)


def _latencies_ms(run: NetworkRun, product: Product) -> Sequence[float]:
    return sorted(product.device.to_ms(inference.end - inference.arrival) for inference in run.inferences)
