"""Whole products: several networks on one chip."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from c7xsim.api.arguments import (
    File,
    Overrides,
    options_in,
    public,
)

if TYPE_CHECKING:
    from c7xsim.results.system import SystemResult


@public
def system(
    workload: File,
    *,
    device: File | None = None,
    sdk: str | None = None,
    overrides: Overrides | None = None,
    exact: bool = False,
) -> SystemResult:
    """Several networks and other DDR traffic on one chip. The options override the workload's."""
    options = options_in(locals())
    from c7xsim.readers.workload import read_workload
    from c7xsim.studies.system import simulate_system

    return simulate_system(read_workload(Path(workload)), options)
