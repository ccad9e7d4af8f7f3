"""A planned step as the engine takes it: the cycles of each block, and the bytes of each transfer."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from c7xsim.cost.schedule import Schedule, compute_of, finish_cycles, setup_cycles
from c7xsim.cost.transfers import DDR_ROUTES, Move, Route
from c7xsim.planner.plan import Step
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device


class Transfer(Struct, frozen=True):
    """One move over the fabric."""

    route: Route
    bytes: float
    link_bytes: float  # what it takes from the links, with the bandwidth that it wastes


class Block(Struct, frozen=True):
    """What each stage of the pipeline does for one block."""

    loads: tuple[Transfer, ...]
    kernel_cycles: float
    result: Transfer | None = None  # the kernel's own stores
    waits_for_stores: bool = False  # If true, the stores follow the kernel. If not, they overlap it.
    store: Transfer | None = None  # the DMA's write of the result to DDR


class Job(Struct, frozen=True):
    """A layer as the engine runs it. Each of its `cores` does all of this work."""

    setup_cycles: float
    prologue: tuple[Transfer, ...]
    finish_cycles: float
    block: Block = Block((), 0)
    blocks: int = 0
    cores: int = 1

    def transfers(self) -> Iterator[tuple[Transfer, int]]:
        """Yield each of one core's transfers, with the number of times that it is made."""
        for transfer in self.prologue:
            yield transfer, 1
        for each_block in (*self.block.loads, self.block.result, self.block.store):
            if each_block:
                yield each_block, self.blocks


def ddr_bytes(transfers: Iterable[tuple[Transfer, int]], cores: int = 1) -> tuple[float, float]:
    """Return the bytes read from DDR and written to it, if each core makes each transfer so many times."""
    read = written = 0.0
    for transfer, count in transfers:
        if transfer.route == "ddr_write":
            written += transfer.bytes * count * cores
        elif transfer.route in DDR_ROUTES:
            read += transfer.bytes * count * cores
    return read, written


def job_of(step: Step, device: Device, release: Release, replicas: int) -> Job:
    """Cost a step on the device. `replicas` counts the cores that each run the whole step on their own frames."""
    schedule = step.schedule
    return Job(
        setup_cycles=setup_cycles(step.layer, schedule, step.part.stitched, device, release),
        prologue=tuple([_transfer(move, device) for move in schedule.prologue]),
        finish_cycles=finish_cycles(device, step.fills_padding, step.synchronises),
        block=_block(schedule, device),
        blocks=schedule.blocks,
        cores=step.part.cores * replicas,
    )


def _block(schedule: Schedule, device: Device) -> Block:
    blocks = schedule.blocks
    if not blocks:
        return Block((), 0)
    compute = compute_of(schedule, device)
    return Block(
        loads=tuple([_transfer(move, device, blocks) for move in schedule.loads]),
        kernel_cycles=compute.kernel_cycles / blocks,
        result=Transfer("l3_write", schedule.result_bytes / blocks, compute.port_bytes / blocks),
        waits_for_stores=compute.waits_for_stores,
        store=_transfer(schedule.store, device, blocks) if schedule.store else None,
    )


def _transfer(move: Move, device: Device, pieces: int = 1) -> Transfer:
    return Transfer(move.route, move.bytes / pieces, move.link_bytes(device) / pieces)
