"""Several networks on one chip: frames queue, cores switch at layer boundaries, and all share DDR.

With `exact`, every block of every frame runs against the one DDR link. Otherwise each layer is run on the
block-level engine once for each amount of DDR bandwidth that the other cores leave it, and that run is reused.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import simpy
from simpy.resources.resource import PriorityRequest

from c7xsim.engine.call import Task
from c7xsim.engine.fabric import Fabric, Rates
from c7xsim.engine.jobs import Job, Transfer
from c7xsim.engine.layer_run import run_layer
from c7xsim.engine.pipeline import Pipeline, Process

_BANDWIDTH_STEPS = 32


class Call(NamedTuple):
    arrival: float
    start: float
    end: float


@dataclass(eq=False)
class Tenant:
    """A network, and what happened to it. Times are in cycles."""

    tasks: Sequence[Task]
    live_l3_bytes: Sequence[int]  # before each step: what must be saved if it loses the core there
    period: float
    cores: tuple[int, ...]
    priority: int
    queue: int
    calls: list[Call] = field(default_factory=list)
    dropped: int = 0
    preemptions: int = 0


class Chip:
    def __init__(self, tenants: Sequence[Tenant], core_count: int, rates: Rates, exact: bool) -> None:
        self._env = env = simpy.Environment()
        self._rates, self._exact = rates, exact
        self._fabric = Fabric(env, rates)
        self._cores = [simpy.PriorityResource(env) for _ in range(core_count)]
        self._demand = {tenant: self._ddr_demand(tenant) for tenant in tenants}
        self._running: set[Tenant] = set()
        self._waiting: dict[Tenant, deque[float]] = {tenant: deque() for tenant in tenants}
        self._busy: set[Tenant] = set()
        self._wanting: list[set[Tenant]] = [set() for _ in range(core_count)]
        self._runs: dict[tuple[Job, int], tuple[float, float]] = {}
        self.busy_cycles = [0.0] * core_count
        self.ddr_bytes = 0.0
        for tenant in sorted(tenants, key=lambda tenant: -tenant.priority):
            env.process(self._arrivals(tenant))

    def run(self, cycles: float) -> None:
        self._env.run(until=cycles)

    def _arrivals(self, tenant: Tenant) -> Process:
        env, waiting, count = self._env, self._waiting[tenant], 0
        while True:
            waiting.append(env.now)
            if tenant not in self._busy:
                self._busy.add(tenant)
                env.process(self._serve(tenant))
            elif len(waiting) > tenant.queue:
                waiting.popleft()
                tenant.dropped += 1
            count += 1
            yield env.timeout(max(0.0, count * tenant.period - env.now))

    def _serve(self, tenant: Tenant) -> Process:
        env, waiting = self._env, self._waiting[tenant]
        while waiting:
            arrival, start = waiting.popleft(), env.now
            held: list[PriorityRequest] = []
            for task in tenant.tasks:
                if task.job is None:
                    self._release(tenant, held)
                    self.ddr_bytes += task.arm_read_bytes + task.arm_write_bytes
                    yield env.timeout(task.arm_cycles)
                    continue
                if not held:
                    yield from self._acquire(tenant, held)
                elif self._is_outranked(tenant):
                    yield from self._give_way(tenant, held, tenant.live_l3_bytes[task.step or 0])
                yield from self._run_job(tenant, task.job)
            self._release(tenant, held)
            tenant.calls.append(Call(arrival, start, env.now))
        self._busy.remove(tenant)

    def _acquire(self, tenant: Tenant, held: list[PriorityRequest]) -> Process:
        for core in tenant.cores:  # always in the same order, so no two tenants can each hold what the other needs
            held.append(self._cores[core].request(priority=-tenant.priority))
            self._wanting[core].add(tenant)
            yield held[-1]
            self._wanting[core].remove(tenant)
        self._running.add(tenant)

    def _release(self, tenant: Tenant, held: list[PriorityRequest]) -> None:
        for core, request in zip(tenant.cores, held, strict=False):
            self._cores[core].release(request)
        held.clear()
        self._running.discard(tenant)

    def _is_outranked(self, tenant: Tenant) -> bool:
        return any(other.priority > tenant.priority for core in tenant.cores for other in self._wanting[core])

    def _give_way(self, tenant: Tenant, held: list[PriorityRequest], live_bytes: int) -> Process:
        """What is live in L3 goes to DDR and comes back."""
        tenant.preemptions += 1
        save, restore = (Transfer(route, live_bytes, live_bytes) for route in ("ddr_write", "ddr_read"))
        yield from self._run_job(tenant, Job(0, (save,), (), (), 0, cores=len(tenant.cores)))
        self._release(tenant, held)
        yield from self._acquire(tenant, held)
        yield from self._run_job(tenant, Job(0, (restore,), (), (), 0, cores=len(tenant.cores)))

    def _run_job(self, tenant: Tenant, job: Job) -> Process:
        env, start = self._env, self._env.now
        key = (job, self._bandwidth_steps(tenant))
        if key not in self._runs:
            run = run_layer(job, self._rates._replace(ddr=self._rates.ddr * key[1] / _BANDWIDTH_STEPS))
            self._runs[key] = run.cycles, run.ddr_read_bytes + run.ddr_write_bytes
        cycles, moved_bytes = self._runs[key]
        if self._exact:
            pipelines = (Pipeline(env, self._fabric, core, job, job.repeats) for core in tenant.cores[: job.cores])
            yield env.all_of([env.process(pipeline.run()) for pipeline in pipelines])
        else:
            yield env.timeout(cycles)
        self.ddr_bytes += moved_bytes
        for core in tenant.cores:
            self.busy_cycles[core] += env.now - start

    def _bandwidth_steps(self, tenant: Tenant) -> int:
        """A fair link gives a newcomer all that the others' mean use leaves, and at least an equal share."""
        others = sum(self._demand[other] for other in self._running if other is not tenant)
        return max(1, round(_BANDWIDTH_STEPS * max(1 - others, 1 / len(self._running))))

    def _ddr_demand(self, tenant: Tenant) -> float:
        """The share of DDR that it takes while it has its cores, and DDR to itself."""
        runs = [run_layer(task.job, self._rates) for task in tenant.tasks if task.job]
        moved = sum(run.ddr_read_bytes + run.ddr_write_bytes * self._rates.ddr_write_factor for run in runs)
        return moved / self._rates.ddr / sum(run.cycles for run in runs) if runs else 0
