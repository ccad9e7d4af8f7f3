"""What to change in a network or its options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from c7xsim.api.arguments import (
    File,
    Flow,
    InputSize,
    ModelSource,
    Names,
    Overrides,
    Progress,
    public,
    request_of,
    workers_of,
)

if TYPE_CHECKING:
    from c7xsim.results.advice import Advice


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
