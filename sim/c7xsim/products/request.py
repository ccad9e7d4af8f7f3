"""A workload with its networks read, and what each compiles to. Networks that are the same are compiled once."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

from msgspec import Struct, field

from c7xsim.base.errors import InputError, Option, errors_placed_at
from c7xsim.cost.transfers import Rates
from c7xsim.pipeline import simulate
from c7xsim.products.engine.segments import ArmPart, CallPart, Segment, parts_of
from c7xsim.products.workloads.workload import COMPILE_KEYS, Stream, Variant, Workload
from c7xsim.readers.device_config import describe_device
from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.targets.files import Description
from c7xsim.targets.loading import DEFAULT_DEVICE
from c7xsim.targets.options import Options


class CompiledNetwork(Struct, frozen=True, eq=False, dict=True):
    """A network as it runs alone on the chip. If it fails there, it has only its request and its result."""

    request: Request
    result: Result

    @property
    def alone_ms(self) -> float:
        assert self.result.latency_ms
        return self.result.latency_ms.invoke

    @cached_property
    def parts(self) -> list[CallPart]:
        detail = self.result.detail
        assert detail and detail.plan and detail.timeline
        return parts_of(detail.plan, detail.timeline, Rates.of(self.request.target.device))

    @cached_property
    def arm_parts(self) -> list[ArmPart]:
        return [part for part in self.parts if isinstance(part, ArmPart)]

    @cached_property
    def core_cycles(self) -> float:
        return sum(part.cycles for part in self.parts if isinstance(part, Segment))

    @cached_property
    def bus_cycles(self) -> float:
        return sum(part.bus_cycles for part in self.parts if isinstance(part, Segment))


class ProductRequest(Struct, frozen=True, eq=False):
    """A workload for one device, with all that was read from disk, so it can be sent to another process or machine."""

    workload: Workload
    options: Options
    description: Description
    networks: Sequence[Sequence[Request]]  # for each stream, a request for each of its variants that was read
    compiled: dict[Request, CompiledNetwork] = field(default_factory=dict)  # those that have been asked for

    @staticmethod
    def read(workload: Workload, given: Options, with_alternatives: bool = False) -> "ProductRequest":
        """Read each stream's network, and perhaps its alternatives. The `given` options override the workload's own."""
        options = given.over(workload.options)
        common = dataclasses.replace(options, exact=None)  # `exact` applies to the run of the whole chip.
        if not workload.takes_device_from_model:
            common = dataclasses.replace(common, device=common.device or DEFAULT_DEVICE)
        read: dict[Variant, Request] = {}
        networks = []
        for stream in workload.streams:
            variants = stream.variants if with_alternatives else stream.variants[:1]
            for number, variant in enumerate(variants):
                if variant not in read:
                    with _errors_of(f"{stream.place}, alternative {number}" if number else stream.place):
                        read[variant] = Request.read(variant.model, common.over(variant.options))
                    common = dataclasses.replace(common, device=read[variant].options.device or DEFAULT_DEVICE)
            networks.append([read[variant] for variant in variants])
        return ProductRequest(workload, options, describe_device(common.device or DEFAULT_DEVICE), networks)

    @property
    def device_name(self) -> str:
        return self.description.text["name"]

    def changed(self, changes: Options) -> "ProductRequest":
        """Return the request with some options changed. Another device or number of cores frees every `core`."""
        has_other_cores = changes.device or "core.count" in dict(changes.overrides or ())
        change_once = cache(lambda request: request.changed(changes))  # Networks that were the same stay the same.
        return ProductRequest(
            workload=self.workload.freely_placed() if has_other_cores else self.workload,
            options=changes.over(self.options),
            description=describe_device(changes.device) if changes.device else self.description,
            networks=[[change_once(request) for request in variants] for variants in self.networks],
        )

    def compile(self, index: int, alternative: int) -> CompiledNetwork:
        """Return one variant of a stream's network, compiled, whether or not it runs."""
        request = self.networks[index][alternative]
        if request not in self.compiled:
            self.compiled[request] = CompiledNetwork(request, simulate(request))
        return self.compiled[request]

    def runnable(self, index: int, alternative: int) -> CompiledNetwork:
        """Return that variant, compiled. Raise InputError if it cannot run on the device, or take its frames."""
        stream = self.workload.streams[index]
        with _errors_of(stream.place):
            network = self.compile(index, alternative)
            _check(stream, network.result)
        return network


def _check(stream: Stream, result: Result) -> None:
    if result.latency_ms is None:
        raise InputError(f"{stream.name} does not run, even alone. {result.reason} See `c7xsim check`.")
    if stream.cameras and result.size is None:
        raise InputError(f"{stream.name} takes no image, so a camera cannot feed it. Give it an `fps` instead.")
    if stream.cameras and result.batch % len(stream.cameras):
        raise InputError(f"a `batch` of {result.batch} does not divide among its {len(stream.cameras)} cameras.")


@contextmanager
def _errors_of(place: str) -> Iterator[None]:
    """Place the block's errors at a network. Its options are keys of the workload there, and not flags."""

    def spelt(part: str | Option) -> str | Option:
        return part.in_python() if isinstance(part, Option) and part.keyword in COMPILE_KEYS else part

    with errors_placed_at(place):
        try:
            yield
        except InputError as error:
            raise InputError(*map(spelt, error.args)) from None
