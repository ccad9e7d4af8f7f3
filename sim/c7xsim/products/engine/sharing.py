"""How all the work on a chip shares DDR and the Arm.

DDR serves its masters in three ranks. Each rank has DDR for the time that those before it leave, however little.

1. Steady traffic: capture, the display and the background.
2. The ISP, scaler, codec and Arm. If they want more than is left, they all slow down by the same factor.
3. The C7x cores. Those with a transfer under way get equal shares.

The third rank is worked out in two ways. `_ArbitratedFabric` applies the rule to every transfer, for exact runs. That
is too slow for the many trials that a verdict needs, so `_segment_rates` gives the rule's expected effect on whole
segments. A layer that is simulated alone has no ranks to respect, and uses the plain `Fabric`.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import simpy
from msgspec.structs import replace

from c7xsim.cost.transfers import DDR_ROUTES, Rates
from c7xsim.engine.clock import Clock, Then
from c7xsim.engine.fabric import Fabric, Flow, share_links
from c7xsim.engine.fluid import Fluid, FluidModel
from c7xsim.products.engine.segments import Segment

_STALLED = 1e-9  # stands for a share of zero, which cannot be divided by
_ROUNDS = 3  # of the fixed-point iteration in `_segment_rates`


class Environment(simpy.Environment):
    """SimPy's environment, which also serves the engine as its clock."""

    def after(self, cycles: float, then: Then) -> None:
        simpy.Timeout(self, cycles).callbacks.append(lambda _: then())


class ChipWork(Fluid, eq=False):
    """A pass over a frame, work on the Arm, or a segment of C7x layers. It is measured in the cycles it takes alone."""

    ddr_bytes_per_cycle: float = 0  # its demand in the second rank
    arm_threads: int = 0
    top_rate: float = 1
    segment: Segment | None = None
    started: float = 0


class Sharing(FluidModel[ChipWork]):
    """Runs activities at the rates that DDR and the Arm allow. The Arm's threads share its cores equally."""

    negligible = 1e-3

    def __init__(self, env: Environment, rates: Rates, steady_bytes_per_cycle: float, arm_cores: int) -> None:
        super().__init__(env)
        self._env = env
        self._rates = rates
        self._ddr_after_steady = max(rates.ddr - steady_bytes_per_cycle, _STALLED * rates.ddr)
        self._arm_cores = arm_cores
        self._update_is_due = False
        self.fabric = _ArbitratedFabric(env, rates, self._ddr_after_steady / rates.ddr)

    def start(self, activity: ChipWork) -> simpy.Event:
        """Start the activity, and return the event of its end."""
        done = simpy.Event(self._env)
        self.interrupt()
        self.follow_with(activity, done.succeed)
        return done

    def interrupt(self) -> None:
        """Bring each activity's `left` up to the present, so that the caller may change it."""
        self._drain()
        self._on_change()

    def _on_change(self) -> None:
        """Put the update off to the end of this instant, since one activity's end usually starts another."""
        if not self._update_is_due:
            self._update_is_due = True
            self._env.timeout(0).callbacks.append(self._update)

    def _update(self, _: simpy.Event) -> None:
        self._update_is_due = False
        super()._on_change()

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


class _ArbitratedFabric(Fabric):
    """A fabric that has DDR for a share of the time, and divides it equally among the cores that are using it."""

    def __init__(self, clock: Clock, rates: Rates, ddr_share: float) -> None:
        super().__init__(clock, rates)
        self._ddr_share = ddr_share

    def set_ddr_share(self, share: float) -> None:
        """Change the share from now on, also for the transfers under way."""
        self._ddr_share = share
        if self._under_way:
            self._drain()
            self._on_change()

    def _set_rates(self) -> None:
        by_core: dict[int, list[Flow]] = defaultdict(list)
        cores_on_ddr = set()
        for flow in self._under_way:
            core, route = flow.path
            by_core[core].append(flow)
            if route in DDR_ROUTES:
                cores_on_ddr.add(core)
        rates = self._rates.with_ddr_share(self._ddr_share)
        core_rates = replace(rates, ddr=rates.ddr / max(1, len(cores_on_ddr)))
        for flows in by_core.values():
            share_links(flows, core_rates)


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
