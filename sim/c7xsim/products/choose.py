"""Try one product on every built-in chip."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from math import floor

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.products.networks import read_networks
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Placement, Product, compile_product
from c7xsim.products.system import overrides_of, system_result
from c7xsim.products.verdict import holds
from c7xsim.products.workloads.workload import Workload
from c7xsim.request import Request
from c7xsim.results.choice import Candidate, Choice
from c7xsim.results.system import SystemResult
from c7xsim.studies.workers import Workers
from c7xsim.targets.loading import built_in_devices
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST
from c7xsim.targets.schema import Device

_RATE_PRECISION = 0.01  # of the rate that a chip would reach
_LOWEST_SCALE = 0.001  # A chip that cannot hold this share of the wanted rates is said to reach none.
_FRAMES_IF_RULED_OUT = 1000  # A longer run could not change the verdict.


def choose_chip(workload: Workload, given: Options, workers: Workers) -> Choice:
    """Run the workload on each chip with that chip's best placement. Its own `device` and cores are ignored."""
    chips = [device for device in built_in_devices() if device.name == device.chip]
    workload = workload.freely_placed()
    options = dataclasses.replace(given.over(workload.options), device=chips[0].name)
    overrides = overrides_of(options)
    requests = read_networks(workload, options)
    candidates = tuple(workers.map(partial(_candidate, workload, requests, options), chips))
    if not any(candidate.can_run for candidate in candidates):
        raise InputError(f"{workload.origin}: no chip runs it. On {chips[-1].name}: {candidates[-1].system.limit}")
    return Choice(workload.origin, candidates, overrides)


def _candidate(workload: Workload, requests: Sequence[Request], options: Options, chip: Device) -> Candidate:
    options = dataclasses.replace(options, device=chip.name)
    on_chip = {request: request.changed(Options(device=chip.name)) for request in requests}
    try:
        product = compile_product(workload, [on_chip[request] for request in requests], options)
    except InputError as error:
        reason = error.for_command_line().removeprefix(f"{workload.origin}, ")
        return Candidate(_cannot_run(workload, options, chip, reason), chip.description, round(chip.tops, 1), None)
    system, scale = _best_on(product)
    return Candidate(system, chip.description, round(product.device.tops, 1), scale)


def _best_on(product: Product) -> tuple[SystemResult, float]:
    """Return the result with the best placement, and the share of the wanted rates at which that holds."""
    placement = best_placement(product)
    if holds(product, placement):
        system = system_result(product, placement)
        return system, 1.0 if system.holds else _reachable_scale(product, placement)

    # An overload is best spread evenly. At rates that can be held, it also matters who waits behind whom.
    scale = _reachable_scale(product, placement)
    faster = _at_rates(product, min(1.0, max(scale, _LOWEST_SCALE) * (1 + 2 * _RATE_PRECISION)))
    rival = best_placement(faster)
    if rival != placement and holds(faster, rival):
        placement = rival
        scale = _reachable_scale(product, rival)

    workload = product.workload
    duration_s = min(workload.duration_s, _FRAMES_IF_RULED_OUT / workload.frames_per_s)
    return system_result(product.with_workload(replace(workload, duration_s=duration_s)), placement), scale


def _cannot_run(workload: Workload, options: Options, chip: Device, reason: str) -> SystemResult:
    """Return the empty result of a chip on which some network does not run at all."""
    return SystemResult(
        device=chip.name,
        sdk=str(options.sdk or NEWEST),
        duration_s=workload.duration_s,
        networks=(),
        core_load=(),
        ddr_gb_s=0,
        background_ddr_gb_s=workload.background_ddr_gb_s,
        ddr_load=0,
        heaps=(),
        limit=reason,
        limit_at_worst=reason,
        overrides=overrides_of(options),
    )


def _reachable_scale(product: Product, placement: Placement) -> float:
    """Bisect for the largest share of every camera's and network's rate at which the placement holds. It may be 0."""
    held = 0.0
    failed = 1.0
    while failed - held > _RATE_PRECISION * failed and failed > _LOWEST_SCALE:
        middle = (held + failed) / 2
        if holds(_at_rates(product, middle), placement):
            held = middle
        else:
            failed = middle
    return floor(held * 1e4) / 1e4


def _at_rates(product: Product, scale: float) -> Product:
    return product.with_workload(product.workload.at_rates(scale))
