"""Which points of a study hold a frame rate with the least hardware."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from c7xsim.readers.device_config import describe_device
from c7xsim.results.point import Point
from c7xsim.targets.loading import build_device, capability
from c7xsim.targets.schema import SPECS

Needs = tuple[Any, ...]  # how much of each resource


def minimal_points(points: Sequence[Point], fps: float) -> tuple[int, ...]:
    """Points that safely hold the rate, where no other does with less of one resource and no more of the rest.

    Resources are the device, its figures and the cores. Points that differ in anything else are not compared.
    """
    rank_of_device = cache(lambda name: capability(build_device(describe_device(name))))
    rivals: defaultdict[tuple[Any, ...], dict[int, Needs]] = defaultdict(dict)
    for index, point in enumerate(points):
        if not point.safely_holds(fps):
            continue
        needs = []
        others = []
        for key, value in point.settings.items():
            if key == "device":
                needs.append(rank_of_device(value))
            elif key == "cores" or key in SPECS:
                needs.append(value)
            else:
                others.append(value)
        rivals[tuple(others)][index] = tuple(needs)
    minimal = []
    for group in rivals.values():
        minimal += _least_of(group)
    return tuple(sorted(minimal))


def _least_of(group: dict[int, Needs]) -> list[int]:
    least: dict[int, Needs] = {}
    for index in sorted(group, key=group.__getitem__):
        if not any(_is_less(other, group[index]) for other in least.values()):
            least[index] = group[index]
    return list(least)


def _is_less(first: Needs, second: Needs) -> bool:
    return first != second and all(mine <= theirs for mine, theirs in zip(first, second, strict=True))
