"""Find whether `fix` would make a chip hold a product, or cure the product's risks there."""

import re
from functools import cache

from c7xsim.base.errors import InputError, Option
from c7xsim.pipeline import simulate
from c7xsim.products.networks import NetworkCompiler, Requests
from c7xsim.products.placement import best_placement
from c7xsim.products.product import compile_product
from c7xsim.products.system import system_result
from c7xsim.products.verdict import fits_and_holds
from c7xsim.products.workloads.workload import Workload
from c7xsim.request import Request
from c7xsim.results.choice import Candidate, MendedCandidate
from c7xsim.results.commands import command_line
from c7xsim.targets.options import Options

_NEAR_MISS = 0.8  # of the wanted rates. `fix` is not expected to gain more on networks that run wholly on the C7x.


def may_gain_by_fix(candidate: Candidate) -> bool:
    """Return whether it is worth searching for fixes on this chip, which takes seconds for each network."""
    system = candidate.system
    if not candidate.can_run or any(network.verdict != "runs" for network in system.networks):
        return True
    return bool(system.networks) and system.fits and _NEAR_MISS <= (candidate.rate_scale or 0) < 1


def with_fix(workload: Workload, requests: Requests, options: Options, candidate: Candidate) -> MendedCandidate | None:
    """Return the product with its networks as `fix` would write them, or None if it does not hold that way."""
    picks = [network.alternative for network in candidate.system.networks] or [0] * len(workload.streams)
    workload = workload.with_alternatives(picks)
    fixed_once = cache(_fixed)
    mended = [list(variants) for variants in requests]
    folders: dict[Request, str] = {}
    commands = {}
    try:
        for stream, variants in zip(workload.streams, mended, strict=True):
            request = variants[stream.alternative]
            variants[stream.alternative] = fixed_once(request)
            if variants[stream.alternative] is not request:
                folder = folders.setdefault(request, re.sub(r"\W+", "_", f"fixed_{len(folders) + 1}_{stream.name}"))
                commands[stream.name] = command_line("fix", request, Option("out", folder))
        if not commands:
            return None
        product = compile_product(workload, NetworkCompiler(mended), options)
    except InputError:
        return None
    placement = best_placement(product)
    if not fits_and_holds(product, placement):
        return None
    return MendedCandidate(system_result(product, placement), commands)


def _fixed(request: Request) -> Request:
    """Return the request that `fix` would arrive at with no flags of its own, or the same one if it changes nothing."""
    # These load all the rewrites, which most choices never need.
    from c7xsim.fixing.search.budget import fix_budget
    from c7xsim.fixing.start import search_from, start_of
    from c7xsim.results.fix import ChangeKind

    budget = fix_budget(False, (), (), request.options).for_model(request.network.source.model)
    before = simulate(request)
    best = search_from(start_of(request, budget, known_result=before), before, budget)
    return best.request if any(change.kind is not ChangeKind.SIZE for change in best.changes) else request
