"""A workload, compiled for one chip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Literal

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.base.units import ceil_div, counted
from c7xsim.products.engine.camera import CameraRun
from c7xsim.products.engine.chip import Chip, Pass
from c7xsim.products.engine.network import NetworkRun, ScheduledNetwork
from c7xsim.products.frames import MediaWork, media_work_of
from c7xsim.products.request import CompiledNetwork, ProductRequest
from c7xsim.products.workloads.workload import Stream, Workload
from c7xsim.targets.loading import build_device
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST, Release
from c7xsim.targets.schema import Device

Placement = tuple[int, ...]  # each network's first core
Estimate = Literal["fast", "central", "slow"]  # where in its latency range every network is taken to be


class ProductNetwork(Struct, frozen=True):
    """One of the product's networks: what the workload asks of it, and what it compiles to."""

    stream: Stream
    compiled: CompiledNetwork
    entries_per_s: float  # in its queue: calls or, for a later stage, the calls of the first stage
    frames_per_entry: int  # the batch of the first stage
    crop_passes: Sequence[Pass]

    @property
    def results_per_entry(self) -> int:
        return round(self.stream.results_per_s / self.entries_per_s)

    @property
    def calls_per_entry(self) -> int:
        return ceil_div(self.results_per_entry, self.compiled.result.batch)

    @property
    def calls_per_s(self) -> float:
        return self.entries_per_s * self.calls_per_entry

    @property
    def core_cycles_per_entry(self) -> float:
        return self.calls_per_entry * self.compiled.core_cycles

    def cores_from(self, first: int) -> range:
        """Return the cores that the network takes if it is placed on core `first`."""
        return range(first, first + self.compiled.result.cores)

    def slowdown(self, estimate: Estimate) -> float:
        """Return the network's time at this estimate, as a multiple of its time at the central one."""
        alone_ms = self.compiled.alone_ms
        range_ms = self.compiled.result.latency_range_ms
        if estimate == "central" or not (alone_ms and range_ms):
            return 1
        fast_ms, slow_ms = range_ms
        return (fast_ms if estimate == "fast" else slow_ms) / alone_ms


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

    @cached_property
    def networks(self) -> list[ProductNetwork]:
        streams = self.workload.streams
        batches = {stream.name: compiled.result.batch for stream, compiled in zip(streams, self.compiled, strict=True)}
        networks = []
        for stream, compiled, crop_passes in zip(streams, self.compiled, self.media.crops, strict=True):
            first = self.workload.first_stage(stream)
            frames = batches[first.name]
            networks.append(ProductNetwork(stream, compiled, first.results_per_s / frames, frames, crop_passes))
        return networks

    @cached_property
    def crowded(self) -> "Product":
        """The product with every `per_frame` at its most, which is how it is placed and judged."""
        most = {stream.name: (stream.per_frame[1], stream.per_frame[1]) for stream in self.workload.streams}
        is_fixed = all(stream.per_frame == most[stream.name] for stream in self.workload.streams)
        return self if is_fixed else self.with_crowds(most)

    @cached_property
    def camera_groups(self) -> list[frozenset[str]]:
        """The groups of cameras that are in step, because a call takes a frame from each of them."""
        groups = [frozenset([camera.name]) for camera in self.workload.cameras]
        for stream in self.workload.streams:
            joined = frozenset().union(*(group for group in groups if group.intersection(stream.cameras)))
            if len(stream.cameras) > 1:
                groups = [joined, *(group for group in groups if group.isdisjoint(joined))]
        return groups

    @cached_property
    def media(self) -> MediaWork:
        return media_work_of(self.workload, self.compiled, self.device)

    @property
    def cycles_per_s(self) -> float:
        return self.device.core.clock_mhz * 1e6

    def period_cycles(self, network: ProductNetwork) -> float:
        """Return the time between two entries of the network's queue."""
        return self.cycles_per_s / network.entries_per_s

    def on_core(self, core: int, placement: Placement) -> dict[int, ProductNetwork]:
        """Return the networks that use a core, by their indices."""
        networks = enumerate(self.networks)
        return {index: network for index, network in networks if core in network.cores_from(placement[index])}

    def with_workload(self, workload: Workload) -> "Product":
        """Return the product with other rates or cores. Its networks are not compiled again."""
        return replace(self, workload=workload)

    def at_rates(self, scale: float) -> "Product":
        """Return the product with every camera's and network's rate scaled."""
        return self.with_workload(self.workload.at_rates(scale))

    def with_crowds(self, per_frame: Mapping[str, tuple[int, int]]) -> "Product":
        """Return the product with a new `per_frame` for the named stages."""
        return self.with_workload(self.workload.with_crowds(per_frame))

    def run(
        self,
        placement: Placement,
        duration_s: float,
        estimate: Estimate = "central",
        exact: bool = False,
        seed: int = 0,
    ) -> ProductRun:
        """Simulate the product. With seed 0 all cameras and streams start together, and otherwise at seeded moments."""
        chip = Chip(self.device, sum(self.media.steady_gb_s.values()), exact)
        networks = self._network_runs(chip, placement, estimate)
        cameras = [CameraRun(root, self.cycles_per_s / root.fps, chip, networks) for root in self.media.cameras]
        self._start_sources(chip, networks, cameras, seed)
        cycles = duration_s * self.cycles_per_s
        chip.env.run(until=cycles)
        return ProductRun(cycles, chip, networks, cameras)

    def _network_runs(self, chip: Chip, placement: Placement, estimate: Estimate) -> list[NetworkRun]:
        runs = {}
        for index, (network, first_core) in enumerate(zip(self.networks, placement, strict=True)):
            runs[network.stream.name] = NetworkRun(self._scheduled(network, first_core, estimate), chip, seed=index)
        for stream in self.workload.streams:
            if stream.after:
                runs[stream.after].next_stages.append(runs[stream.name])
        return list(runs.values())

    def _start_sources(self, chip: Chip, networks: list[NetworkRun], cameras: list[CameraRun], seed: int) -> None:
        """Start the networks that nothing feeds, and the cameras, each at some moment of its first period."""
        chance = Random(seed)

        def delay(period_cycles: float) -> float:
            return chance.random() * period_cycles if seed else 0

        for run in sorted(networks, key=lambda run: -run.network.priority):
            if run.network.period_cycles:
                chip.env.process(run.offer_every(run.network.period_cycles, delay(run.network.period_cycles)))
        by_name = {camera.name: run for camera, run in zip(self.workload.cameras, cameras, strict=True)}
        first_cycles: dict[str, float] = {}
        for group in self.camera_groups:
            first_cycles |= dict.fromkeys(group, delay(min(by_name[name].period_cycles for name in group)))
        for name, camera_run in by_name.items():
            chip.env.process(camera_run.deliver(first_cycles[name]))

    def _scheduled(self, network: ProductNetwork, first_core: int, estimate: Estimate) -> ScheduledNetwork:
        stream = network.stream
        return ScheduledNetwork(
            parts=network.compiled.parts,
            cores=network.cores_from(first_core),
            priority=stream.priority,
            queue=stream.queue,
            period_cycles=None if stream.cameras or stream.after else self.period_cycles(network),
            slowdown=network.slowdown(estimate),
            batch=network.compiled.result.batch,
            cameras=len(stream.cameras),
            per_frame=stream.per_frame,
            crop_passes=network.crop_passes,
            application_cycles=stream.arm_ms * self.cycles_per_s / 1e3,
        )


def compile_product(request: ProductRequest, alternatives: Sequence[int] = ()) -> Product:
    """Compile each network, as written or as one of its alternatives. Raise InputError if the chip cannot run them."""
    options = request.options
    workload = request.workload.with_alternatives(alternatives) if alternatives else request.workload
    compiled = [request.runnable(index, stream.alternative) for index, stream in enumerate(workload.streams)]
    if compiled:
        device = compiled[0].request.target.device
        sdk = compiled[0].request.target.sdk
    else:
        sdk = options.sdk or NEWEST
        device = build_device(request.description, sdk, options.overrides or ())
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
