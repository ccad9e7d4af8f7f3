"""Work that is under way, and the pace that DDR and the Arm's cores allow each piece of it.

DDR serves its masters in three ranks. Each rank has DDR for the time that those before it leave, however little.

1. Steady traffic: capture, the display, the background.
2. The ISP, scaler, codec and Arm. If they want more than is left, they slow down alike.
3. The C7x cores, which share equally.

The Arm's threads share its cores equally.
"""

from collections.abc import Callable
from math import inf

import simpy
from msgspec import Struct

from c7xsim.products.engine.contention import paces
from c7xsim.products.engine.layers import Stretch

_STALLED = 1e-9  # stands for a share of nothing, which cannot be divided by
_FINISHED_CYCLES = 1e-3


class Activity(Struct, eq=False):
    """A pass of a media block, some work on the Arm, or a stretch of C7x layers."""

    left_cycles: float  # if nothing slowed it
    ddr_bytes_per_cycle: float = 0  # in the second rank
    arm_threads: int = 0
    stretch: Stretch | None = None
    top_pace: float = 1
    pace: float = 1
    started: float = 0


class Sharing:
    """Paces change whenever an activity starts or ends."""

    def __init__(self, env: simpy.Environment, ddr_capacity: float, steady_traffic: float, arm_cores: int) -> None:
        """The DDR rates are in bytes a cycle."""
        self._env = env
        self._ddr_capacity = ddr_capacity
        self._ddr_left = max(ddr_capacity - steady_traffic, _STALLED * ddr_capacity)
        self._arm_cores = arm_cores
        self._done: dict[Activity, simpy.Event] = {}
        self._updated = 0.0
        self._timer: simpy.Event | None = None
        self._is_due = False
        self.c7x_share = self._ddr_left / ddr_capacity  # of DDR's time
        self.on_c7x_share: Callable[[float], None] | None = None

    def run(self, activity: Activity) -> simpy.Event:
        """Start the activity. The event is its end."""
        self.interrupt()
        activity.started = self._env.now
        self._done[activity] = self._env.event()
        return self._done[activity]

    def interrupt(self) -> None:
        """Bring each activity's `left_cycles` up to the present. It may then be changed."""
        self._advance()
        self._reschedule_soon()

    def _advance(self) -> None:
        elapsed = self._env.now - self._updated
        if elapsed:
            self._updated = self._env.now
            for activity in self._done:
                activity.left_cycles -= activity.pace * elapsed

    def _reschedule_soon(self) -> None:
        """An end usually leads to a start at the same moment. The paces are then set once, after both."""
        if not self._is_due:
            self._is_due = True
            self._env.timeout(0).callbacks.append(self._reschedule)

    def _reschedule(self, _: simpy.Event) -> None:
        self._is_due = False
        self._set_paces()
        first = None
        wait_cycles = inf
        for activity in self._done:
            if activity.left_cycles < wait_cycles * activity.pace:
                first = activity
                wait_cycles = activity.left_cycles / activity.pace
        self._timer = None
        if first:
            self._timer = self._env.timeout(max(0.0, wait_cycles), first)
            self._timer.callbacks.append(self._finish)

    def _finish(self, timer: simpy.Event) -> None:
        if timer is not self._timer:
            return  # the paces changed after this was set
        self._advance()
        first = timer.value
        for activity in list(self._done):
            if activity is first or activity.left_cycles < _FINISHED_CYCLES:
                self._done.pop(activity).succeed()
        self._reschedule_soon()

    def _set_paces(self) -> None:
        in_step: dict[tuple[Stretch, float], list[Activity]] = {}
        others = []
        for activity in self._done:
            if activity.stretch:
                in_step.setdefault((activity.stretch, activity.started), []).append(activity)
            else:
                others.append(activity)

        share = self._pace_second_rank(others)
        if share != self.c7x_share and self.on_c7x_share:
            self.on_c7x_share(share)
        self.c7x_share = share

        contenders = [(stretch, len(group)) for (stretch, _), group in in_step.items()]
        for group, pace in zip(in_step.values(), paces(tuple(contenders), share), strict=True):
            for activity in group:
                activity.pace = activity.top_pace * pace

    def _pace_second_rank(self, activities: list[Activity]) -> float:
        """Returns the share of DDR's time that they leave."""
        threads = 0
        for activity in activities:
            threads += activity.arm_threads
        arm_pace = self._arm_cores / max(threads, self._arm_cores)

        wanted = 0.0
        for activity in activities:
            activity.pace = activity.top_pace * arm_pace if activity.arm_threads else activity.top_pace
            wanted += activity.pace * activity.ddr_bytes_per_cycle
        if wanted > self._ddr_left:
            for activity in activities:
                if activity.ddr_bytes_per_cycle:
                    activity.pace *= self._ddr_left / wanted
        return max(_STALLED, (self._ddr_left - wanted) / self._ddr_capacity)
