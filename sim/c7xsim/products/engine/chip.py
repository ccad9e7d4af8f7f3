"""The resources of a chip, and the count of what they did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

import simpy

from c7xsim.cost.transfers import Rates
from c7xsim.products.engine.arbiter import Arbiter
from c7xsim.products.engine.cores import Cores
from c7xsim.products.engine.execution import ExactExecutor, Executor, PacedExecutor
from c7xsim.products.engine.sharing import Sharing
from c7xsim.targets.schema import Device

Block = Literal["isp", "scaler", "codec", "arm"]
MEDIA_BLOCKS: tuple[Block, ...] = ("isp", "scaler", "codec")


def units_of(device: Device) -> dict[Block, int]:
    """How many frames each block works on at once."""
    media = device.media
    return {"isp": media.isp_count, "scaler": media.scaler_count, "codec": media.codec_count, "arm": device.arm.count}


class Chip:
    """What cameras and networks contend for."""

    def __init__(self, device: Device, steady_gb_s: float, exact: bool) -> None:
        self.env = simpy.Environment()
        self.rates = Rates.of(device)
        self.arm_cores = device.arm.count
        self.cores = Cores(self.env, device.core.count)
        units = units_of(device)
        self.blocks = {block: simpy.Resource(self.env, units[block]) for block in MEDIA_BLOCKS}
        steady_traffic = self.rates.ddr * steady_gb_s / device.sustained_ddr_gb_s
        self.sharing = Sharing(self.env, self.rates.ddr, steady_traffic, self.arm_cores)
        self._arbiter = Arbiter(self.env, self.rates, device.core.count) if exact else None
        if self._arbiter:
            self._arbiter.set_share(self.sharing.c7x_share)
            self.sharing.on_c7x_share = self._arbiter.set_share

        self.core_busy_cycles = [0.0] * device.core.count
        self.ddr_bytes: dict[str, float] = defaultdict(float)  # by master, but for the steady traffic

    def executor(self, cores: Sequence[int], slowdown: float) -> Executor:
        """What runs the layers of a network on these cores."""
        if self._arbiter:
            return ExactExecutor(self.env, self._arbiter, cores)
        return PacedExecutor(self.sharing, slowdown)

    def ticks(self, period_cycles: float) -> Iterator[simpy.Event]:
        """An event at time 0, and one each period after. No rounding error builds up."""
        for number in count():
            yield self.env.timeout(max(0.0, number * period_cycles - self.env.now))
