"""The C7x cores. One network holds a core at a time, and the highest priority that waits is next."""

from collections.abc import Callable, Sequence

import simpy
from msgspec import Struct, field
from simpy.resources.resource import PriorityRequest

from c7xsim.engine.pipeline import Process


class Claim(Struct, eq=False):
    """A network's need of some cores."""

    cores: Sequence[int]
    priority: int
    on_outranked: Callable[[], None]
    held: list[PriorityRequest] = field(default_factory=list)


class Cores:
    def __init__(self, env: simpy.Environment, count: int) -> None:
        self._cores = [simpy.PriorityResource(env) for _ in range(count)]
        self._holders: list[Claim | None] = [None] * count
        self._waiting: list[list[Claim]] = [[] for _ in range(count)]

    def acquire(self, claim: Claim) -> Process:
        """Cores are always taken in rising order, so no two networks can each hold what the other needs."""
        for core in claim.cores:
            holder = self._holders[core]
            if holder and holder.priority < claim.priority:
                holder.on_outranked()
            request = self._cores[core].request(priority=-claim.priority)
            claim.held.append(request)
            self._waiting[core].append(claim)
            yield request
            self._waiting[core].remove(claim)
            self._holders[core] = claim

    def release(self, claim: Claim) -> None:
        """Give up whatever the claim holds."""
        for core, request in zip(claim.cores, claim.held, strict=False):
            self._cores[core].release(request)
            self._holders[core] = None
        claim.held.clear()

    def is_outranked(self, claim: Claim) -> bool:
        """Whether a higher priority waits for one of its cores."""
        for core in claim.cores:
            for other in self._waiting[core]:
                if other.priority > claim.priority:
                    return True
        return False
