"""`sweep` and `whatif` simulate one network at many settings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from c7xsim.api.arguments import ModelSource, Progress, SimulationOptions, public, rate_of, request_of, workers_of
from c7xsim.api.products import WorkloadSource, is_workload_file, whatif_of_workload
from c7xsim.base.errors import InputError, Option
from c7xsim.base.values import as_names, as_size

if TYPE_CHECKING:
    from c7xsim.results.studies import Study, Sweep
    from c7xsim.results.system_study import SystemStudy


@public
def sweep(
    model: ModelSource,
    sizes: str | Sequence[Any] | None = None,
    *,
    largest: bool = False,
    fps: float | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Sweep":
    """Simulate at each of `sizes`, or search for the `largest` size that works and holds `fps`.

    `jobs` is the number of processes (None for every core), and `scheduler` is a Dask cluster's address.
    The other options are those of `simulate`.
    """
    from c7xsim.studies.sweep import largest_size, sweep_sizes

    given = as_names(sizes) if isinstance(sizes, str) else sizes or ()
    wanted = [as_size(each, Option("sizes")) for each in given]
    if bool(wanted) == largest:
        raise InputError("Give either ", Option("sizes", "HxW,HxW"), " or ", Option("largest"), ".")
    request = request_of(model, options)
    workers = workers_of(jobs, scheduler, progress)
    if largest:
        return largest_size(request, rate_of(fps), workers)
    return sweep_sizes(request, wanted, workers, rate_of(fps))


@public
def whatif(
    model: ModelSource | WorkloadSource,
    vary: Mapping[str, Any] | None = None,
    *,
    sensitivity: bool = False,
    fps: float | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Study | SystemStudy":
    """Simulate every combination of `vary`, as in {"device": ["am62a", "am67a"], "l3.size_kib": [1024, 2048]}.

    `sensitivity` ranks the device's figures by their effect, and `fps` marks the points that hold that rate.
    The other options are those of `sweep`. Given a workload in place of a model, it judges the whole product at
    each point, as `system` does, and marks the smallest hardware that holds it.
    """
    from c7xsim.studies import whatif as study

    axes = {}
    for key, values in (vary or {}).items():
        axes[key] = as_names(values) if isinstance(values, str | int | float) else tuple(values)
    workers = workers_of(jobs, scheduler, progress)
    if isinstance(model, Mapping) or is_workload_file(model):
        return whatif_of_workload(model, axes, sensitivity, workers, {**options, "fps": fps})
    return study.whatif(request_of(model, options), axes, sensitivity, rate_of(fps), workers)
