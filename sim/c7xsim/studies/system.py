"""Several networks at their own frame rates on one chip."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate
from math import ceil
from statistics import fmean

from c7xsim.base.errors import InputError
from c7xsim.engine.call import Timeline
from c7xsim.engine.chip import Chip, Tenant
from c7xsim.engine.fabric import Rates
from c7xsim.pipeline import simulate
from c7xsim.planner.plan import Plan
from c7xsim.readers.workload import Stream, Workload
from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.results.system import HeapUse, StreamResult, SystemResult
from c7xsim.targets.loading import DEFAULT_DEVICE
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device


def simulate_system(workload: Workload, given: Options) -> SystemResult:
    common = given.over(workload.options)
    common = replace(common, device=common.device or DEFAULT_DEVICE, exact=None)
    results = [_alone(stream, common) for stream in workload.streams]
    first = _parts(results[0])[0].target
    device = first.device
    if workload.background_ddr_gb_s >= device.ddr.peak_gb_s:
        place = f"{workload.origin}, background_ddr_gb_s"
        raise InputError(
            f"{place}: {workload.background_ddr_gb_s:g} is more than {device.name}'s DDR carries "
            f"({device.ddr.peak_gb_s:.1f})."
        )
    cycles_per_s = device.core.clock_mhz * 1e6
    tenants = [_tenant(stream, result, cycles_per_s) for stream, result in zip(workload.streams, results, strict=True)]
    chip = Chip(tenants, device.core.count, Rates.of(device, workload.background_ddr_gb_s), bool(given.exact))
    chip.run(workload.duration_s * cycles_per_s)
    ddr_gb_s = chip.ddr_bytes / workload.duration_s / 1e9 + workload.background_ddr_gb_s
    triples = list(zip(workload.streams, results, tenants, strict=True))
    return SystemResult(
        device=device.name,
        sdk=str(first.sdk),
        duration_s=workload.duration_s,
        networks=tuple(_stream_result(*triple, workload.duration_s, device) for triple in triples),
        core_load=tuple(round(busy / cycles_per_s / workload.duration_s, 4) for busy in chip.busy_cycles),
        ddr_gb_s=round(ddr_gb_s, 4),
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=round(min(1.0, ddr_gb_s / device.sustained_ddr_gb_s), 4),
        heaps=_heaps(results, tenants),
        calls_ms=tuple(
            tuple((device.to_ms(a), device.to_ms(s), device.to_ms(e)) for a, s, e in tenant.calls) for tenant in tenants
        ),
    )


def _alone(stream: Stream, common: Options) -> Result:
    try:
        request = Request.read(stream.model, common.over(stream.options))
        result = simulate(request)
    except InputError as error:
        raise InputError(f"{stream.place}: {error}") from None
    device = request.target.device
    if stream.core + result.cores > device.core.count:
        raise InputError(
            f"{stream.place}, core: {device.name} has no core {stream.core + result.cores - 1}; "
            f"they count from 0 to {device.core.count - 1}."
        )
    if result.latency_ms is None:
        raise InputError(f"{stream.place}: {stream.name} does not run, even alone. {result.reason} See `c7xsim check`.")
    return result


def _parts(result: Result) -> tuple[Request, Plan, Timeline]:
    detail = result.detail
    assert detail and detail.plan and detail.timeline
    return detail.request, detail.plan, detail.timeline


def _tenant(stream: Stream, result: Result, cycles_per_s: float) -> Tenant:
    _, plan, timeline = _parts(result)
    changes = [0] * (len(plan.steps) + 1)
    for buffer in plan.buffers.values():
        if buffer.memory == "l3":
            changes[buffer.first_step + 1] += buffer.size_bytes
            changes[buffer.last_step + 1] -= buffer.size_bytes
    return Tenant(
        tasks=[entry.task for entry in timeline.entries if entry.task.timer != "python"],
        live_l3_bytes=list(accumulate(changes)),
        period=cycles_per_s * result.batch / stream.fps,
        cores=tuple(range(stream.core, stream.core + result.cores)),
        priority=stream.priority,
        queue=stream.queue,
    )


def _stream_result(stream: Stream, result: Result, tenant: Tenant, duration_s: float, device: Device) -> StreamResult:
    latencies = sorted(device.to_ms(call.end - call.arrival) for call in tenant.calls)
    return StreamResult(
        name=stream.name,
        core=stream.core,
        priority=stream.priority,
        verdict=result.verdict,
        wanted_fps=stream.fps,
        fps=round(len(latencies) * result.batch / duration_s, 3),
        alone_ms=result.latency_ms.invoke if result.latency_ms else 0,
        mean_ms=round(fmean(latencies), 4) if latencies else None,
        p99_ms=round(latencies[ceil(0.99 * len(latencies)) - 1], 4) if latencies else None,
        dropped=tenant.dropped * result.batch,
        preemptions=tenant.preemptions,
    )


def _heaps(results: list[Result], tenants: list[Tenant]) -> tuple[HeapUse, ...]:
    """Networks on one core are assumed to reuse its scratch heaps; everything else adds up."""
    used: Counter[tuple[str, int | None]] = Counter()
    capacities = {}
    for result, tenant in zip(results, tenants, strict=True):
        for heap, use in (result.memory or {}).items():
            capacities[heap] = use.capacity
            for core in (None,) if heap == "ddr_shared" else tenant.cores if heap.startswith("ddr") else ():
                used[heap, core] = max(used[heap, core], use.used) if "scratch" in heap else used[heap, core] + use.used
    return tuple(HeapUse(heap, core, size, capacities[heap]) for (heap, core), size in used.items())
