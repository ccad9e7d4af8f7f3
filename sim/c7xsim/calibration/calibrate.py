"""Fit the constants to timings or to a board's layer trace, and describe the resulting device files."""

from math import sqrt
from pathlib import Path

import numpy as np

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file
from c7xsim.calibration.evidence import Case, Evidence, Observation
from c7xsim.calibration.fitting import Fitter, check_can_fit
from c7xsim.calibration.priors import GENERATIONS, PRIORS, Prior
from c7xsim.calibration.validation import scored
from c7xsim.engine.call import TIMERS
from c7xsim.graph.infer import NodeError
from c7xsim.readers.traces import Reference
from c7xsim.request import Request
from c7xsim.results.answer import SCHEMA
from c7xsim.results.calibration import Calibration, FittedConstant
from c7xsim.studies.compare import line_up
from c7xsim.studies.workers import Workers
from c7xsim.targets.schema import SPECS

_POINTS_FOR_A_FRESH_FIT = 40
_FAMILIES_FOR_A_FRESH_FIT = 5
_TRACE_WEIGHT = 3.0  # a whole trace counts as much as this squared in timings


def trace_evidence(request: Request, reference: Reference) -> Evidence:
    try:
        case = Case.of(request)
    except NodeError as error:
        raise InputError(f"{request.network.model.origin}: {error}.") from None
    matches = line_up(case.plan, reference.layers)
    layers = sum(step.layer.unit != "arm" for step in case.plan.steps)
    if not matches or (len(reference.layers) != layers and any(how == "position" for _, how in matches.values())):
        raise InputError(
            f"{reference.origin}: its {len(reference.layers)} layers cannot be lined up with the {layers} simulated. "
            "Put layer_info.txt beside it, and give the options that the network was compiled with."
        )
    name, weight = request.network.source.name, _TRACE_WEIGHT / sqrt(len(matches))
    observations = (
        Observation(
            case.plan.steps[step].layer.name,
            case.device.name,
            request.target.bits,
            "layer",
            name,
            case.device.to_ms(cycles),
            ((0, len(TIMERS) + step),),
            weight,
        )
        for index, (step, _) in sorted(matches.items())
        if (cycles := reference.layers[index].cycles) > 0
    )
    return Evidence((case,), tuple(observations))


def calibrate(evidence: Evidence, start: str | None, workers: Workers) -> Calibration:
    """A large table is fitted afresh from the priors. A small one is pulled toward the shipped values."""
    check_can_fit()
    observations = evidence.observations
    families = len({observation.family for observation in observations})
    large = len(observations) >= _POINTS_FOR_A_FRESH_FIT and families >= _FAMILIES_FOR_A_FRESH_FIT
    start = start or ("priors" if large else "shipped")
    priors = PRIORS if start == "priors" else _shipped_as_priors(evidence)
    fitter = Fitter(evidence, priors, workers)
    before = scored(evidence, fitter.simulate([np.array([prior.value for prior in priors], float)])[0].tolist())
    fit = fitter.fit()
    left_out = fitter.left_out_ms(fit).tolist() if start == "priors" and large else None
    after = scored(evidence, fit.simulated_ms.tolist(), left_out)

    source = f"c7xsim calibrate, on {len(observations)} points"
    documents = {}
    for case in evidence.cases:
        constants = fitter.constants(fit.values, case.device.generation)
        timing = {name: {"value": value, "status": "fitted", "source": source} for name, value in constants.items()}
        base = str(Path(case.extends).resolve()) if is_file(Path(case.extends)) else case.extends
        documents[f"{case.device.name}.yaml"] = {
            "schema": SCHEMA,
            "name": f"{case.device.name}-fitted",
            "extends": base,
            "timing": timing,
        }
    if left_out:
        low, high = np.quantile(
            [x.measured_ms / simulated for x, simulated in zip(observations, left_out, strict=True)], (0.1, 0.9)
        )
        spread = {"low": round(min(1.0, float(low)), 3), "high": round(max(1.0, float(high)), 3)}
        generations = {generation: fitter.constants(fit.values, generation) for generation in GENERATIONS}
        documents["constants.yaml"] = {"schema": SCHEMA, "source": source, "spread": spread, "generations": generations}
    constants_table = tuple(
        FittedConstant(x.name, x.generations, SPECS[f"timing.{x.name}"].unit, x.value, value, x.low, x.high, x.basis)
        for x, value in zip(priors, fit.values.tolist(), strict=True)
    )
    return Calibration(start, constants_table, before, after, documents)


def _shipped_as_priors(evidence: Evidence) -> tuple[Prior, ...]:
    """Each generation gets constants of its own, since a user's two boards need not agree."""
    devices = {case.device.generation: case.device for case in evidence.cases}
    return tuple(
        prior._replace(
            generations=(generation,), value=min(max(getattr(device.timing, prior.name), prior.low), prior.high)
        )
        for generation, device in devices.items()
        for prior in PRIORS
        if generation in prior.generations
    )
