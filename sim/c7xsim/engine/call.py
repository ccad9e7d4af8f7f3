"""One call of a network: the Arm's work and the C7x's layers, in the order that they happen."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.cost import arm
from c7xsim.cost.transfers import Rates
from c7xsim.engine.jobs import Job, job_of
from c7xsim.engine.layer_run import LayerRun, run_layer
from c7xsim.planner.plan import Plan
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device

Timer = Literal["c7x", "invoke", "python"]  # Each timer includes those before it.
TIMERS: tuple[Timer, ...] = ("c7x", "invoke", "python")


class Task(Struct, frozen=True):
    """One piece of a call. It is a layer on the C7x if it has a job, and otherwise work on the Arm."""

    name: str
    timer: Timer  # the narrowest timer that includes the task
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
        """Return the cycles that the timer would measure."""
        seen = TIMERS[: TIMERS.index(timer) + 1]
        return sum(entry.cycles for entry in self.entries if entry.task.timer in seen)

    def by_step(self) -> dict[int, list[TimedTask]]:
        """Group the entries by step. A step has one for each slice of its chain and each frame that it runs."""
        steps: dict[int, list[TimedTask]] = {}
        for entry in self.entries:
            if entry.task.step is not None:
                steps.setdefault(entry.task.step, []).append(entry)
        return steps

    def step_cycles(self) -> list[float]:
        """Return the total cycles of each step."""
        return [sum(entry.cycles for entry in entries) for entries in self.by_step().values()]


def run_call(plan: Plan, device: Device, release: Release, exact: bool = False) -> Timeline:
    """Simulate one call of the network. With `exact`, no block is skipped."""
    blocks = sum(step.schedule.blocks for step in plan.steps)
    if exact and blocks > limits.EXACT_BLOCKS:
        cause = f": {blocks:,} blocks is over the limit of {limits.EXACT_BLOCKS:,}. Leave "
        raise InputError(Option("exact"), cause, Option("exact"), " out.")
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
    """Yield the call's tasks in order, with the Arm's hand-over before and after each subgraph."""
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
    waiting: list[Task] = []  # A chain's layers repeat for each slice, so they wait here for its last.
    for index in steps:
        part = plan.steps[index].part
        waiting += [_layer_task(index, plan, device, release)] * part.turns
        if part.slices == 1 or index in chain_ends:
            yield from waiting * part.slices
            waiting = []


def _layer_task(index: int, plan: Plan, device: Device, release: Release) -> Task:
    step = plan.steps[index]
    layer = step.layer
    if layer.on_arm:
        work = arm.layer_work(layer, plan.program, plan.replicas, device)
        return _arm_task(work, "invoke", layer.stage, device, index)
    return Task(layer.name, "c7x", layer.stage, index, job_of(step, device, release, plan.replicas))


def _arm_task(work: arm.ArmWork, timer: Timer, stage: int, device: Device, step: int | None = None) -> Task:
    cycles = work.time_us * device.core.clock_mhz
    return Task(work.name, timer, stage, step, None, cycles, work.read_bytes, work.write_bytes)
