"""`compare`, `validate` and `calibrate` hold the simulator against timings from boards."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import (
    File,
    ModelSource,
    Progress,
    SimulationOptions,
    any_given,
    public,
    request_of,
    workers_of,
)
from c7xsim.base.errors import InputError, Option
from c7xsim.base.values import as_choice

if TYPE_CHECKING:
    from c7xsim.results.calibration import Calibration
    from c7xsim.results.comparison import Comparison
    from c7xsim.results.validation import Validation


@public
def compare(model: ModelSource, trace: File, **options: Unpack[SimulationOptions]) -> "Comparison":
    """Set the simulated layers beside a board's layer trace, or the CSV of TI's estimator.

    The options are those of `simulate`.
    """
    from c7xsim.readers.traces import read_reference
    from c7xsim.results.commands import after_comparing
    from c7xsim.studies import compare as study

    request = request_of(model, options)
    comparison = study.compare(request, read_reference(Path(trace)))
    return replace(comparison, next_command=after_comparing(request, str(trace), comparison.from_board))


@public
def validate(
    table: File,
    networks: File | None = None,
    *,
    cross: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> "Validation":
    """Measure the simulator's error against the latencies in `table`, whose models are in the folder `networks`.

    `cross` also refits the constants with each family of networks left out, and gives the error on that family.
    """
    from c7xsim.calibration import validation
    from c7xsim.readers.timings import read_timings
    from c7xsim.results.commands import after_validating

    timings = read_timings(Path(table), Path(networks) if networks else None)
    scored = validation.validate(timings, cross, workers_of(jobs, None, progress))
    only_pairs = all(point.beside for point in scored.points)
    return replace(scored, next_command=after_validating(Path(table), networks, only_pairs))


@public
def calibrate(
    table: File,
    networks: File | None = None,
    *,
    start: str | None = None,
    model: File | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Calibration":
    """Fit the constants to a kit's or a table's timings, or to a layer trace of `model`.

    `save` writes the device files. `start` is what the fit is pulled toward: "priors" or "shipped".
    The options of `simulate` go with `model`.
    """
    from c7xsim.base.files import read_text
    from c7xsim.calibration import calibrate as fitting
    from c7xsim.calibration.gathering import evidence_of, trace_evidence
    from c7xsim.readers.timings import read_timings
    from c7xsim.readers.traces import is_board_trace, read_reference

    path = Path(table)
    if is_board_trace(read_text(path)):
        if model is None:
            raise InputError(
                f"{path}: this is a layer trace. Give its ", Option("model"), " and its ", Option("device"), " too."
            )
        evidence = trace_evidence(request_of(model, options), read_reference(path))
    elif model or any_given(options):
        raise InputError(f"{path}: this is no layer trace, and a table's rows carry their own model and options.")
    else:
        evidence = evidence_of(read_timings(path, Path(networks) if networks else None))
        if not evidence.observations:
            raise InputError(f"{path}: no row times one network alone. Give pairs to the `validate` command.")
    start = start and as_choice(start, Option("start"), ("priors", "shipped"))
    return fitting.calibrate(evidence, start, workers_of(jobs, None, progress))
