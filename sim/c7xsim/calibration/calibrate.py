"""Fit the constants to a kit's timings, a table or layer traces, and say what was learnt."""

import dataclasses
from collections.abc import Sequence
from math import expm1, sqrt

import numpy as np

from c7xsim.base.errors import InputError
from c7xsim.base.units import counted
from c7xsim.calibration.documents import Document, constants_document, device_document
from c7xsim.calibration.evidence import Evidence
from c7xsim.calibration.fitting import Fit, Fitter
from c7xsim.calibration.held_out import HeldOut, held_out, spread_for
from c7xsim.calibration.misfits import misfits
from c7xsim.calibration.record import uncertainty_of
from c7xsim.calibration.solver import MEASURED_SHARE, determined, information_of
from c7xsim.calibration.suspects import check_scale, suspect_rows, without_suspects
from c7xsim.calibration.validation import scored, with_held_out
from c7xsim.results.calibration import Calibration, FittedConstant, Unexplained
from c7xsim.results.validation import Validation
from c7xsim.studies.workers import Workers
from c7xsim.targets.figure import GENERATIONS, MEASURED, Figure
from c7xsim.targets.loading import built_in_devices
from c7xsim.targets.schema import SPECS

_RESTS_ON = 0.5  # a constant rests on a family without which less than this share of its determination is left


def calibrate(evidence: Evidence, start: str | None, workers: Workers) -> Calibration:
    """Fit a user's boards from their devices' values, or a large table of many chips from the priors."""
    simulated = evidence.simulate(workers)
    suspects = suspect_rows(evidence, simulated)
    evidence = without_suspects(evidence, suspects)
    if not evidence.observations:
        raise InputError(f"{suspects[0]} No row is left to fit.")
    _check_names(evidence)
    check_scale(evidence, simulated)

    start = start or ("priors" if evidence.is_broad else "shipped")
    fitter = Fitter(evidence, simulated, start == "priors", workers)
    fit = fitter.fit()
    entries = held_out(fitter, fit)
    after = with_held_out(scored(evidence, fit.iteration.simulated), fitter, entries)

    constants = _constants(fitter, fit)
    unexplained = []
    for misfit in misfits(fitter, fit):
        unexplained.append(Unexplained(after.points[misfit.observation], misfit.possible_causes))
    return Calibration(
        start=start,
        constants=tuple(constant for constant, free in zip(constants, fitter.problem.free, strict=True) if free),
        before=_with_kinds_of(after, scored(evidence, fitter.unfitted.simulated)),
        after=dataclasses.replace(after, suspects=suspects),
        documents=_documents(fitter, fit, entries, constants),
        noise=round(float(np.median(fit.solution.noise)), 4),
        unexplained=tuple(unexplained),
    )


def _with_kinds_of(after: Validation, before: Validation) -> Validation:
    """Group the points alike before and after, though a fit can change which kind of layer takes most time."""
    pairs = zip(before.points, after.points, strict=True)
    return dataclasses.replace(before, points=tuple(dataclasses.replace(old, kind=new.kind) for old, new in pairs))


def _check_names(evidence: Evidence) -> None:
    origins: dict[str, str] = {}
    for case in evidence.cases:
        name, origin = case.device.name, case.description.origin
        if origins.setdefault(name, origin) != origin:
            raise InputError(f"{origins[name]} and {origin} are both named {name}. Give each device its own `name`.")


def _constants(fitter: Fitter, fit: Fit) -> list[FittedConstant]:
    solution = fit.solution
    shares = determined(solution.information, fitter.problem.errors)
    rests_on = _rests_on(fitter, fit)
    constants = []
    for index, (parameter, value) in enumerate(zip(fitter.parameters, fitter.values(solution), strict=True)):
        prior, share = parameter.prior, float(shares[index])
        status = "fitted" if solution.moved[index] else "unchanged"
        if solution.moved[index] and share >= MEASURED_SHARE and not fitter.from_priors:
            status = MEASURED
        constant = FittedConstant(
            name=prior.key.removeprefix("timing."),
            generations=prior.generations,
            unit=SPECS[prior.key].unit,
            start=parameter.start,
            value=value,
            low=prior.low,
            high=prior.high,
            basis=f"assumed: {prior.source}" if prior.status == "assumed" else prior.source,
            determined=round(share, 3),
            rests_on=rests_on.get(index, ""),
            key=prior.key,
            device=parameter.device,
            status=status,
            error=round(expm1(prior.error * sqrt(max(0, 1 - share))), 4),
        )
        constants.append(constant)
    return constants


def _rests_on(fitter: Fitter, fit: Fit) -> dict[int, str]:
    """Return the family that gives most of what is known of a constant, by the index of each that has one."""
    solution, errors = fit.solution, fitter.problem.errors
    families = np.array([observation.family for observation in fitter.evidence.observations])
    if len(set(families)) < 2:
        return {}
    jacobian = fit.iteration.surrogate.at(solution.logs)[1]
    whole = determined(information_of(jacobian, solution.weights), errors)
    rests_on: dict[int, str] = {}
    for family in dict.fromkeys(families.tolist()):
        left = determined(information_of(jacobian, solution.weights * (families != family)), errors)
        rests_on |= dict.fromkeys(np.flatnonzero(solution.moved & (left < _RESTS_ON * whole)).tolist(), family)
    return rests_on


def _documents(
    fitter: Fitter, fit: Fit, entries: Sequence[HeldOut], constants: Sequence[FittedConstant]
) -> dict[str, Document]:
    """Return a file for each device, by its name. A fit like the shipped one also gives the shipped file."""
    evidence = fitter.evidence
    source = f"c7xsim calibrate, on {counted(len(evidence.observations), 'point')}"
    documents = {}
    for case in {case.device.name: case for case in evidence.cases}.values():
        device = case.device
        figures = {}
        for key, index in fitter.columns(device).items():
            if fit.solution.moved[index]:
                figures[key] = _figure(constants[index], source)
        if spread := spread_for(fitter, entries, device):
            figures["spread.low"] = Figure(spread.low, "fitted", source)
            figures["spread.high"] = Figure(spread.high, "fitted", source)
        document = device_document(case.target, case.description, figures, uncertainty_of(fitter, fit, device))
        documents[f"{device.name}.yaml"] = document | {"name": f"{device.name.removesuffix('-fitted')}-fitted"}

    if fitter.from_priors and evidence.is_broad and (spread := spread_for(fitter, entries, evidence.devices[0])):
        devices = {device.generation: device for device in built_in_devices()}
        fitted = {generation: fitter.constants(fit.solution, devices[generation]) for generation in GENERATIONS}
        records = {generation: uncertainty_of(fitter, fit, devices[generation]) for generation in GENERATIONS}
        documents["constants.yaml"] = constants_document(fitted, spread, records, source)
    return documents


def _figure(constant: FittedConstant, source: str) -> Figure:
    if constant.status == MEASURED:
        source += f"; to within {constant.error:.1%}"
    return Figure(constant.value, constant.status, source)
