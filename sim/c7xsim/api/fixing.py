"""`advise` and `fix` find what to change in a network or its options."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import (
    File,
    ModelSource,
    Names,
    PerChannel,
    Progress,
    SimulationOptions,
    normalisation_of,
    options_in,
    public,
    rate_of,
    request_of,
    threshold_of,
    workers_of,
)
from c7xsim.base.errors import InputError, Option
from c7xsim.base.values import as_names

if TYPE_CHECKING:
    from c7xsim.fixing.start import Ending
    from c7xsim.results.advice import Advice
    from c7xsim.results.fix import Fix


@public
def advise(
    model: ModelSource,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Advice":
    """Simulate changes to the options and the network, and rank them. The options are those of `sweep`."""
    from c7xsim.studies import advice

    return advice.advise(request_of(model, options), workers_of(jobs, scheduler, progress))


@public
def fix(
    model: ModelSource,
    *,
    retrain: bool = False,
    detect: bool = False,
    cut: bool = False,
    only: Names | None = None,
    skip: Names | None = None,
    images: File | None = None,
    mean: PerChannel | None = None,
    scale: PerChannel | None = None,
    min_snr: float | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[SimulationOptions],
) -> "Fix":
    """Find the fastest model and compile options that compute the same on this device and release. `save` writes them.

    `retrain` also allows changes that alter the values. `detect` hands a YOLO head to TIDL's detection layer, and `cut`
    ends the model at its head convolutions. `only` and `skip` name changes by their ids.

    `images`, `mean` and `scale` are as for `precision`: the package calibrates on those frames, and the signal is
    measured on them. `min_snr` adds the fastest 16-bit list that keeps that many dB. The rest is as for `simulate`.
    """
    from c7xsim.fixing import driver
    from c7xsim.fixing.search.budget import fix_budget

    request = request_of(model, options)
    if detect and cut:
        raise InputError(
            Option("detect"), " and ", Option("cut"), " both say what follows the heads. Give one of them."
        )
    budget = fix_budget(retrain, as_names(only), as_names(skip), options_in(options))
    ending: Ending = "detect" if detect else "cut" if cut else "keep"
    fix_options = driver.FixOptions(
        budget=budget,
        ending=ending,
        fps=rate_of(fps),
        runtime_options=options.get("runtime_options") or {},
        normalisation=normalisation_of(mean, scale),
        images=None if images is None else Path(images),
        min_snr_db=threshold_of(min_snr),
    )
    return driver.fix(request, fix_options, progress)
