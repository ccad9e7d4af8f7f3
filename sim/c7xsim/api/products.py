"""Whole products: cameras and networks on one chip, and which chip to choose."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from c7xsim.api.arguments import File, Overrides, Progress, options_in, public, workers_of

if TYPE_CHECKING:
    from c7xsim.results.choice import Choice
    from c7xsim.results.system import SystemResult

WorkloadSource = File | Mapping[str, Any]  # a workload file, one of TI's pipeline files, or the content of either


@public
def system(
    workload: WorkloadSource,
    *,
    device: File | None = None,
    sdk: str | None = None,
    overrides: Overrides | None = None,
    exact: bool = False,
) -> SystemResult:
    """Find whether cameras, networks and a display keep their rates on one chip. Options override the workload's.

    With `exact`, every block of every frame is simulated.
    """
    options = options_in(locals())
    from c7xsim.products.system import simulate_system
    from c7xsim.products.workloads.reading import read_workload

    return simulate_system(read_workload(workload), options)


@public
def choose(
    workload: WorkloadSource,
    *,
    sdk: str | None = None,
    overrides: Overrides | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Choice:
    """Run the workload on every built-in chip with its best placement, and name the smallest on which it holds.

    The workload's own `device` and cores are ignored. `overrides` apply to every chip.
    """
    options = options_in(locals())
    from c7xsim.products.choose import choose_chip
    from c7xsim.products.workloads.reading import read_workload

    return choose_chip(read_workload(workload), options, workers_of(jobs, None, progress))
