"""How much C7x cores slow each other's DDR transfers, without running their blocks side by side.

A core's transfer is slowed only while other cores have one under way too. Each does for a part of its time, which
grows as it is slowed in turn. So the slowdowns are found together, in a few rounds.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from c7xsim.products.engine.layers import Stretch

_ROUNDS = 3


class _Contender(NamedTuple):
    """Networks that started the same stretch at the same moment stay in step: their transfers always meet."""

    stretch: Stretch
    networks: int

    @property
    def cores(self) -> int:
        return self.stretch.cores * self.networks


@lru_cache(maxsize=2**14)
def paces(running: tuple[tuple[Stretch, int], ...], ddr_share: float) -> list[float]:
    """The speed of each running stretch over its speed alone, if the C7x cores have DDR for this share of the time.

    Each comes with the number of networks that run it in step.
    """
    contenders = [_Contender(stretch, networks) for stretch, networks in running]
    slowdowns = [1 / ddr_share] * len(contenders)
    if _can_fill_ddr(contenders):
        for _ in range(_ROUNDS):
            slowdowns = _next_slowdowns(contenders, slowdowns, ddr_share)
    result = []
    for (stretch, _), slowdown in zip(contenders, slowdowns, strict=True):
        result.append(stretch.cycles / stretch.cycles_at(slowdown))
    return result


def _can_fill_ddr(contenders: Sequence[_Contender]) -> bool:
    """Whether any would be slowed if all had a transfer under way at once."""
    if sum(contender.networks for contender in contenders) < 2:
        return False
    cores = sum(contender.cores for contender in contenders)
    return any(_speed(contender, cores - contender.cores) < 1 for contender in contenders)


def _next_slowdowns(contenders: Sequence[_Contender], slowdowns: Sequence[float], ddr_share: float) -> list[float]:
    duties = []  # the share of its time for which each has a transfer under way
    for (stretch, _), slowdown in zip(contenders, slowdowns, strict=True):
        duties.append(min(1.0, stretch.transfer_cycles * slowdown / stretch.cycles_at(slowdown)))

    result = []
    for index, contender in enumerate(contenders):
        chances = {0: 1.0}  # by the number of other cores that are transferring
        for other, duty in enumerate(duties):
            if other != index:
                chances = _with_another(chances, contenders[other].cores, duty)
        speed = sum(chance * _speed(contender, others) for others, chance in chances.items())
        result.append(1 / (speed * ddr_share))
    return result


def _with_another(chances: dict[int, float], cores: int, duty: float) -> dict[int, float]:
    result = {count: chance * (1 - duty) for count, chance in chances.items()}
    for count, chance in chances.items():
        result[count + cores] = result.get(count + cores, 0) + chance * duty
    return result


def _speed(contender: _Contender, other_cores: int) -> float:
    """Cores that transfer at once get equal shares of DDR. One that needs less than its share is not slowed."""
    stretch = contender.stretch
    if not stretch.bus_cycles:
        return 1.0
    fair_share = stretch.cores / (contender.cores + other_cores)
    return min(1.0, fair_share * stretch.transfer_cycles / stretch.bus_cycles)
