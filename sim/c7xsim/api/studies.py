"""One network at many settings, or beside a board's trace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c7xsim.api.arguments import (
    File,
    Flow,
    InputSize,
    ModelSource,
    Names,
    Overrides,
    Progress,
    public,
    rate_of,
    request_of,
    workers_of,
)
from c7xsim.base.errors import InputError
from c7xsim.base.values import as_names, as_size

if TYPE_CHECKING:
    from c7xsim.results.comparison import Comparison
    from c7xsim.results.study import Study
    from c7xsim.results.sweep import Sweep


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
    device: File | None = None,
    sdk: str | None = None,
    flow: Flow | None = None,
    size: InputSize | None = None,
    bits: int | None = None,
    batch: int | None = None,
    cores: int | None = None,
    high_res: bool | None = None,
    input_type: str | None = None,
    data_convert: int | None = None,
    deny: Names | None = None,
    overrides: Overrides | None = None,
    exact: bool | None = None,
    network: File | None = None,
    runtime_options: Mapping[str, object] | None = None,
) -> Sweep:
    """Simulate at each of `sizes`, or search for the `largest` that works and holds `fps`.

    `jobs` is the number of processes (None for every core), and `scheduler` a Dask cluster's address.
    The other options are those of `simulate`.
    """
    given = as_names(sizes) if isinstance(sizes, str) else sizes or ()
    wanted = [as_size(each, "--sizes") for each in given]
    if bool(wanted) == largest:
        raise InputError("Give either --sizes HxW,HxW or --largest.")
    request = request_of(model, locals())
    workers = workers_of(jobs, scheduler, progress)
    from c7xsim.studies import sweep as study
    from c7xsim.studies.largest import largest_size

    if largest:
        return largest_size(request, rate_of(fps), workers)
    return study.sweep(request, wanted, workers, rate_of(fps))


@public
def whatif(
    model: ModelSource,
    vary: Mapping[str, Any] | None = None,
    *,
    sensitivity: bool = False,
    fps: float | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    device: File | None = None,
    sdk: str | None = None,
    flow: Flow | None = None,
    size: InputSize | None = None,
    bits: int | None = None,
    batch: int | None = None,
    cores: int | None = None,
    high_res: bool | None = None,
    input_type: str | None = None,
    data_convert: int | None = None,
    deny: Names | None = None,
    overrides: Overrides | None = None,
    exact: bool | None = None,
    network: File | None = None,
    runtime_options: Mapping[str, object] | None = None,
) -> Study:
    """Simulate every combination of `vary`, as in {"device": ["am62a", "am67a"], "l3.size_kib": [1024, 2048]}.

    `sensitivity` ranks the device's figures by their effect, and `fps` marks the points that hold that rate.
    The other options are those of `sweep`.
    """
    request = request_of(model, locals())
    from c7xsim.studies import whatif as study

    axes = {}
    for key, values in (vary or {}).items():
        axes[key] = as_names(values) if isinstance(values, str | int | float) else tuple(values)
    return study.whatif(request, axes, sensitivity, rate_of(fps), workers_of(jobs, scheduler, progress))


@public
def compare(
    model: ModelSource,
    trace: File,
    *,
    device: File | None = None,
    sdk: str | None = None,
    flow: Flow | None = None,
    size: InputSize | None = None,
    bits: int | None = None,
    batch: int | None = None,
    cores: int | None = None,
    high_res: bool | None = None,
    input_type: str | None = None,
    data_convert: int | None = None,
    deny: Names | None = None,
    overrides: Overrides | None = None,
    exact: bool | None = None,
    network: File | None = None,
    runtime_options: Mapping[str, object] | None = None,
) -> Comparison:
    """Simulated layers beside a board's layer trace or TI's estimator CSV. The options are those of `simulate`."""
    request = request_of(model, locals())
    from c7xsim.readers.traces import read_reference
    from c7xsim.studies import compare as study

    return study.compare(request, read_reference(Path(trace)))
