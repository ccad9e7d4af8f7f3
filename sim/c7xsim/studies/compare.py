"""Simulated layers beside a board's trace or TI's estimate."""

from collections.abc import Mapping, Sequence

from c7xsim.base.errors import InputError
from c7xsim.pipeline import simulate
from c7xsim.readers.traces import Reference
from c7xsim.request import Request
from c7xsim.results.comparison import Comparison, LayerPair, Unmatched
from c7xsim.results.simulation import LayerResult
from c7xsim.studies.line_up import Partner, line_up

__all__ = ["compare", "line_up"]


def compare(request: Request, reference: Reference) -> Comparison:
    """Pair the layers, and list those of either side that have no partner."""
    result = simulate(request)
    if result.layers is None or result.detail is None or result.detail.plan is None:
        raise InputError(f"{result.model}: there is nothing to compare, since it does not run. {result.reason}")
    partners = line_up(result.detail.plan, reference.layers)
    pairs = []
    for index, partner in sorted(partners.items()):
        theirs = reference.layers[index]
        ours = result.layers[partner.step]
        pair = LayerPair(
            name=ours.name,
            type=ours.type,
            reference_layer=theirs.number,
            reference_name=theirs.name,
            matched_by=partner.matched_by,
            reference_cycles=round(theirs.cycles),
            cycles=ours.cycles,
            bound=ours.bound,
        )
        pairs.append(pair)
    return Comparison(
        model=result.model,
        device=result.device,
        sdk=result.sdk,
        reference=reference.origin,
        from_board=reference.from_board,
        layers=tuple(pairs),
        unmatched=_unmatched(reference, result.layers, partners),
        overrides=result.overrides,
    )


def _unmatched(
    reference: Reference, layers: Sequence[LayerResult], partners: Mapping[int, Partner]
) -> tuple[Unmatched, ...]:
    unmatched = []
    for index, theirs in enumerate(reference.layers):
        if index not in partners:
            unmatched.append(Unmatched("reference", theirs.name or f"layer {theirs.number}", round(theirs.cycles)))
    taken = {partner.step for partner in partners.values()}
    for step, ours in enumerate(layers):
        if step not in taken and ours.unit != "arm":
            unmatched.append(Unmatched("simulation", ours.name, ours.cycles))
    return tuple(unmatched)
