"""A workload, compiled for one chip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.products.engine.network import Network
from c7xsim.products.engine.run import ProductRun, run_product
from c7xsim.products.frames import Frames, frames_of
from c7xsim.products.networks import CompiledNetwork, compile_networks
from c7xsim.products.workloads.workload import Stream, Workload
from c7xsim.readers.device_config import describe_device
from c7xsim.request import Request
from c7xsim.targets.loading import DEFAULT_DEVICE, build_device
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST, Release
from c7xsim.targets.schema import Device

Placement = tuple[int, ...]  # each network's first core
Estimate = Literal["fast", "central", "slow"]  # where in its latency range every network is taken to be


class Member(Struct, frozen=True):
    """One of the product's networks."""

    stream: Stream
    compiled: CompiledNetwork

    @property
    def calls_a_second(self) -> float:
        return self.stream.fps / self.compiled.result.batch

    def cores_from(self, first: int) -> range:
        """The cores that it takes, if this is its first."""
        return range(first, first + self.compiled.result.cores)

    def slowdown(self, estimate: Estimate) -> float:
        """Its time at this estimate, over its time at the central one."""
        return {"fast": self.compiled.fast_ratio, "central": 1, "slow": self.compiled.slow_ratio}[estimate]


@dataclass(frozen=True)
class Product:
    """All that a run needs but the placement."""

    workload: Workload
    options: Options
    device: Device
    sdk: Release
    networks: Sequence[CompiledNetwork]
    trials: dict[tuple[Placement, Estimate], ProductRun] = field(default_factory=dict, init=False)

    @cached_property
    def members(self) -> list[Member]:
        return [Member(*pair) for pair in zip(self.workload.streams, self.networks, strict=True)]

    @cached_property
    def frames(self) -> Frames:
        return frames_of(self.workload, self.networks, self.device)

    @property
    def cycles_a_second(self) -> float:
        return self.device.core.clock_mhz * 1e6

    def on_core(self, core: int, placement: Placement) -> dict[int, Member]:
        """The networks that use a core, by their indices."""
        members = enumerate(self.members)
        return {index: member for index, member in members if core in member.cores_from(placement[index])}

    def with_workload(self, workload: Workload) -> "Product":
        """The same networks, at other rates or on other cores."""
        return replace(self, workload=workload)

    def run(
        self, placement: Placement, duration_s: float, estimate: Estimate = "central", exact: bool = False
    ) -> ProductRun:
        """Run it on the event model."""
        networks = []
        for member, core in zip(self.members, placement, strict=True):
            stream = member.stream
            networks.append(
                Network(
                    phases=member.compiled.phases,
                    cores=member.cores_from(core),
                    priority=stream.priority,
                    queue=stream.queue,
                    period_cycles=None if stream.camera else self.cycles_a_second / member.calls_a_second,
                    slowdown=member.slowdown(estimate),
                )
            )
        steady_gb_s = sum(self.frames.steady_gb_s.values())
        return run_product(self.device, networks, self.frames.cameras, steady_gb_s, duration_s, exact)


def compile_product(workload: Workload, requests: Sequence[Request], options: Options) -> Product:
    """`requests` are the streams', in order. Raises InputError if the chip cannot take the workload at all."""
    networks = compile_networks(workload.streams, requests)
    if requests:
        device = requests[0].target.device
        sdk = requests[0].target.sdk
    else:
        sdk = options.sdk or NEWEST
        device = build_device(describe_device(options.device or DEFAULT_DEVICE), sdk, options.overrides or ())
    product = Product(workload, options, device, sdk, networks)
    _check_against_device(product)
    return product


def _check_against_device(product: Product) -> None:
    device = product.device
    workload = product.workload
    if workload.background_ddr_gb_s >= device.ddr.peak_gb_s:
        raise InputError(
            f"{workload.origin}, background_ddr_gb_s: {workload.background_ddr_gb_s:g} is more than "
            f"{device.name}'s DDR carries ({device.ddr.peak_gb_s:.1f})."
        )
    for member in product.members:
        last_core = member.cores_from(member.stream.core or 0)[-1]
        if last_core >= device.core.count:
            raise InputError(
                f"{member.stream.place}, core: {device.name} has no core {last_core}; "
                f"they count from 0 to {device.core.count - 1}."
            )
