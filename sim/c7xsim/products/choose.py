"""Try one product on several chips, each with the best alternatives and placement that hold there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.products.alternatives import best_alternatives
from c7xsim.products.headroom import LOWEST_SCALE, RATE_STEP, reachable_scale
from c7xsim.products.limit import failure_of
from c7xsim.products.placement import best_placement
from c7xsim.products.request import ProductRequest
from c7xsim.products.system import empty_result, overrides_of, system_result
from c7xsim.products.trials import PlacedProduct
from c7xsim.products.with_fix import may_gain_by_fix, with_fix
from c7xsim.products.workloads.workload import Workload
from c7xsim.readers.device_config import describe_device
from c7xsim.results.choice import Candidate, Choice, FixedCandidate
from c7xsim.studies.workers import Workers
from c7xsim.targets.loading import build_device, built_in_devices, capability
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device

Prices = Sequence[tuple[str, float]]  # each with its device's name as the user wrote it

_EXPLAINED_LOAD = 0.97  # A chip that is this full at the rates which it reaches needs no other explanation.


def choose_chip(workload: Workload, given: Options, workers: Workers, devices: Sequence[str], prices: Prices) -> Choice:
    """Run the workload on each device, or on every built-in chip. Its own `device` and cores are ignored."""
    by_argument = _devices(devices)
    price_of = _prices_by_name(prices, [device.name for device in by_argument.values()])
    choice = Choice(workload.origin, (), overrides_of(given.over(workload.options)))
    request = ProductRequest.read(workload, replace(given, device=next(iter(by_argument))), with_alternatives=True)
    chips = {device.name: request.changed(Options(device=argument)) for argument, device in by_argument.items()}

    try:
        for candidate in workers.map(_candidate, list(chips.values())):
            priced = replace(candidate, price=price_of.get(candidate.device))
            choice = replace(choice, devices=(*choice.devices, priced))
        for fixed in _fixed_candidates(chips, choice):
            if choice.is_improved_by(fixed):
                choice = replace(choice, with_fix=fixed)
    except KeyboardInterrupt:
        if not choice.devices:
            raise
        return replace(choice, interrupted=True)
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


def _candidate(request: ProductRequest) -> Candidate:
    """Return the workload on one chip, with its best alternatives and placement."""
    try:
        placed = best_alternatives(request)
    except InputError as error:
        device = build_device(request.description)
        return Candidate(empty_result(request, error), device.description, round(device.tops, 1), None)

    scale = None
    if not placed.holds():
        placed, scale = _best_at_lower_rates(placed)
    system = system_result(placed, is_brief=not placed.will_do)
    if system.holds:
        scale = 1.0
    elif scale is None:  # Only the long run showed it to fail.
        scale = reachable_scale(placed)
    device = placed.product.device
    limit = _limit_at_reach(placed, system.peak_load or 0, scale)
    return Candidate(system, device.description, round(device.tops, 1), scale, limit_at_reach=limit)


def _best_at_lower_rates(placed: PlacedProduct) -> tuple[PlacedProduct, float]:
    """Return the placement that reaches the largest share of the wanted rates, and that share."""
    # An overload is best spread evenly. At rates that can be held, it also matters who waits behind whom.
    scale = reachable_scale(placed)
    rival = best_placement(placed.product.at_rates(min(1.0, max(scale, LOWEST_SCALE) * RATE_STEP**2)))
    if rival.placement == placed.placement or not rival.holds():
        return placed, scale
    better = PlacedProduct(placed.product, rival.placement)
    return better, reachable_scale(better)


def _limit_at_reach(placed: PlacedProduct, peak_load: float, scale: float) -> str:
    """Say what fails just above the rates that an overloaded chip reaches, if its overload has gone by then."""
    if not scale or peak_load <= 1 or scale * peak_load > _EXPLAINED_LOAD:
        return ""
    faster = placed.at_rates(scale * RATE_STEP)
    return failure_of(faster, faster.verdict())


def _fixed_candidates(chips: Mapping[str, ProductRequest], choice: Choice) -> Iterator[FixedCandidate]:
    """Yield the product as `fix` would leave it, on each chip where that holds and could be a better answer."""
    chosen = choice.chosen
    is_past_chosen = chosen is None
    for candidate in choice.by_preference:
        if candidate is chosen:
            if not candidate.system.risk:  # Neither this chip nor a later one could be a better answer.
                return
            is_past_chosen = True
        if may_gain_by_fix(candidate) and (fixed := with_fix(chips[candidate.device], candidate)):
            yield fixed
            if is_past_chosen or not fixed.system.risk:
                return
