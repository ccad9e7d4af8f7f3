"""Fit the constants to timings or to a board's layer trace."""

import dataclasses
from math import sqrt

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.calibration.documents import constants_document, device_document
from c7xsim.calibration.evidence import Case, Evidence, Observation, Reading
from c7xsim.calibration.fitting import FITTED, Fit, Fitter, check_can_fit
from c7xsim.calibration.validation import scored, suspect_rows, times_as_given, without
from c7xsim.engine.call import TIMERS
from c7xsim.graph.infer import NodeError
from c7xsim.readers.traces import Reference
from c7xsim.request import Request
from c7xsim.results.calibration import Calibration, FittedConstant
from c7xsim.studies.compare import line_up
from c7xsim.studies.workers import Workers
from c7xsim.targets.figure import GENERATIONS, Prior
from c7xsim.targets.schema import SPECS

_POINTS_FOR_A_FRESH_FIT = 40
_FAMILIES_FOR_A_FRESH_FIT = 5
_TRACE_WEIGHT = 3.0  # a whole trace counts as much as this squared in timings
_RESTS_ON = 0.5  # a constant rests on a family without which less than this share of its determination is left


def trace_evidence(request: Request, reference: Reference) -> Evidence:
    """Return evidence with a point for each layer of the trace."""
    try:
        case = Case.of(request)
    except NodeError as error:
        raise InputError(f"{request.network.model.origin}: {error}.") from None
    plan = case.plan({})
    partners = line_up(plan, reference.layers)
    layers = sum(step.layer.unit != "arm" for step in plan.steps)
    by_position = any(partner.matched_by == "position" for partner in partners.values())
    if not partners or (by_position and len(reference.layers) != layers):
        raise InputError(
            f"{reference.origin}: its {len(reference.layers)} layers cannot be lined up with the {layers} simulated. "
            "Put layer_info.txt beside it, and give the options that the network was compiled with."
        )

    observations = []
    for index, partner in sorted(partners.items()):
        measured_ms = case.device.to_ms(reference.layers[index].cycles)
        if measured_ms > 0:
            observation = Observation(
                model=plan.steps[partner.step].layer.name,
                device=case.device.name,
                bits=request.target.bits,
                timer="layer",
                family=request.network.source.name,
                readings=(Reading(reference.origin, measured_ms, 0, len(TIMERS) + partner.step),),
                weight=_TRACE_WEIGHT / sqrt(len(partners)),
            )
            observations.append(observation)
    if not observations:
        raise InputError(f"{reference.origin}: every layer of the trace has 0 cycles.")
    return Evidence((case,), tuple(observations))


def calibrate(evidence: Evidence, start: str | None, workers: Workers) -> Calibration:
    """A large table is fitted afresh from the priors. A small one is pulled toward the shipped values."""
    check_can_fit()
    suspects = suspect_rows(evidence, times_as_given(evidence, workers))
    evidence = without(evidence, suspects)
    if not evidence.observations:
        raise InputError(f"{suspects[0]} No row is left to fit.")

    families = {observation.family for observation in evidence.observations}
    large = len(evidence.observations) >= _POINTS_FOR_A_FRESH_FIT and len(families) >= _FAMILIES_FOR_A_FRESH_FIT
    start = start or ("priors" if large else "shipped")
    crossed = large and start == "priors"
    fitter = Fitter(evidence, FITTED if start == "priors" else _shipped_as_priors(evidence), workers)
    before = scored(evidence, fitter.simulate(fitter.start)[0].tolist())
    fit = fitter.fit()
    after = scored(evidence, fit.simulated_ms.tolist(), fitter.left_out_ms(fit).tolist() if crossed else None)

    source = f"c7xsim calibrate, on {len(evidence.observations)} points"
    documents = {}
    for case in evidence.cases:
        constants = fitter.constants(fit.values, case.device.generation)
        documents[f"{case.device.name}.yaml"] = device_document(case, constants, source)
    if crossed:
        fitted = {generation: fitter.constants(fit.values, generation) for generation in GENERATIONS}
        documents["constants.yaml"] = constants_document(fitted, after.points, source)
    return Calibration(
        start, _constants(fitter, fit, crossed), before, dataclasses.replace(after, suspects=suspects), documents
    )


def _constants(fitter: Fitter, fit: Fit, crossed: bool) -> tuple[FittedConstant, ...]:
    determined = fitter.determined(fit).tolist()
    rests_on = [""] * len(determined)
    folds = fitter.folds if crossed else {}
    for family, others in folds.items():
        for index, share in enumerate(fitter.determined(fit, others).tolist()):
            if share < _RESTS_ON * determined[index]:
                rests_on[index] = family

    constants = []
    for index, prior in enumerate(fitter.priors):
        constant = FittedConstant(
            name=prior.key.removeprefix("timing."),
            generations=prior.generations,
            unit=SPECS[prior.key].unit,
            start=prior.value,
            value=float(fit.values[index]),
            low=prior.low,
            high=prior.high,
            basis=f"assumed: {prior.source}" if prior.status == "assumed" else prior.source,
            determined=round(determined[index], 3),
            rests_on=rests_on[index],
        )
        constants.append(constant)
    return tuple(constants)


def _shipped_as_priors(evidence: Evidence) -> tuple[Prior, ...]:
    """Each generation gets constants of its own, since a user's two boards need not agree."""
    devices = {case.device.generation: case.device for case in evidence.cases}
    priors = []
    for generation, device in devices.items():
        for prior in FITTED:
            if generation in prior.generations:
                value = min(max(device.figures[prior.key].value, prior.low), prior.high)
                priors.append(replace(prior, generations=(generation,), value=value))
    return tuple(priors)
