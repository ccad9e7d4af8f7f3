"""The fit and its errors. A refit takes too long to repeat here, so they come from its stored result."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from c7xsim.calibration.priors import GENERATIONS, HELD, PRIORS
from c7xsim.targets.files import fitted_constants
from c7xsim.targets.kernels import KERNELS
from c7xsim.targets.schema import SPECS
from tables.markdown import table

_FIT: dict[str, Any] = json.loads((Path(__file__).parents[2] / "measurements/fit.json").read_text())
_WORST_POINTS = 8


def errors() -> str:
    """The mean errors, the range, and how many parameters there are."""
    points = _FIT["points"]
    spread = fitted_constants()[GENERATIONS[0]]
    low, high = spread["spread.low"].value, spread["spread.high"].value
    inside = fmean(low <= 1 / (1 + point["cross_error"]) <= high for point in points)
    rates = sum(kernel.rate is not None for kernel in KERNELS)
    means = [
        ("Fitted without the point's family", f"**{_FIT['cross_mean_error']:.1%}**"),
        ("Fitted to all points (shipped)", f"{_FIT['mean_error']:.1%}"),
        ("At their priors, with no fit", f"{_FIT['start_mean_error']:.1%}"),
    ]
    by_device = []
    for name, each in _FIT["by_device"].items():
        by_device.append((name.upper(), each["points"], f"{each['mean_error']:.1%}", f"{each['cross_mean_error']:.1%}"))
    return "\n".join(
        [
            table(f"Constants|Mean error on {len(points)} points", means),
            table("Device|Points|Fitted|Family left out", by_device),
            f"The timing has {len(PRIORS) + len(HELD) + rates} parameters over all devices: {len(PRIORS)} fitted, "
            f"{len(HELD)} held, and {rates} rates of vector kernels.\n`latency_range_ms` runs from {low - 1:+.0%} to "
            f"{high - 1:+.0%} of the simulated time, which holds {inside:.0%} of the left-out points.\n",
        ]
    )


def worst() -> str:
    """The points that the shipped constants miss most."""
    rows = []
    for point in sorted(_FIT["points"], key=lambda point: -abs(point["error"]))[:_WORST_POINTS]:
        where = Path(point["model"]).stem, point["device"].upper(), f"`{point['timer']}`"
        rows.append((*where, f"{point['error']:+.0%}", f"{point['cross_error']:+.0%}"))
    return table("Model|Device|Timer|Error|Left out", rows)


def constants() -> str:
    """Those that are fitted."""
    rows = []
    for constant in _FIT["constants"]:
        spec = SPECS[f"timing.{constant['name']}"]
        prior = f"{constant['start']:g} ({constant['low']:g} to {constant['high']:g}); {constant['basis']}"
        determined = f"{constant['determined']:.0%}"
        if constant["rests_on"]:
            determined += f", mostly by {constant['rests_on']}"
        cores = _cores(constant["generations"].split())
        rows.append(
            (f"`{constant['name']}`", spec.meaning, cores, f"{constant['value']:g} {spec.unit}", determined, prior)
        )
    return table("Constant|Meaning|Cores|Fitted|Determined|Prior (bounds); basis", rows)


def held() -> str:
    """Those that no fit moves."""
    rows = []
    for constant in HELD:
        spec = SPECS[f"timing.{constant.name}"]
        value, source = f"{constant.value:g} {spec.unit}", f"{constant.status}: {constant.source}"
        rows.append((f"`{constant.name}`", spec.meaning, _cores(list(constant.generations)), value, source))
    return table("Constant|Meaning|Cores|Value|Source", rows)


def _cores(generations: list[str]) -> str:
    return "all" if len(generations) == len(GENERATIONS) else ", ".join(generations)
