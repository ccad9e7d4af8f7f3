"""Simulate one request at many settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.diagnostics.memory import spilled_layers
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.commands import command_line
from c7xsim.results.simulation import Result
from c7xsim.results.studies import Point, Settings
from c7xsim.studies.workers import Workers

Simulator = Callable[[Request], Result]


def check_point_count(count: int, option: Option) -> None:
    """Refuse a study that is too large, before any of it runs."""
    if count > limits.POINTS:
        raise InputError(option, f": {count:,} points is over the limit of {limits.POINTS:,}.")


def run_points(
    work: Sequence[tuple[Settings, Request]], workers: Workers, simulator: Simulator = simulate
) -> tuple[tuple[Point, ...], bool]:
    """Simulate the points, and return them in order, with whether Ctrl-C cut them short."""
    points = []
    try:
        for point in workers.map(partial(_run_point, simulator), work):
            points.append(point)  # one by one, so that an interrupt keeps them
    except KeyboardInterrupt:
        return tuple(points), True
    return tuple(points), False


def _run_point(simulator: Simulator, work: tuple[Settings, Request]) -> Point:
    settings, request = work
    try:
        result = simulator(request)
    except InputError as error:
        return Point(settings, None, error.for_command_line())
    assert result.detail
    plan = result.detail.plan
    return Point(
        settings,
        replace(result, detail=None),  # the detail is large, and a study may hold thousands of points
        spilled=tuple(spilled_layers(plan)) if plan else (),
        command=command_line("run", request),
        doubts=result.detail.doubts,
    )
