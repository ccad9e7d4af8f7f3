"""One call of a network: the Arm's work and the C7x's layers, in the order that they happen."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.units import MIB
from c7xsim.compiler.program import Subgraph
from c7xsim.cost.arm import arm_us
from c7xsim.engine.fabric import Rates
from c7xsim.engine.jobs import Job, job_of
from c7xsim.engine.layer_run import LayerRun, run_layer
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.targets import kernels
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device

Timer = Literal["c7x", "invoke", "python"]  # each includes those before it
TIMERS: tuple[Timer, ...] = ("c7x", "invoke", "python")


class Task(NamedTuple):
    """A layer on the C7x if it has a job; otherwise work on the Arm."""

    name: str
    timer: Timer  # the narrowest that sees it
    stage: int
    step: int | None = None
    job: Job | None = None
    arm_cycles: float = 0  # in C7x cycles, like every time in the engine
    arm_read_bytes: int = 0
    arm_write_bytes: int = 0


class TimedTask(NamedTuple):
    task: Task
    start: float
    cycles: float
    run: LayerRun | None


@dataclass(frozen=True)
class Timeline:
    entries: tuple[TimedTask, ...]

    def cycles(self, timer: Timer) -> float:
        seen = TIMERS[: TIMERS.index(timer) + 1]
        return sum(entry.cycles for entry in self.entries if entry.task.timer in seen)

    def by_step(self) -> dict[int, list[TimedTask]]:
        """A step in a super-tiled chain has an entry for each slice."""
        steps: dict[int, list[TimedTask]] = {}
        for entry in self.entries:
            if entry.task.step is not None:
                steps.setdefault(entry.task.step, []).append(entry)
        return steps

    def step_cycles(self) -> list[float]:
        return [sum(entry.cycles for entry in entries) for entries in self.by_step().values()]


def run_call(plan: Plan, device: Device, release: Release, exact: bool = False) -> Timeline:
    blocks = sum(step.schedule.blocks for step in plan.steps)
    if exact and blocks > limits.EXACT_BLOCKS:
        raise InputError(f"--exact: {blocks:,} blocks is over the limit of {limits.EXACT_BLOCKS:,}. Leave --exact out.")
    rates, now, entries = Rates.of(device), 0.0, []
    for task in call_tasks(plan, device, release):
        run = run_layer(task.job, rates, exact) if task.job else None
        entries.append(TimedTask(task, now, run.cycles if run else task.arm_cycles, run))
        now += entries[-1].cycles
    return Timeline(tuple(entries))


def call_tasks(plan: Plan, device: Device, release: Release) -> Iterator[Task]:
    timing, cycles_per_us = device.timing, device.core.clock_mhz
    copies_us = timing.copy_us_per_mib * plan.program.edge_bytes * plan.replicas / MIB
    yield Task("Python and copies", "python", -1, arm_cycles=(timing.python_call_us + copies_us) * cycles_per_us)
    subgraphs = {subgraph.stage: subgraph for subgraph in plan.program.subgraphs}
    chains = {chain.first_step: chain for chain in plan.chains}
    for stage, group in groupby(range(len(plan.steps)), lambda index: plan.steps[index].layer.stage):
        before, after = _hand_over(subgraphs[stage], plan, device) if stage in subgraphs else ([], [])
        yield from (Task(name, "invoke", stage, arm_cycles=us * cycles_per_us) for name, us in before if us)
        tasks = {index: _layer_task(index, plan, device, release) for index in group}
        for index, task in tasks.items():
            if index in chains:
                yield from [tasks[member] for member in chains[index].steps] * chains[index].slices
            elif plan.steps[index].part.slices == 1:
                yield task
        yield from (Task(name, "invoke", stage, arm_cycles=us * cycles_per_us) for name, us in after if us)


def _hand_over(
    subgraph: Subgraph, plan: Plan, device: Device
) -> tuple[list[tuple[str, float]], list[tuple[str, float]]]:
    """What the Arm does before and after a subgraph, in microseconds."""
    timing = device.timing
    sides = []
    for names, convert_bytes in zip((subgraph.inputs, subgraph.outputs), subgraph.arm_convert_bytes, strict=True):
        shared_mib = sum(plan.program.values[name].bytes for name in names) * plan.replicas / MIB
        sides.append(
            [
                ("conversion", arm_us(0, convert_bytes * plan.replicas, device) if convert_bytes else 0),
                ("cache upkeep", timing.cache_us_per_mib * shared_mib),
                ("message", timing.message_us / 2),
            ]
        )
    copies = ("copies between stages", timing.copy_us_per_mib * subgraph.handover_bytes * plan.replicas / MIB)
    return [copies, *sides[0]], sides[1][::-1]


def _layer_task(index: int, plan: Plan, device: Device, release: Release) -> Task:
    step = plan.steps[index]
    layer, values = step.layer, plan.program.values
    if layer.kernel is not kernels.ARM:
        return Task(layer.name, "c7x", layer.stage, index, job_of(step, device, release, plan.replicas))
    written = sum(values[name].bytes for name in layer.outputs) * (layer.kind is not kinds.RESHAPE)
    read = written if layer.kind in (kinds.SLICE, kinds.RESHAPE) else sum(values[name].bytes for name in layer.inputs)
    read, written = (read + layer.weight_bytes) * plan.replicas, written * plan.replicas
    cycles = arm_us(layer.products * plan.replicas, read + written, device) * device.core.clock_mhz
    return Task(layer.name, "invoke", layer.stage, index, None, cycles, read, written)
