"""One call of a network: the Arm's work and the C7x's layers, in the order that they happen."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.cost import arm
from c7xsim.cost.transfers import Rates
from c7xsim.engine.jobs import Job, job_of
from c7xsim.engine.layer_run import LayerRun, run_layer
from c7xsim.planner.plan import Plan
from c7xsim.targets import kernels
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device

Timer = Literal["c7x", "invoke", "python"]  # each includes those before it
TIMERS: tuple[Timer, ...] = ("c7x", "invoke", "python")


class Task(Struct, frozen=True):
    """A layer on the C7x if it has a job; otherwise work on the Arm."""

    name: str
    timer: Timer  # the narrowest that sees it
    stage: int
    step: int | None = None
    job: Job | None = None
    arm_cycles: float = 0  # in C7x cycles, like every time in the engine
    arm_read_bytes: int = 0
    arm_write_bytes: int = 0


class TimedTask(Struct, frozen=True):
    """A task, and when it ran."""

    task: Task
    start: float
    cycles: float
    run: LayerRun | None  # None on the Arm


class Timeline(Struct, frozen=True):
    """One call's tasks, in order."""

    entries: tuple[TimedTask, ...]

    def cycles(self, timer: Timer) -> float:
        """What that timer reads."""
        seen = TIMERS[: TIMERS.index(timer) + 1]
        return sum(entry.cycles for entry in self.entries if entry.task.timer in seen)

    def by_step(self) -> dict[int, list[TimedTask]]:
        """A step has an entry for each slice of its chain, and for each frame that it takes in turn."""
        steps: dict[int, list[TimedTask]] = {}
        for entry in self.entries:
            if entry.task.step is not None:
                steps.setdefault(entry.task.step, []).append(entry)
        return steps

    def step_cycles(self) -> list[float]:
        """Of each step, over all its entries."""
        cycles = []
        for entries in self.by_step().values():
            cycles.append(sum(entry.cycles for entry in entries))
        return cycles


def run_call(plan: Plan, device: Device, release: Release, exact: bool = False) -> Timeline:
    """With `exact`, every block is simulated."""
    blocks = sum(step.schedule.blocks for step in plan.steps)
    if exact and blocks > limits.EXACT_BLOCKS:
        raise InputError(f"--exact: {blocks:,} blocks is over the limit of {limits.EXACT_BLOCKS:,}. Leave --exact out.")
    rates = Rates.of(device)
    entries = []
    now = 0.0
    for task in call_tasks(plan, device, release):
        if task.job:
            run = run_layer(task.job, rates, exact)
            entries.append(TimedTask(task, now, run.cycles, run))
        else:
            entries.append(TimedTask(task, now, task.arm_cycles, None))
        now += entries[-1].cycles
    return Timeline(tuple(entries))


def call_tasks(plan: Plan, device: Device, release: Release) -> Iterator[Task]:
    """Stage by stage, with the Arm's hand-over around each subgraph."""
    program, replicas = plan.program, plan.replicas
    yield _arm_task(arm.python_work(program, replicas, device), "python", -1, device)
    subgraphs = {subgraph.stage: subgraph for subgraph in program.subgraphs}
    for stage, steps in groupby(range(len(plan.steps)), lambda index: plan.steps[index].layer.stage):
        subgraph = subgraphs.get(stage)
        if subgraph:
            yield from _hand_over(arm.before_subgraph(subgraph, program, replicas, device), stage, device)
        yield from _layer_tasks(list(steps), plan, device, release)
        if subgraph:
            yield from _hand_over(arm.after_subgraph(subgraph, program, replicas, device), stage, device)


def _hand_over(pieces: list[arm.ArmWork], stage: int, device: Device) -> list[Task]:
    return [_arm_task(work, "invoke", stage, device) for work in pieces if work.time_us]


def _layer_tasks(steps: list[int], plan: Plan, device: Device, release: Release) -> Iterator[Task]:
    chain_ends = {chain.last_step for chain in plan.chains}
    waiting: list[Task] = []  # a chain's members run once the last is known
    for index in steps:
        part = plan.steps[index].part
        waiting += [_layer_task(index, plan, device, release)] * part.turns
        if part.slices == 1 or index in chain_ends:
            yield from waiting * part.slices
            waiting = []


def _layer_task(index: int, plan: Plan, device: Device, release: Release) -> Task:
    step = plan.steps[index]
    layer = step.layer
    if layer.kernel is kernels.ARM:
        work = arm.layer_work(layer, plan.program, plan.replicas, device)
        return _arm_task(work, "invoke", layer.stage, device, index)
    return Task(layer.name, "c7x", layer.stage, index, job_of(step, device, release, plan.replicas))


def _arm_task(work: arm.ArmWork, timer: Timer, stage: int, device: Device, step: int | None = None) -> Task:
    cycles = work.time_us * device.core.clock_mhz
    return Task(work.name, timer, stage, step, None, cycles, work.read_bytes, work.write_bytes)
