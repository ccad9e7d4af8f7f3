"""How all the work on a chip shares DDR and the Arm.

DDR serves its masters in three ranks. Each rank has DDR for the time that those before it leave, however little.

1. Steady traffic: capture, the display and the background.
2. The ISP, scaler, codec and Arm. If they want more than is left, they all slow down by the same factor.
3. The C7x cores. Those with a transfer under way get equal shares.

The third rank is worked out in two ways. `_ArbitratedFabric` applies the rule to every transfer, for exact runs. That
is too slow for the many trials that a verdict needs, so `_segment_rates` gives the rule's expected effect on whole
segments. Both build on the same `Pipeline` and the same links as a layer that is simulated alone.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import inf
from typing import NamedTuple

import simpy
from msgspec import Struct

from c7xsim.cost.transfers import Rates
from c7xsim.engine.jobs import Job
from c7xsim.engine.pipeline import Pipeline
from c7xsim.products.engine.segments import Segment

_STALLED = 1e-9  # stands for a share of zero, which cannot be divided by
_NEGLIGIBLE_CYCLES = 1e-3  # work with less than this left has ended
_ROUNDS = 3  # of the fixed-point iteration in `_segment_rates`


class ChipWork(Struct, eq=False):
    """A pass over a frame, work on the Arm, or a segment of C7x layers. It is measured in the cycles it takes alone."""

    ddr_bytes_per_cycle: float = 0  # its demand in the second rank
    arm_threads: int = 0
    top_rate: float = 1
    segment: Segment | None = None
    started: float = 0
    left: float = 0
    rate: float = 0


class _Timer:
    """One call at a later time. Setting the timer again cancels it."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._timeout: simpy.Timeout | None = None

    def set(self, cycles: float, then: Callable[[], None]) -> None:
        if self._timeout and self._timeout.callbacks:
            self._timeout.callbacks.clear()
        if cycles < inf:
            self._timeout = simpy.Timeout(self._env, max(cycles, 0))
            self._timeout.callbacks.append(lambda _: then())


class Sharing:
    """Drains activities like fluids, at the rates that DDR and the Arm allow. Threads share the Arm's cores equally."""

    def __init__(self, env: simpy.Environment, rates: Rates, steady_bytes_per_cycle: float, arm_cores: int) -> None:
        self._env = env
        self._rates = rates
        self._ddr_after_steady = max(rates.ddr - steady_bytes_per_cycle, _STALLED * rates.ddr)
        self._arm_cores = arm_cores
        self._under_way: dict[ChipWork, simpy.Event] = {}  # each with the event of its end
        self._drained_until = 0.0
        self._next_end = _Timer(env)
        self._update_is_due = False
        self.fabric = _ArbitratedFabric(env, rates, self._ddr_after_steady / rates.ddr)

    def start(self, activity: ChipWork) -> simpy.Event:
        """Start the activity, and return the event of its end."""
        self.interrupt()
        done = self._under_way[activity] = simpy.Event(self._env)
        return done

    def interrupt(self) -> None:
        """Bring each activity's `left` up to the present, so that the caller may change it."""
        self._drain()
        self._update_soon()

    def _drain(self) -> None:
        elapsed = self._env.now - self._drained_until
        if elapsed:  # Several activities often end and start at one instant.
            self._drained_until = self._env.now
            for activity in self._under_way:
                activity.left -= activity.rate * elapsed

    def _finish(self, first: ChipWork | None) -> None:
        self._drain()
        for activity in list(self._under_way):
            if activity is first or activity.left < _NEGLIGIBLE_CYCLES:
                self._under_way.pop(activity).succeed()
        self._update_soon()

    def _update_soon(self) -> None:
        """Put the update off to the end of this instant, since one activity's end usually starts another."""
        if not self._update_is_due:
            self._update_is_due = True
            self._env.timeout(0).callbacks.append(self._update)

    def _update(self, _: simpy.Event) -> None:
        """Share out the rates again, and set the timer for the activity that will now end first."""
        self._update_is_due = False
        self._set_rates()
        first = None
        wait_cycles = inf
        for activity in self._under_way:
            if activity.left < wait_cycles * activity.rate:
                first = activity
                wait_cycles = activity.left / activity.rate
        self._next_end.set(wait_cycles, partial(self._finish, first))

    def _set_rates(self) -> None:
        in_step: dict[tuple[Segment, float], list[ChipWork]] = {}
        second_rank = []
        for activity in self._under_way:
            if activity.segment:
                in_step.setdefault((activity.segment, activity.started), []).append(activity)
            else:
                second_rank.append(activity)

        c7x_share = self._serve_second_rank(second_rank)
        self.fabric.set_ddr_share(c7x_share)
        groups = tuple([(segment, len(group)) for (segment, _), group in in_step.items()])
        for group, rate in zip(in_step.values(), _segment_rates(groups, c7x_share), strict=True):
            for activity in group:
                activity.rate = activity.top_rate * rate

    def _serve_second_rank(self, activities: list[ChipWork]) -> float:
        """Set the activities' rates, and return the share of DDR's time that they leave to the C7x cores."""
        if not activities:
            return self._ddr_after_steady / self._rates.ddr
        threads = sum(activity.arm_threads for activity in activities)
        arm_rate = self._arm_cores / max(threads, self._arm_cores)
        wanted = 0.0
        for activity in activities:
            activity.rate = activity.top_rate * arm_rate if activity.arm_threads else activity.top_rate
            wanted += activity.rate * activity.ddr_bytes_per_cycle
        if wanted > self._ddr_after_steady:
            for activity in activities:
                if activity.ddr_bytes_per_cycle:
                    activity.rate *= self._ddr_after_steady / wanted
        return max(_STALLED, (self._ddr_after_steady - wanted) / self._rates.ddr)


