"""Try one product on several chips, each with the best alternatives and placement that hold there."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.products.alternatives import best_alternatives
from c7xsim.products.headroom import LOWEST_SCALE, RATE_STEP, reachable_scale
from c7xsim.products.limit import limit_of
from c7xsim.products.loads import fits
from c7xsim.products.mending import may_gain_by_fix, with_fix
from c7xsim.products.networks import NetworkCompiler, Requests, changed_requests, read_networks
from c7xsim.products.placement import best_placement
from c7xsim.products.product import Product
from c7xsim.products.system import empty_result, overrides_of, system_result
from c7xsim.products.verdict import holds, judge
from c7xsim.products.workloads.workload import Workload
from c7xsim.readers.device_config import describe_device
from c7xsim.results.choice import Candidate, Choice, MendedCandidate
from c7xsim.results.system import SystemResult
from c7xsim.studies.workers import Workers
from c7xsim.targets.loading import build_device, built_in_devices, capability
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device

Prices = Sequence[tuple[str, float]]  # each with its device's name as the user wrote it

_EXPLAINED_LOAD = 0.97  # A chip that is this full at the rates which it reaches needs no other explanation.


class _Chip(Struct, frozen=True):
    """A device to try, with all that was read from disk, so that it can be sent to another machine."""

    device: Device
    options: Options
    requests: Requests
    price: float | None


def choose_chip(workload: Workload, given: Options, workers: Workers, devices: Sequence[str], prices: Prices) -> Choice:
    """Run the workload on each device, or on every built-in chip. Its own `device` and cores are ignored."""
    by_argument = _devices(devices)
    price_of = _prices_by_name(prices, [device.name for device in by_argument.values()])
    workload = workload.freely_placed()
    options = dataclasses.replace(given.over(workload.options), device=next(iter(by_argument)))
    overrides = overrides_of(options)
    requests = read_networks(workload, options, with_alternatives=True)
    chips = {}
    for argument, device in by_argument.items():
        on_chip = Options(device=argument)
        own_requests = changed_requests(requests, on_chip)
        chips[device.name] = _Chip(device, on_chip.over(options), own_requests, price_of.get(device.name))

    choice = Choice(workload.origin, (), overrides)
    try:
        for candidate in workers.map(partial(_candidate, workload), list(chips.values())):
            choice = dataclasses.replace(choice, devices=(*choice.devices, candidate))
        for mended in _mended(workload, chips, choice):
            if choice.is_improved_by(mended):
                choice = dataclasses.replace(choice, with_fix=mended)
    except KeyboardInterrupt:
        if not choice.devices:
            raise
        return dataclasses.replace(choice, interrupted=True)
    if not any(candidate.can_run for candidate in choice.devices):
        last = choice.devices[-1]
        commands = dict.fromkeys(filter(None, choice.with_fix.commands.values())) if choice.with_fix else {}
        remedy = f" It would hold after: {'; '.join(commands)}" if commands else ""
        raise InputError(f"{workload.origin}: no chip runs it. On {last.device}: {last.system.limit}{remedy}")
    return choice


def _devices(arguments: Sequence[str]) -> dict[str, Device]:
    """Return each device by the argument that names it, from the least capable to the most."""
    if not arguments:
        return {device.name: device for device in built_in_devices() if device.name == device.chip}
    by_name: dict[str, tuple[str, Device]] = {}
    for argument in arguments:
        device = build_device(describe_device(argument))
        earlier_argument, earlier = by_name.setdefault(device.name, (argument, device))
        if earlier != device:
            cause = f"{earlier_argument} and {argument} are both named {device.name}"
            raise InputError(Option("device"), f": {cause}. Give one of them another `name`, in a device YAML.")
    return dict(sorted(by_name.values(), key=lambda pair: capability(pair[1])))


def _prices_by_name(prices: Prices, names: Sequence[str]) -> dict[str, float]:
    """Match each price to a device, by its name in any case, an alias or its file."""
    by_lower_case = {name.lower(): name for name in names}
    matched = {}
    for written, price in prices:
        name = by_lower_case.get(written.lower()) or _own_name(written)
        if name not in names:
            cause = f": {quoted(written)} is none of the devices that are compared.{did_you_mean(written, names)}"
            raise InputError(Option("price"), f"{cause} They are {', '.join(names)}; ", Option("device"), " sets them.")
        if name in matched:
            raise InputError(Option("price"), f": {name} has two prices. Give it one.")
        matched[name] = price
    return matched


def _own_name(argument: str) -> str:
    try:
        return describe_device(argument).text["name"]
    except InputError:
        return argument


def _candidate(workload: Workload, chip: _Chip) -> Candidate:
    description = chip.device.description
    try:
        product = best_alternatives(workload, NetworkCompiler(chip.requests), chip.options)
    except InputError as error:
        system = empty_result(workload, chip.options, chip.device.name, error)
        return Candidate(system, description, round(chip.device.tops, 1), None, chip.price)
    system, scale = _best_on(product)
    limit = _limit_at_reach(product, system, scale)
    return Candidate(system, description, round(product.device.tops, 1), scale, chip.price, limit)


def _limit_at_reach(product: Product, system: SystemResult, scale: float) -> str:
    """Say what fails just above the rates that an overloaded chip reaches, if its overload has gone by then."""
    load = system.peak_load or 0
    if not scale or load <= 1 or scale * load > _EXPLAINED_LOAD:
        return ""
    faster = product.at_rates(scale * RATE_STEP)
    placement = tuple(network.core for network in system.networks)
    verdict = judge(faster, placement)
    return "" if verdict.holds else limit_of(faster, placement, verdict)


def _best_on(product: Product) -> tuple[SystemResult, float]:
    """Return the result with the best placement, and the share of the wanted rates at which that holds."""
    placement = best_placement(product)
    if holds(product, placement):
        system = system_result(product, placement, is_brief=not fits(product, placement))
        return system, 1.0 if system.holds else reachable_scale(product, placement)

    # An overload is best spread evenly. At rates that can be held, it also matters who waits behind whom.
    scale = reachable_scale(product, placement)
    faster = product.at_rates(min(1.0, max(scale, LOWEST_SCALE) * RATE_STEP**2))
    rival = best_placement(faster)
    if rival != placement and holds(faster, rival):
        placement = rival
        scale = reachable_scale(product, rival)
    return system_result(product, placement, is_brief=True), scale


def _mended(workload: Workload, chips: Mapping[str, _Chip], choice: Choice) -> Iterator[MendedCandidate]:
    """Yield the product as `fix` would leave it, on each chip where that holds and could be a better answer."""
    is_past_chosen = choice.chosen is None
    for candidate in choice.by_preference:
        chip = chips[candidate.device]
        is_past_chosen = is_past_chosen or candidate is choice.chosen
        if may_gain_by_fix(candidate) and (mended := with_fix(workload, chip.requests, chip.options, candidate)):
            yield mended
            if is_past_chosen or not mended.system.risk:
                return
        if candidate is choice.chosen and not candidate.system.risk:  # No chip after it could be a better answer.
            return
