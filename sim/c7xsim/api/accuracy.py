"""The simulator against boards."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from c7xsim.api.arguments import (
    File,
    Flow,
    InputSize,
    Names,
    Overrides,
    Progress,
    options_in,
    public,
    request_of,
    workers_of,
)
from c7xsim.base.errors import InputError
from c7xsim.base.values import as_choice

if TYPE_CHECKING:
    from c7xsim.results.calibration import Calibration
    from c7xsim.results.validation import Validation


@public
def validate(
    table: File,
    networks: File | None = None,
    *,
    cross: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Validation:
    """The error against the latencies in `table`, whose models are in `networks`.

    `cross` also refits with each family left out.
    """
    from c7xsim.calibration import validation
    from c7xsim.calibration.evidence import evidence_of
    from c7xsim.readers.timings import read_timings

    evidence = evidence_of(read_timings(Path(table), Path(networks) if networks else None))
    return validation.validate(evidence, cross, workers_of(jobs, None, progress))


@public
def calibrate(
    table: File,
    networks: File | None = None,
    *,
    start: str | None = None,
    model: File | None = None,
    jobs: int | None = 1,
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
) -> Calibration:
    """Fit the constants to timings, or to a board's layer trace of `model`. `save` writes the device files.

    `start` is what the fit is pulled toward: "priors" or "shipped". The options of `simulate` go with `model`.
    """
    arguments = dict(locals())
    from c7xsim.base.files import read_text
    from c7xsim.calibration import calibrate as fitting
    from c7xsim.calibration.evidence import evidence_of
    from c7xsim.readers.timings import read_timings
    from c7xsim.readers.traces import is_board_trace, read_reference
    from c7xsim.targets.options import Options

    path = Path(table)
    if is_board_trace(read_text(path)):
        if model is None:
            raise InputError(f"{path}: this is a layer trace. Give its model too, and its device with --device.")
        evidence = fitting.trace_evidence(request_of(model, arguments), read_reference(path))
    elif model or network or runtime_options or options_in(arguments) != Options():
        raise InputError(f"{path}: this is no layer trace, and a table's rows carry their own model and options.")
    else:
        evidence = evidence_of(read_timings(path, Path(networks) if networks else None))
    start = start and as_choice(start, "--start", ("priors", "shipped"))
    return fitting.calibrate(evidence, start, workers_of(jobs, None, progress))
