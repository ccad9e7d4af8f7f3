"""The public functions. Each mirrors a command, and takes that command's options as keywords.

Common keywords: device, sdk, flow, size, bits, batch, cores, high_res, input_type, data_convert, deny, exact,
overrides (--set, as a dict), network (--model), and runtime_options (the dict that ONNX Runtime is given).
`jobs=None` uses every core. Bad input raises InputError.

Each function imports its own machinery, since imports are most of the time of one simulation.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c7xsim.base.errors import InputError
from c7xsim.base.options import parse_options
from c7xsim.base.values import as_choice, as_int, as_names, as_number, as_size

if TYPE_CHECKING:
    from c7xsim.analysis.advice import Advice
    from c7xsim.analysis.calibration.calibrate import Calibration
    from c7xsim.analysis.calibration.validation import Validation
    from c7xsim.analysis.catalogue import Listing
    from c7xsim.analysis.compare import Comparison
    from c7xsim.analysis.executor import Progress, Workers
    from c7xsim.analysis.request import Request
    from c7xsim.analysis.result import Result
    from c7xsim.analysis.sweep import Sweep
    from c7xsim.analysis.system import SystemResult
    from c7xsim.analysis.whatif import Study

File = str | Path


def simulate(model: File, **options: Any) -> Result:
    """Will it run, how fast, and where does the time go? `model` is a zoo name, a model file or a config."""
    from c7xsim.analysis import run

    return run.simulate(_request(model, options))


def check(model: File, **options: Any) -> Result:
    """The same result as `simulate`; the command of this name only prints another part of it."""
    return simulate(model, **options)


def sweep(
    model: File,
    sizes: str | Sequence[Any] | None = None,
    *,
    largest: bool = False,
    fps: float | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Simulate at each size, or search for the largest that does not fail and holds `fps`."""
    from c7xsim.analysis import sweep as sweeping

    wanted = [as_size(size, "--sizes") for size in (as_names(sizes) if isinstance(sizes, str) else sizes or ())]
    if bool(wanted) == largest:
        raise InputError("Give either --sizes HxW,HxW or --largest.")
    request, workers = _request(model, options), _workers(jobs, scheduler, progress)
    return (
        sweeping.largest_size(request, _rate(fps), workers)
        if largest
        else sweeping.sweep(request, wanted, workers, _rate(fps))
    )


def whatif(
    model: File,
    vary: Mapping[str, Any] | None = None,
    *,
    sensitivity: bool = False,
    fps: float | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Study:
    """Simulate every combination of `vary`, as in {"device": ["am62a", "am67a"], "l3.size_kib": [1024, 2048]}."""
    from c7xsim.analysis import whatif as study

    axes = {
        key: as_names(values) if isinstance(values, str | int | float) else list(values)
        for key, values in (vary or {}).items()
    }
    return study.whatif(_request(model, options), axes, sensitivity, _rate(fps), _workers(jobs, scheduler, progress))


def advise(
    model: File, *, jobs: int | None = 1, scheduler: str | None = None, progress: Progress | None = None, **options: Any
) -> Advice:
    """Changes to the options and the network, each simulated, best first."""
    from c7xsim.analysis import advice

    return advice.advise(_request(model, options), _workers(jobs, scheduler, progress))


def system(
    workload: File, *, device: File | None = None, sdk: str | None = None, overrides: Any = None, exact: bool = False
) -> SystemResult:
    """Several networks and other DDR traffic on one chip."""
    from c7xsim.analysis.system import simulate_system
    from c7xsim.readers.workload import read_workload

    options = parse_options({"device": device, "sdk": sdk, "overrides": overrides, "exact": exact})
    return simulate_system(read_workload(Path(workload)), options)


def compare(model: File, trace: File, **options: Any) -> Comparison:
    """Simulated layers beside a board's layer trace or TI's estimator CSV."""
    from c7xsim.analysis import compare as comparing
    from c7xsim.readers.traces import read_reference

    return comparing.compare(_request(model, options), read_reference(Path(trace)))


def validate(
    table: File,
    networks: File | None = None,
    *,
    cross: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Validation:
    """The error against measured latencies. `cross` also refits with each family left out."""
    from c7xsim.analysis.calibration import validation
    from c7xsim.analysis.calibration.evidence import evidence_of
    from c7xsim.readers.timings import read_timings

    evidence = evidence_of(read_timings(Path(table), Path(networks) if networks else None))
    return validation.validate(evidence, cross, _workers(jobs, None, progress))


def calibrate(
    table: File,
    networks: File | None = None,
    *,
    start: str | None = None,
    model: File | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
    **options: Any,
) -> Calibration:
    """Fit the constants to timings, or to a board's layer trace of `model`. `save` writes the device files."""
    from c7xsim.analysis.calibration import calibrate as fitting
    from c7xsim.analysis.calibration.evidence import evidence_of
    from c7xsim.base.files import read_text
    from c7xsim.readers.timings import read_timings
    from c7xsim.readers.traces import is_board_trace, read_reference

    path = Path(table)
    if is_board_trace(read_text(path)):
        if model is None:
            raise InputError(
                f"{path}: this is a layer trace. Name its network with --model, and its device with --device."
            )
        evidence = fitting.trace_evidence(_request(model, options), read_reference(path))
    elif model or any(value not in (None, ()) for value in options.values()):
        raise InputError(f"{path}: this is no layer trace, and a table's rows carry their own model and options.")
    else:
        evidence = evidence_of(read_timings(path, Path(networks) if networks else None))
    return fitting.calibrate(
        evidence, start and as_choice(start, "--start", ("priors", "shipped")), _workers(jobs, None, progress)
    )


def devices(name: File | None = None, *, sdk: str | None = None, overrides: Any = None) -> Listing:
    """The built-in devices, or every figure of one device with its source."""
    from c7xsim.analysis import catalogue

    options = parse_options({"sdk": sdk, "overrides": overrides})
    return catalogue.list_figures(str(name), options) if name else catalogue.list_devices()


def zoo_networks() -> Listing:
    """The built-in networks."""
    from c7xsim.analysis import catalogue

    return catalogue.list_zoo()


def _request(model: File, options: Mapping[str, Any]) -> Request:
    from c7xsim.analysis.request import Request

    rest = dict(options)
    network, runtime_options = rest.pop("network", None), rest.pop("runtime_options", None)
    if runtime_options is not None and not isinstance(runtime_options, Mapping):
        raise InputError("runtime_options: expected the dictionary that ONNX Runtime's TIDL provider is given.")
    return Request.read(model, parse_options(rest), network, runtime_options)


def _workers(jobs: int | None, scheduler: str | None, progress: Progress | None) -> Workers:
    from c7xsim.analysis.executor import Workers

    return Workers(None if jobs is None else as_int(jobs, "--jobs", 1, 1024), scheduler, progress)


def _rate(fps: float | None) -> float | None:
    return None if fps is None else as_number(fps, "--fps", 0.001)
