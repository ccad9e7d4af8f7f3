"""The fit and its errors. A refit takes too long to repeat here, so they come from its stored result."""

import json
from pathlib import Path
from typing import Any

from c7xsim.targets.figure import GENERATIONS, Prior
from c7xsim.targets.schema import SPECS
from c7xsim.targets.timing import PRIORS
from tables.markdown import table

_FIT: dict[str, Any] = json.loads((Path(__file__).parents[2] / "measurements/fit.json").read_text())
_WORST_POINTS = 8


def errors() -> str:
    """Give the mean errors, the range, and the number of parameters."""
    points = _FIT["points"]
    means = [
        ("Fitted without the point's family", f"**{_FIT['cross_mean_error']:.1%}**"),
        ("Fitted to all points (shipped)", f"{_FIT['mean_error']:.1%}"),
        ("At their priors, with no fit", f"{_FIT['start_mean_error']:.1%}"),
    ]
    fitted = sum(prior.fitted for prior in PRIORS)
    return (
        table(f"Constants|Mean error on {len(points)} points", means)
        + f"\nOf the timing's {len(PRIORS)} parameters over all devices, {fitted} are fitted and the rest are held.\n"
        f"Of the left-out points, {_FIT['cross_in_range']:.0%} lie in their own `latency_range_ms`.\n"
    )


def by_device() -> str:
    """Tabulate the mean errors of each device."""
    rows = []
    for name, each in _FIT["by_device"].items():
        rows.append((name.upper(), each["points"], f"{each['mean_error']:.1%}", f"{each['cross_mean_error']:.1%}"))
    return table("Device|Points|Fitted|Family left out", rows)


def worst() -> str:
    """Tabulate the points that the shipped constants miss most."""
    rows = []
    for point in sorted(_FIT["points"], key=lambda point: -abs(point["error"]))[:_WORST_POINTS]:
        where = Path(point["model"]).stem, point["device"].upper(), f"`{point['timer']}`"
        rows.append((*where, f"{point['error']:+.0%}", f"{point['cross_error']:+.0%}"))
    return table("Model|Device|Timer|Error|Left out", rows)


def constants() -> str:
    """Tabulate the fitted constants."""
    rows = []
    for constant in _FIT["constants"]:
        spec = SPECS[constant["key"]]
        prior = f"{constant['start']:g} ({constant['low']:g} to {constant['high']:g}); {constant['basis']}"
        determined = f"{constant['determined']:.0%}"
        if constant["rests_on"]:
            determined += f", mostly by {constant['rests_on']}"
        cores = _cores(constant["generations"].split())
        rows.append(
            (
                f"`{constant['key']}`",
                spec.meaning,
                cores,
                f"{constant['value']:g} {spec.unit}",
                determined,
                prior,
            )
        )
    return table("Key|Meaning|Cores|Fitted|Determined|Prior (bounds); basis", rows)


def held() -> str:
    """Tabulate the timing constants that the shipped fit holds."""
    return _priors([prior for prior in PRIORS if prior.key.startswith("timing.") and not prior.fitted])


def kernel_rates() -> str:
    """Tabulate the rates of the vector kernels."""
    return _priors([prior for prior in PRIORS if prior.key.startswith("kernels.")])


def _priors(priors: list[Prior]) -> str:
    rows = []
    for prior in priors:
        spec = SPECS[prior.key]
        value, bounds = f"{prior.value:,} {spec.unit}", f"{prior.low:,.7g} to {prior.high:,.7g}"
        source = f"{prior.status}: {prior.source}"
        rows.append((f"`{prior.key}`", spec.meaning, _cores(list(prior.generations)), value, bounds, source))
    return table("Key|Meaning|Cores|Value|Bounds|Source", rows)


def _cores(generations: list[str]) -> str:
    return "all" if len(generations) == len(GENERATIONS) else ", ".join(generations)
