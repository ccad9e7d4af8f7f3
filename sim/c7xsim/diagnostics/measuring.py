"""Read one step's figures off the timeline."""

from msgspec import Struct

from c7xsim.diagnostics.breakdown import peak_macs_per_cycle
from c7xsim.engine.call import TimedTask
from c7xsim.planner.plan import Step
from c7xsim.results.build import Build

# A steady pipeline that waits for DDR for this share of its time is paced by DDR, though compute fills more.
_PACING_SHARE = 0.2
_STEADY_BLOCKS = 3


class Measured(Struct, frozen=True):
    """In one call, and named as in LayerResult."""

    macs: int
    cycles: int
    compute_cycles: int
    ddr_wait_cycles: int
    on_chip_wait_cycles: int
    overhead_cycles: int
    time_ms: float
    ddr_read_bytes: int
    ddr_write_bytes: int
    bound: str
    mma_utilisation: float | None

    @property
    def ddr_bytes(self) -> int:
        """Read and written."""
        return self.ddr_read_bytes + self.ddr_write_bytes


def measure(build: Build, step: Step, entries: list[TimedTask]) -> Measured:
    """`entries` are all the step's."""
    elapsed = busy = compute = ddr_wait = on_chip_wait = read_bytes = write_bytes = 0.0
    for entry in entries:
        elapsed += entry.cycles
        read_bytes += entry.task.arm_read_bytes
        write_bytes += entry.task.arm_write_bytes
        if run := entry.run:
            busy += run.cycles
            compute += run.compute_cycles
            ddr_wait += run.ddr_wait_cycles
            on_chip_wait += run.on_chip_wait_cycles
            read_bytes += run.ddr_read_bytes
            write_bytes += run.ddr_write_bytes
    cycles = round(busy)
    parts = {"compute": int(compute), "ddr": int(ddr_wait), "on_chip": int(on_chip_wait)}
    parts["overhead"] = max(0, cycles - sum(parts.values()))

    target = build.target
    macs = step.layer.macs * build.plan.replicas
    utilisation = None
    if step.layer.unit == "mma":
        utilisation = round(macs / cycles / peak_macs_per_cycle(step.layer, target), 6)
    return Measured(
        macs=macs,
        cycles=cycles,
        compute_cycles=parts["compute"],
        ddr_wait_cycles=parts["ddr"],
        on_chip_wait_cycles=parts["on_chip"],
        overhead_cycles=parts["overhead"],
        time_ms=round(target.device.to_ms(elapsed), 6),
        ddr_read_bytes=round(read_bytes),
        ddr_write_bytes=round(write_bytes),
        bound=_bound(parts, cycles, step.schedule.blocks),
        mma_utilisation=utilisation,
    )


def _bound(parts: dict[str, int], cycles: int, blocks: int) -> str:
    if blocks >= _STEADY_BLOCKS and parts["ddr"] > max(_PACING_SHARE * cycles, parts["overhead"]):
        return "ddr"
    return max(parts, key=parts.__getitem__)
