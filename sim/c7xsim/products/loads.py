"""What a product asks of each resource in the long run, over what the resource can give. No queue hides any of it."""

from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from c7xsim.products.engine.chip import MEDIA_BLOCKS, Block, units_of
from c7xsim.products.engine.network import Inference
from c7xsim.products.product import Estimate, Member, Placement, Product


class CallCost(Struct, frozen=True):
    """What one call takes of the chip, in cycles."""

    core_cycles: float
    arm_cycles: float
    context_bus_cycles: float = 0


class Loads(Struct, frozen=True):
    """Above 1, a backlog grows for ever."""

    cores: Sequence[float]
    ddr: float
    blocks: dict[Block, float]  # and the Arm
    networks: Sequence[float]  # each has one call in flight: its own work on a call, over the time between calls

    @property
    def highest(self) -> float:
        return max(*self.cores, self.ddr, *self.blocks.values(), *self.networks)


def call_cost(member: Member, estimate: Estimate, inferences: Sequence[Inference] = ()) -> CallCost:
    """The mean of these calls, contention and pre-emption included. Without any, a call that has the chip to itself."""
    if inferences:
        return CallCost(
            core_cycles=fmean(inference.core_cycles for inference in inferences),
            arm_cycles=fmean(inference.arm_cycles for inference in inferences),
            context_bus_cycles=fmean(inference.context_bus_cycles for inference in inferences),
        )
    slowdown = member.slowdown(estimate)
    arm_cycles = sum(work.cycles for work in member.compiled.arm_work)
    return CallCost(member.compiled.core_cycles * slowdown, arm_cycles * slowdown)


def loads_of(product: Product, placement: Placement, costs: Sequence[CallCost], estimate: Estimate) -> Loads:
    """`costs` are those of each network's calls."""
    device = product.device
    cores = [0.0] * device.core.count
    networks = []
    busy_units = dict.fromkeys((*MEDIA_BLOCKS, "arm"), 0.0)
    bus_load = 0.0  # of the C7x cores
    bytes_a_second = sum(product.frames.steady_gb_s.values()) * 1e9  # of all other masters

    for member, first_core, cost in zip(product.members, placement, costs, strict=True):
        calls_a_cycle = member.calls_a_second / product.cycles_a_second
        networks.append(calls_a_cycle * (cost.core_cycles + cost.arm_cycles))
        for core in member.cores_from(first_core):
            cores[core] += calls_a_cycle * cost.core_cycles
        bus_cycles = sum(stretch.bus_cycles for stretch in member.compiled.stretches)
        bus_load += calls_a_cycle * (bus_cycles + cost.context_bus_cycles)
        for work in member.compiled.arm_work:
            threads = min(work.threads, device.arm.count)
            busy_units["arm"] += calls_a_cycle * work.cycles * threads * member.slowdown(estimate)
            bytes_a_second += member.calls_a_second * work.ddr_bytes

    for root in product.frames.cameras:
        for branch in root.walk():
            for one in branch.passes:
                busy_units[one.block] += branch.fps * one.cycles / product.cycles_a_second
                bytes_a_second += branch.fps * one.ddr_bytes

    blocks = {block: busy_units[block] / count for block, count in units_of(device).items()}
    return Loads(cores, bus_load + bytes_a_second / 1e9 / device.sustained_ddr_gb_s, blocks, networks)


def least_loads(product: Product, placement: Placement, estimate: Estimate = "central") -> Loads:
    """With no contention, and so with no run. What is overloaded here is overloaded in any run."""
    costs = [call_cost(member, estimate) for member in product.members]
    return loads_of(product, placement, costs, estimate)