class _ArbitratedFabric:
    """Runs layers block by block. It has DDR for a share of the time, and divides that among the cores that use it."""

    def __init__(self, env: simpy.Environment, rates: Rates, ddr_share: float) -> None:
        self._env = env
        self._rates = rates
        self._ddr_share = ddr_share
        self._under_way: dict[Pipeline, simpy.Event] = {}  # each with the event of its last block
        self._advanced_until = 0.0
        self._next_event = _Timer(env)

    def start(self, job: Job) -> simpy.Event:
        """Start the layer on all its cores, and return the event of its last block's end."""
        self._advance(self._env.now - self._advanced_until)
        done = self._under_way[Pipeline(job)] = simpy.Event(self._env)
        self._share_links()
        return done

    def set_ddr_share(self, share: float) -> None:
        """Change the share from now on, also for the transfers under way."""
        self._ddr_share = share
        if self._under_way:
            self._step(self._env.now - self._advanced_until)

    def _step(self, cycles: float) -> None:
        self._advance(cycles)
        self._share_links()

    def _advance(self, cycles: float) -> None:
        self._advanced_until = self._env.now
        for pipeline in self._under_way:
            pipeline.advance(cycles)

    def _share_links(self) -> None:
        cores_on_ddr = sum(pipeline.job.cores for pipeline in self._under_way if pipeline.uses_ddr)
        rates = self._rates.with_ddr_share(self._ddr_share).for_one_of(cores_on_ddr)
        wait_cycles = inf
        for pipeline in list(self._under_way):
            cycles = pipeline.share_links(rates)
            wait_cycles = min(wait_cycles, cycles)
            if cycles == inf:
                self._under_way.pop(pipeline).succeed()
        self._next_event.set(wait_cycles, partial(self._step, wait_cycles))


class _Contender(NamedTuple):
    """The networks that started one segment at the same moment. They stay in step, so their transfers always meet."""

    segment: Segment
    networks: int

    @property
    def cores(self) -> int:
        return self.segment.cores * self.networks

    def transfer_rate(self, other_cores: int) -> float:
        """Return its transfers' speed beside so many other cores' transfers, as a share of their speed alone."""
        if not self.segment.bus_cycles:
            return 1.0
        fair_share = self.segment.cores / (self.cores + other_cores)
        return min(1.0, fair_share * self.segment.transfer_cycles / self.segment.bus_cycles)


@lru_cache(maxsize=2**14)
def _segment_rates(groups: tuple[tuple[Segment, int], ...], ddr_share: float) -> list[float]:
    """Return each contender's speed as a share of its speed alone, if the cores have DDR for this share of the time.

    A transfer is slowed only while other cores have one under way too. Each core does for a part of its time, which
    grows as it is slowed in turn. So the slowdowns are found together, in a few rounds.
    """
    contenders = [_Contender(*group) for group in groups]
    slowdowns = [1 / ddr_share] * len(contenders)
    if _can_fill_ddr(contenders):
        for _ in range(_ROUNDS):
            slowdowns = _next_slowdowns(contenders, slowdowns, ddr_share)
    segments = [contender.segment for contender in contenders]
    return [segment.cycles / segment.cycles_at(slowdown) for segment, slowdown in zip(segments, slowdowns, strict=True)]


def _can_fill_ddr(contenders: Sequence[_Contender]) -> bool:
    """Return whether any contender would be slowed if all had a transfer under way at once."""
    if sum(contender.networks for contender in contenders) < 2:
        return False
    cores = sum(contender.cores for contender in contenders)
    return any(contender.transfer_rate(cores - contender.cores) < 1 for contender in contenders)


def _next_slowdowns(contenders: Sequence[_Contender], slowdowns: Sequence[float], ddr_share: float) -> list[float]:
    duty_cycles = []  # the share of its time for which each contender has a transfer under way
    for (segment, _), slowdown in zip(contenders, slowdowns, strict=True):
        duty_cycles.append(min(1.0, segment.transfer_cycles * slowdown / segment.cycles_at(slowdown)))

    result = []
    for index, contender in enumerate(contenders):
        probabilities = {0: 1.0}  # that so many other cores are transferring
        for other, duty_cycle in enumerate(duty_cycles):
            if other != index:
                probabilities = _with_contender(probabilities, contenders[other].cores, duty_cycle)
        rate = sum(probability * contender.transfer_rate(cores) for cores, probability in probabilities.items())
        result.append(1 / (rate * ddr_share))
    return result


def _with_contender(probabilities: dict[int, float], cores: int, duty_cycle: float) -> dict[int, float]:
    """Add one contender to the distribution of the number of cores that are transferring."""
    result = {count: probability * (1 - duty_cycle) for count, probability in probabilities.items()}
    for count, probability in probabilities.items():
        result[count + cores] = result.get(count + cores, 0) + probability * duty_cycle
    return result
