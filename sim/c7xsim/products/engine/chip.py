"""The resources that cameras and networks contend for, and the count of what each did."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import count
from typing import Any, Literal

import simpy
from msgspec import Struct, field
from simpy.resources.resource import PriorityRequest

from c7xsim.cost.transfers import Rates
from c7xsim.products.engine.sharing import ChipWork, Sharing
from c7xsim.targets.schema import Device

Process = Generator[simpy.Event, Any, None]
Processor = Literal["isp", "scaler", "codec", "encoder", "jpeg_encoder", "arm"]  # what can make a pass over a frame


class Pass(Struct, frozen=True):
    """One processor's work on one frame."""

    processor: Processor
    cycles: float
    ddr_bytes: float
    buffer_bytes: float = 0  # the size of what it writes


def units_of(device: Device) -> dict[Processor, int]:
    """Return how many frames each of the device's processors can work on at once."""
    media = device.media
    units: dict[Processor, int] = {"isp": media.isp_count, "scaler": media.scaler_count, "codec": media.codec_count}
    if media.encoder_mp_s:
        units["encoder"] = 1
    if media.jpeg_encoder_mp_s:
        units["jpeg_encoder"] = 1
    units["arm"] = device.arm.count
    return units


class Claim(Struct, eq=False):
    """A network's need for some C7x cores."""

    cores: Sequence[int]
    priority: int
    on_outranked: Callable[[], None]
    held: list[PriorityRequest] = field(default_factory=list)


class Cores:
    """The C7x cores. One network holds a core at a time, and the highest priority that waits is next."""

    def __init__(self, env: simpy.Environment, core_count: int) -> None:
        self._cores = [simpy.PriorityResource(env) for _ in range(core_count)]
        self._holders: list[Claim | None] = [None] * core_count
        self._waiting: list[list[int]] = [[] for _ in range(core_count)]  # the priorities that wait, in rising order

    def acquire(self, claim: Claim) -> Process:
        """Cores are always taken in rising order, so no two networks can each hold what the other needs."""
        for core in claim.cores:
            holder = self._holders[core]
            if holder and holder.priority < claim.priority:
                holder.on_outranked()
            request = self._cores[core].request(priority=-claim.priority)
            claim.held.append(request)
            insort(self._waiting[core], claim.priority)
            yield request
            self._waiting[core].remove(claim.priority)
            self._holders[core] = claim

    def release(self, claim: Claim) -> None:
        """Give up whatever the claim holds."""
        for core, request in zip(claim.cores, claim.held, strict=False):
            self._cores[core].release(request)
            self._holders[core] = None
        claim.held.clear()

    def is_outranked(self, claim: Claim) -> bool:
        """Return whether a higher priority waits for one of the claim's cores."""
        return any(self._waiting[core] and self._waiting[core][-1] > claim.priority for core in claim.cores)


class Chip:
    """A chip during one run. With `exact`, its networks run block by block, and otherwise a segment at a time."""

    def __init__(self, device: Device, steady_gb_s: float, exact: bool = False) -> None:
        self.env = simpy.Environment()
        self.exact = exact
        self.rates = Rates.of(device)
        self.units = units_of(device)
        self.cores = Cores(self.env, device.core.count)
        self._processors = {block: simpy.Resource(self.env, units) for block, units in self.units.items()}
        steady_bytes_per_cycle = self.rates.ddr * steady_gb_s / device.sustained_ddr_gb_s
        self.sharing = Sharing(self.env, self.rates, steady_bytes_per_cycle, device.arm.count)
        self.core_busy_cycles = [0.0] * device.core.count
        self.ddr_bytes: dict[str, float] = defaultdict(float)  # by master, without the steady traffic

    def ticks(self, period_cycles: float, first_cycle: float = 0) -> Iterator[simpy.Event]:
        """Yield an event at `first_cycle` and after each period. No rounding error builds up."""
        for number in count():
            yield self.env.timeout(max(0.0, first_cycle + number * period_cycles - self.env.now))

    def run_pass(self, frame_pass: Pass) -> Process:
        """Make one pass over a frame. A media block takes whole frames in turn, and the Arm shares its time."""
        activity = ChipWork(frame_pass.ddr_bytes / frame_pass.cycles, left=frame_pass.cycles)
        if frame_pass.processor == "arm":
            activity.arm_threads = 1
            yield self.sharing.start(activity)
        else:
            with self._processors[frame_pass.processor].request() as turn:
                yield turn
                yield self.sharing.start(activity)
        self.ddr_bytes[frame_pass.processor] += frame_pass.ddr_bytes
