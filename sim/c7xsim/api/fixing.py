"""What to change in a network or its options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from c7xsim.api.arguments import (
    File,
    Flow,
    InputSize,
    ModelSource,
    Names,
    Overrides,
    Progress,
    options_in,
    public,
    rate_of,
    request_of,
    workers_of,
)
from c7xsim.base.errors import InputError
from c7xsim.base.values import as_names

if TYPE_CHECKING:
    from c7xsim.results.advice import Advice
    from c7xsim.results.fix import Fix


@public
def advise(
    model: ModelSource,
    *,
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
) -> Advice:
    """Changes to the options and the network, each simulated, best first. The options are those of `sweep`."""
    request = request_of(model, locals())
    from c7xsim.studies import advice

    return advice.advise(request, workers_of(jobs, scheduler, progress))


@public
def fix(
    model: ModelSource,
    *,
    retrain: bool = False,
    detect: bool = False,
    cut: bool = False,
    only: Names | None = None,
    skip: Names | None = None,
    fps: float | None = None,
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
) -> Fix:
    """The fastest model and compile options that compute the same on this device and release. `save` writes them.

    `retrain` also allows changes that alter the values. `detect` hands a YOLO head to TIDL's detection layer, and `cut`
    ends the model at its head convolutions. `only` and `skip` name changes by their ids. The rest is as for `simulate`.
    """
    request = request_of(model, locals())
    given = options_in(locals())
    from c7xsim.studies.fixing import driver, scope

    if detect and cut:
        raise InputError("--detect and --cut both say what follows the heads. Give one of them.")
    allowed = scope.allowed_changes(retrain, as_names(only), as_names(skip), given)
    wishes = driver.Wishes(allowed, fps=rate_of(fps), runtime_options=runtime_options or {})
    if detect or cut:
        wishes = replace(wishes, ending="detect" if detect else "cut")
    return driver.fix(request, wishes, progress)
