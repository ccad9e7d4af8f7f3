"""Whole products: cameras and networks on one chip, and which chip to choose."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from c7xsim.api.arguments import DeviceOptions, File, Progress, ReleaseOptions, options_in, public, workers_of

if TYPE_CHECKING:
    from c7xsim.results.choice import Choice
    from c7xsim.results.system import SystemResult

WorkloadSource = File | Mapping[str, Any]  # a workload file, one of TI's pipeline files, or the content of either


@public
def system(workload: WorkloadSource, **options: Unpack[DeviceOptions]) -> "SystemResult":
    """Find whether cameras, networks and a display keep their rates on one chip.

    `device`, `sdk` and `overrides` take precedence over the workload's own. With `exact`, every block of every frame
    is simulated.
    """
    from c7xsim.products.system import simulate_system
    from c7xsim.products.workloads.reading import read_workload

    given = options_in(options)
    return simulate_system(read_workload(workload), given)


@public
def choose(
    workload: WorkloadSource,
    *,
    jobs: int | None = 1,
    progress: Progress | None = None,
    **options: Unpack[ReleaseOptions],
) -> "Choice":
    """Run the workload on every built-in chip with its best placement, and name the smallest on which it holds.

    The workload's own `device` and cores are ignored. `sdk` and `overrides` apply to every chip.
    """
    from c7xsim.products.choose import choose_chip
    from c7xsim.products.workloads.reading import read_workload

    given = options_in(options)
    return choose_chip(read_workload(workload), given, workers_of(jobs, None, progress))
