"""Read and compile a workload's networks. Those that are the same are read and compiled once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from msgspec import Struct

from c7xsim.base.errors import InputError, errors_placed_at
from c7xsim.cost.transfers import Rates
from c7xsim.pipeline import simulate
from c7xsim.products.engine.segments import ArmPhase, Phase, Segment, phases_of
from c7xsim.products.workloads.workload import Stream, Variant, Workload
from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.targets.loading import DEFAULT_DEVICE
from c7xsim.targets.options import Options


class CompiledNetwork(Struct, frozen=True, eq=False, dict=True):
    """A network as it runs alone on the chip."""

    request: Request
    result: Result
    phases: Sequence[Phase]
    alone_ms: float
    fast_ratio: float  # the ends of its latency range, as multiples of `alone_ms`
    slow_ratio: float

    @cached_property
    def segments(self) -> list[Segment]:
        return [phase for phase in self.phases if isinstance(phase, Segment)]

    @cached_property
    def arm_phases(self) -> list[ArmPhase]:
        return [phase for phase in self.phases if isinstance(phase, ArmPhase)]

    @cached_property
    def core_cycles(self) -> float:
        return sum(segment.cycles for segment in self.segments)

    @cached_property
    def bus_cycles(self) -> float:
        return sum(segment.bus_cycles for segment in self.segments)


Requests = Sequence[Sequence[Request]]  # for each stream, a request for each of its variants that was read


def read_networks(workload: Workload, common: Options, with_alternatives: bool = False) -> Requests:
    """Read each stream's network, and perhaps its alternatives. All the requests are for the same device."""
    common = replace(common, exact=None)  # `exact` applies to the run of the whole chip.
    if not workload.takes_device_from_model:
        common = replace(common, device=common.device or DEFAULT_DEVICE)
    read: dict[Variant, Request] = {}
    requests = []
    for stream in workload.streams:
        variants = stream.variants if with_alternatives else stream.variants[:1]
        for number, variant in enumerate(variants):
            if variant not in read:
                with errors_placed_at(f"{stream.place}, alternative {number}" if number else stream.place):
                    read[variant] = Request.read(variant.model, common.over(variant.options))
                common = replace(common, device=read[variant].options.device or DEFAULT_DEVICE)
        requests.append([read[variant] for variant in variants])
    return requests


def changed_requests(requests: Requests, changes: Options) -> Requests:
    """Change the options of every request. Those that were the same stay the same, so they are still compiled once."""
    change_once = cache(lambda request: request.changed(changes))
    return [[change_once(request) for request in variants] for variants in requests]


class NetworkCompiler:
    """Compiles the variants of a workload's networks for one device, each only once."""

    def __init__(self, requests: Requests) -> None:
        self.requests = requests
        self._compiled: dict[Request, CompiledNetwork] = {}

    def compile(self, index: int, stream: Stream) -> CompiledNetwork:
        """Return the stream's variant, compiled. Raise InputError if it cannot run on the device, even alone."""
        request = self.requests[index][stream.alternative]
        with errors_placed_at(stream.place):
            if request not in self._compiled:
                self._compiled[request] = _compile(stream, request)
            _check_cameras(stream, self._compiled[request].result)
        return self._compiled[request]


def _check_cameras(stream: Stream, result: Result) -> None:
    if stream.cameras and result.size is None:
        raise InputError(f"{stream.name} takes no image, so a camera cannot feed it. Give it an `fps` instead.")
    if stream.cameras and result.batch % len(stream.cameras):
        raise InputError(f"a `batch` of {result.batch} does not divide among its {len(stream.cameras)} cameras.")


def _compile(stream: Stream, request: Request) -> CompiledNetwork:
    result = simulate(request)
    if result.latency_ms is None or result.latency_range_ms is None:
        raise InputError(f"{stream.name} does not run, even alone. {result.reason} See `c7xsim check`.")
    detail = result.detail
    assert detail and detail.plan and detail.timeline
    phases = phases_of(detail.plan, detail.timeline, Rates.of(request.target.device))
    alone_ms = result.latency_ms.invoke
    if not alone_ms:
        return CompiledNetwork(request, result, phases, 0, 1, 1)
    fast_ms, slow_ms = result.latency_range_ms
    return CompiledNetwork(request, result, phases, alone_ms, fast_ms / alone_ms, slow_ms / alone_ms)
