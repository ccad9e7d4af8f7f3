"""Read and compile a workload's networks. Those that are the same are read and compiled once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.cost.transfers import Rates
from c7xsim.pipeline import simulate
from c7xsim.products.engine.segments import ArmPhase, Phase, Segment, phases_of
from c7xsim.products.workloads.workload import Stream, Workload
from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.targets.loading import DEFAULT_DEVICE
from c7xsim.targets.options import Options


class CompiledNetwork(Struct, frozen=True, eq=False, dict=True):
    """A network as it runs alone on the chip."""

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


def read_networks(workload: Workload, common: Options) -> list[Request]:
    """Return a request for each stream. All are for the same device."""
    common = replace(common, exact=None)  # `exact` applies to the run of the whole chip.
    if not workload.takes_device_from_model:
        common = replace(common, device=common.device or DEFAULT_DEVICE)
    read: dict[tuple[str, Options], Request] = {}
    for stream in workload.streams:
        key = (stream.model, stream.options)
        if key not in read:
            with _errors_placed_at(stream):
                read[key] = Request.read(stream.model, common.over(stream.options))
            common = replace(common, device=read[key].options.device or DEFAULT_DEVICE)
    return [read[stream.model, stream.options] for stream in workload.streams]


def compile_networks(streams: Sequence[Stream], requests: Sequence[Request]) -> list[CompiledNetwork]:
    """Compile each stream's network. Raise InputError if one cannot run on the device, even alone."""
    compiled: dict[Request, CompiledNetwork] = {}
    for stream, request in zip(streams, requests, strict=True):
        with _errors_placed_at(stream):
            if request not in compiled:
                compiled[request] = _compile(stream, request)
            if stream.camera and compiled[request].result.size is None:
                raise InputError(f"{stream.name} takes no image, so a camera cannot feed it. Give it an `fps` instead.")
    return [compiled[request] for request in requests]


def _compile(stream: Stream, request: Request) -> CompiledNetwork:
    result = simulate(request)
    if result.latency_ms is None or result.latency_range_ms is None:
        raise InputError(f"{stream.name} does not run, even alone. {result.reason} See `c7xsim check`.")
    detail = result.detail
    assert detail and detail.plan and detail.timeline
    phases = phases_of(detail.plan, detail.timeline, Rates.of(request.target.device))
    alone_ms = result.latency_ms.invoke
    if not alone_ms:
        return CompiledNetwork(result, phases, 0, 1, 1)
    fast_ms, slow_ms = result.latency_range_ms
    return CompiledNetwork(result, phases, alone_ms, fast_ms / alone_ms, slow_ms / alone_ms)


@contextmanager
def _errors_placed_at(stream: Stream) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{stream.place}: ", *error.args) from None
