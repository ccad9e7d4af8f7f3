"""Find whether `fix` would make a chip hold a product, or cure the product's risks there."""

import re
from functools import cache

from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option
from c7xsim.products.placement import best_placement
from c7xsim.products.product import compile_product
from c7xsim.products.request import CompiledNetwork, ProductRequest
from c7xsim.products.system import system_result
from c7xsim.request import Request
from c7xsim.results.choice import Candidate, FixedCandidate
from c7xsim.results.commands import command_line

_NEAR_MISS = 0.8  # of the wanted rates. `fix` is not expected to gain more on networks that run wholly on the C7x.
_SHAPED_BY_NETWORKS = ("c7x", "ddr", "arm")  # `fix` keeps each input's size, so the media blocks' work stays the same.


def may_gain_by_fix(candidate: Candidate) -> bool:
    """Return whether it is worth searching for fixes on this chip, which takes seconds for each network."""
    system = candidate.system
    overloaded = {resource.kind for resource in system.resources if resource.load > 1}
    if system.obstacles or overloaded.difference(_SHAPED_BY_NETWORKS):
        return False
    if not candidate.can_run or any(network.verdict != "runs" for network in system.networks):
        return True
    return bool(system.networks) and system.fits and _NEAR_MISS <= (candidate.rate_scale or 0) < 1


def with_fix(request: ProductRequest, candidate: Candidate) -> FixedCandidate | None:
    """Return the product with its networks as `fix` would write them, or None if it does not hold that way."""
    picks = [network.alternative for network in candidate.system.networks] or [0] * len(request.networks)
    fix_once = cache(_fixed)
    networks = [list(variants) for variants in request.networks]
    folders: dict[Request, str] = {}
    commands = {}
    try:
        for index, (stream, pick) in enumerate(zip(request.workload.streams, picks, strict=True)):
            before = request.compile(index, pick)
            if fixed := fix_once(before):
                networks[index][pick] = fixed
                folder = re.sub(r"\W+", "_", f"fixed_{len(folders) + 1}_{stream.name}")
                out = Option("out", folders.setdefault(before.request, folder))
                commands[stream.name] = command_line("fix", before.request, out)
        if not commands:
            return None
        placed = best_placement(compile_product(replace(request, networks=networks), picks))
    except InputError:
        return None
    return FixedCandidate(system_result(placed), commands) if placed.will_do else None


def _fixed(network: CompiledNetwork) -> Request | None:
    """Return the request that `fix` would arrive at with no flags of its own, or None if it changes nothing."""
    # These load all the rewrites, which most choices never need.
    from c7xsim.fixing.search.budget import fix_budget
    from c7xsim.fixing.start import search_from, start_of
    from c7xsim.results.fix import ChangeKind

    request = network.request
    before = network.result
    budget = fix_budget(False, (), (), request.options).for_model(request.network.source.model)
    best = search_from(start_of(request, budget, known_result=before), before, budget)
    return best.request if any(change.kind is not ChangeKind.SIZE for change in best.changes) else None
