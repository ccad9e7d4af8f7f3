"""A closed-form estimate of a schedule's cycles, by which the planner chooses. The engine gives reported times."""

from typing import get_args

from c7xsim.cost.schedule import Compute, Schedule, compute_of
from c7xsim.cost.transfers import Rates, Route
from c7xsim.targets.schema import Device


class Estimator:
    """The cost function of one core, of `cores` that share DDR. `rates` stand in for the device's own."""

    def __init__(self, device: Device, cores: int = 1, rates: Rates | None = None) -> None:
        self.device = device
        self._rates = (rates or Rates.of(device)).for_one_of(cores)
        self._rate_alone = {route: self._rates.alone(route) for route in get_args(Route)}

    def __call__(self, schedule: Schedule) -> float:
        """Return the cycles from the layer's first transfer to its last."""
        return self.with_kernel(schedule, compute_of(schedule, self.device))

    def with_kernel(self, schedule: Schedule, kernel: Compute) -> float:
        """Return those cycles, given the cost of the compute stage.

        The busiest stage or link sets the pace. One block's other stages fill and drain the pipeline.
        """
        device, rates, rate_alone = self.device, self._rates, self._rate_alone
        prologue = 0.0
        for move in schedule.prologue:
            prologue += move.link_bytes(device) / rate_alone[move.route]

        from_l3 = from_ddr = 0.0
        for move in schedule.loads:
            if move.route == "l3_read":
                from_l3 += move.bytes
            else:
                from_ddr += move.link_bytes(device)
        to_ddr = schedule.store.link_bytes(device) if schedule.store else 0.0

        store_cycles = kernel.port_bytes / rates.l3_port
        if kernel.waits_for_stores:
            compute = kernel.kernel_cycles + store_cycles
        else:
            compute = max(kernel.kernel_cycles, store_cycles)
        dma_in = from_l3 / rates.l3_port + from_ddr / rate_alone["ddr_read"]
        dma_out = to_ddr / rate_alone["ddr_write"]

        steady = max(
            compute,
            dma_in,
            (from_ddr + to_ddr * rates.ddr_write_factor) / rates.ddr,
            (from_ddr + to_ddr * rates.dma_write_factor) / rates.dma_ddr,
            (from_l3 + from_ddr + kernel.port_bytes + to_ddr) / rates.l3_port,
        )
        return prologue + steady + (dma_in + compute + dma_out - steady) / schedule.blocks
