"""Run a product for a while."""

from collections.abc import Sequence

from msgspec import Struct

from c7xsim.products.engine.camera import Branch, CameraRun
from c7xsim.products.engine.chip import Chip
from c7xsim.products.engine.network import Network, NetworkRun
from c7xsim.targets.schema import Device


class ProductRun(Struct, frozen=True):
    """The record of a run."""

    cycles: float
    chip: Chip
    networks: Sequence[NetworkRun]
    cameras: Sequence[CameraRun]


def run_product(
    device: Device,
    networks: Sequence[Network],
    cameras: Sequence[Branch],
    steady_gb_s: float,
    duration_s: float,
    exact: bool = False,
) -> ProductRun:
    """Every camera and stream starts at time 0, so their frames meet as often as their rates allow."""
    chip = Chip(device, steady_gb_s, exact)
    network_runs = [NetworkRun(network, chip) for network in networks]
    for run in sorted(network_runs, key=lambda run: -run.network.priority):
        if run.network.period_cycles:
            chip.env.process(run.offer_every(run.network.period_cycles))

    cycles_per_s = device.core.clock_mhz * 1e6
    camera_runs = [CameraRun(root, cycles_per_s / root.fps, chip, network_runs) for root in cameras]
    for camera in camera_runs:
        chip.env.process(camera.deliver())

    chip.env.run(until=duration_s * cycles_per_s)
    return ProductRun(duration_s * cycles_per_s, chip, network_runs, camera_runs)
