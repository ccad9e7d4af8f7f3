"""A workload, compiled for one chip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.base.units import counted
from c7xsim.products.engine.camera import CameraRun
from c7xsim.products.engine.chip import Chip
from c7xsim.products.engine.network import NetworkRun, ScheduledNetwork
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


class ProductNetwork(Struct, frozen=True):
    """One of the product's networks: what the workload asks of it, and what it compiles to."""

    stream: Stream
    compiled: CompiledNetwork

    @property
    def calls_per_s(self) -> float:
        return self.stream.fps / self.compiled.result.batch

    def cores_from(self, first: int) -> range:
        """Return the cores that the network takes if it is placed on core `first`."""
        return range(first, first + self.compiled.result.cores)

    def slowdown(self, estimate: Estimate) -> float:
        """Return the network's time at this estimate, as a multiple of its time at the central one."""
        return {"fast": self.compiled.fast_ratio, "central": 1, "slow": self.compiled.slow_ratio}[estimate]


class ProductRun(Struct, frozen=True):
    """The record of one simulated run of a product."""

    cycles: float
    chip: Chip
    networks: Sequence[NetworkRun]
    cameras: Sequence[CameraRun]


@dataclass(frozen=True)
class Product:
    """A workload compiled for one device. A run needs only this and a placement."""

    workload: Workload
    options: Options
    device: Device
    sdk: Release
    compiled: Sequence[CompiledNetwork]  # one for each of the workload's streams
    trials: dict[tuple[Placement, Estimate], ProductRun] = field(default_factory=dict, init=False)

    @cached_property
    def networks(self) -> list[ProductNetwork]:
        return [ProductNetwork(*pair) for pair in zip(self.workload.streams, self.compiled, strict=True)]

    @cached_property
    def frames(self) -> Frames:
        return frames_of(self.workload, self.compiled, self.device)

    @property
    def cycles_per_s(self) -> float:
        return self.device.core.clock_mhz * 1e6

    def period_cycles(self, network: ProductNetwork) -> float:
        """Return the time between two calls of the network."""
        return self.cycles_per_s / network.calls_per_s

    def on_core(self, core: int, placement: Placement) -> dict[int, ProductNetwork]:
        """Return the networks that use a core, by their indices."""
        networks = enumerate(self.networks)
        return {index: network for index, network in networks if core in network.cores_from(placement[index])}

    def with_workload(self, workload: Workload) -> "Product":
        """Return the product with other rates or cores. Its networks are not compiled again."""
        return replace(self, workload=workload)

    def run(
        self, placement: Placement, duration_s: float, estimate: Estimate = "central", exact: bool = False
    ) -> ProductRun:
        """Simulate the product. All cameras and streams start at time 0, so frames meet as often as they can."""
        chip = Chip(self.device, sum(self.frames.steady_gb_s.values()), exact)
        networks = []
        for network, first_core in zip(self.networks, placement, strict=True):
            scheduled = ScheduledNetwork(
                phases=network.compiled.phases,
                cores=network.cores_from(first_core),
                priority=network.stream.priority,
                queue=network.stream.queue,
                period_cycles=None if network.stream.camera else self.period_cycles(network),
                slowdown=network.slowdown(estimate),
            )
            networks.append(NetworkRun(scheduled, chip))
        for run in sorted(networks, key=lambda run: -run.network.priority):
            if run.network.period_cycles:
                chip.env.process(run.offer_every(run.network.period_cycles))

        cameras = [CameraRun(root, self.cycles_per_s / root.fps, chip, networks) for root in self.frames.cameras]
        for camera in cameras:
            chip.env.process(camera.deliver())
        cycles = duration_s * self.cycles_per_s
        chip.env.run(until=cycles)
        return ProductRun(cycles, chip, networks, cameras)


def compile_product(workload: Workload, requests: Sequence[Request], options: Options) -> Product:
    """Compile one request for each stream. Raise InputError if the chip cannot take the workload at all."""
    compiled = compile_networks(workload.streams, requests)
    if requests:
        device = requests[0].target.device
        sdk = requests[0].target.sdk
    else:
        sdk = options.sdk or NEWEST
        device = build_device(describe_device(options.device or DEFAULT_DEVICE), sdk, options.overrides or ())
    product = Product(workload, options, device, sdk, compiled)
    _check_against_device(product)
    return product


def _check_against_device(product: Product) -> None:
    device = product.device
    workload = product.workload
    if workload.background_ddr_gb_s >= device.ddr.peak_gb_s:
        raise InputError(
            f"{workload.origin}, background_ddr_gb_s: {workload.background_ddr_gb_s:g} is more than "
            f"{device.name}'s DDR can carry ({device.ddr.peak_gb_s:.1f} GB/s)."
        )
    for network in product.networks:
        last_core = network.cores_from(network.stream.core or 0)[-1]
        if last_core >= device.core.count:
            raise InputError(
                f"{network.stream.place}, core: {device.name} has no core {last_core}; "
                f"it has {counted(device.core.count, 'core')}, numbered from 0."
            )
