"""One call as activities on the units that do the work. The page and the Chrome trace are both drawn from these."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.engine.call import Timeline
from c7xsim.planner.plan import Plan
from c7xsim.targets.schema import Device

UNITS = ("Arm", "C7x", "MMA", "DMA in", "DMA out")
_UNIT_OF_TRACK = {"overhead": "C7x", "compute": "C7x", "dma_in": "DMA in", "dma_out": "DMA out"}


class Activity(Struct, frozen=True):
    """A stretch of work on one unit. Bytes are one core's; the cores of a layer run in step."""

    unit: str
    name: str
    layer: int | None  # None for a hand-over between the Arm and the C7x
    start_ms: float
    end_ms: float
    busy_ms: float  # less than its length where it stands for many blocks, with waits between them
    blocks: int = 0
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0
    cores: int = 1
    is_overhead: bool = False

    def pieces(self, most: int) -> Iterator["Activity"]:
        """Cut into at most `most` runs of whole blocks, each with its share of the time and the bytes."""
        count = min(most, self.blocks)
        if count <= 1:
            yield self
            return
        block_ms = (self.end_ms - self.start_ms) / self.blocks
        for piece in range(count):
            first_block = piece * self.blocks // count
            end_block = (piece + 1) * self.blocks // count
            share = (end_block - first_block) / self.blocks
            yield replace(
                self,
                start_ms=self.start_ms + first_block * block_ms,
                end_ms=self.start_ms + end_block * block_ms,
                busy_ms=self.busy_ms * share,
                blocks=end_block - first_block,
                ddr_read_bytes=self.ddr_read_bytes * share,
                ddr_write_bytes=self.ddr_write_bytes * share,
            )


def activities(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Activity]:
    """All that `invoke` times, from its start."""
    entries = [entry for entry in timeline.entries if entry.task.timer != "python"]
    for entry in entries:
        task = entry.task
        start_ms = device.to_ms(entry.start - entries[0].start)
        if entry.run is None or task.job is None or task.step is None:
            length_ms = device.to_ms(entry.cycles)
            yield Activity(
                unit="Arm",
                name=task.name,
                layer=task.step,
                start_ms=start_ms,
                end_ms=start_ms + length_ms,
                busy_ms=length_ms,
                ddr_read_bytes=task.arm_read_bytes,
                ddr_write_bytes=task.arm_write_bytes,
            )
            continue
        on_mma = plan.steps[task.step].layer.unit == "mma"
        for span in entry.run.spans:
            yield Activity(
                unit="MMA" if on_mma and span.track == "compute" else _UNIT_OF_TRACK[span.track],
                name=task.name,
                layer=task.step,
                start_ms=start_ms + device.to_ms(span.start),
                end_ms=start_ms + device.to_ms(span.end),
                busy_ms=device.to_ms(span.busy_cycles),
                blocks=span.blocks,
                ddr_read_bytes=span.ddr_read_bytes,
                ddr_write_bytes=span.ddr_write_bytes,
                cores=task.job.cores,
                is_overhead=span.track == "overhead",
            )
