"""Why a tensor lives in DDR."""

from functools import cached_property
from heapq import heappop, heappush

from c7xsim.base.units import bytes_text
from c7xsim.planner.plan import Buffer, Plan


class Spills:
    """Reads the causes off a plan's buffers."""

    def __init__(self, plan: Plan, l3_bytes: int) -> None:
        self._plan = plan
        self._l3_bytes = l3_bytes

    def reason(self, value: str) -> str:
        """A clause to follow "because"."""
        buffer = self._plan.buffer_of(value)
        name = self._name(buffer)
        if buffer.memory == "shared":
            return f"the Arm must be able to reach {name}"
        if buffer.size_bytes > self._l3_bytes:
            return f"{name} is larger than L3 ({bytes_text(self._l3_bytes)})"
        rivals = filter(None, self._largest_in_l3[buffer.first_step : buffer.last_step + 1])
        rival = max(rivals, key=lambda other: other.size_bytes, default=None)
        if rival is None:
            return f"{name} would take L3 ({bytes_text(self._l3_bytes)}) from weights or shorter-lived tensors"
        held = f"{self._name(rival)} ({bytes_text(rival.size_bytes)})"
        return f"L3 ({bytes_text(self._l3_bytes)}) holds {held} while {name} is needed"

    def _name(self, buffer: Buffer) -> str:
        return self._plan.program.values[buffer.name].origin

    @cached_property
    def _largest_in_l3(self) -> list[Buffer | None]:
        """At each step."""
        born_at: list[list[Buffer]] = [[] for _ in self._plan.steps]
        for buffer in self._plan.buffers.values():
            if buffer.memory == "l3" and buffer.role == "tensor":
                born_at[buffer.first_step].append(buffer)
        live: list[tuple[int, str, Buffer]] = []  # a heap, with the largest on top
        largest: list[Buffer | None] = []
        for step, born in enumerate(born_at):
            for buffer in born:
                heappush(live, (-buffer.size_bytes, buffer.name, buffer))
            while live and live[0][-1].last_step < step:
                heappop(live)
            largest.append(live[0][-1] if live else None)
        return largest
