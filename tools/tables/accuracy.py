"""The fit and its errors."""

from c7xsim.calibration.priors import GENERATIONS, PRIORS
from c7xsim.targets.files import fitted_constants
from c7xsim.targets.schema import SPECS
from tables.markdown import table


def constants() -> str:
    rows = []
    for prior in PRIORS:
        spec, value = (
            SPECS[f"timing.{prior.name}"],
            fitted_constants()[prior.generations[0]][f"timing.{prior.name}"].value,
        )
        cores = "all" if prior.generations == GENERATIONS else ", ".join(prior.generations)
        before = f"{prior.value:g} ({prior.low:g} to {prior.high:g}); {prior.basis}"
        rows.append((f"`{prior.name}`", spec.meaning, cores, f"{value:g} {spec.unit}", before))
    return table("Constant|Meaning|Cores|Fitted|Prior (bounds); basis", rows)
