"""The pool of candidate probes: every family, at every size and precision that the device and release accept."""

import dataclasses
from collections.abc import Iterator
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.compiler.network import Network
from c7xsim.fixing.heads.prototxt import prototxt_of
from c7xsim.graph.builder import Builder
from c7xsim.probing.families import Family, ProbeDraft, families_of, side_of, tensor_bytes
from c7xsim.readers.heads import parse_heads
from c7xsim.readers.source import Source
from c7xsim.request import Request
from c7xsim.results.simulation import Build, Result
from c7xsim.targets.behaviour import newest_opset
from c7xsim.targets.options import Options
from c7xsim.targets.releases import Release

_OLD_OPSET = 11  # every release lists it
_OPSET = 13  # from which a Softmax has one axis


class Probe(Struct, frozen=True, eq=False):
    """One network with one set of compile options, which c7xsim expects the release to accept."""

    name: str
    family: str
    size: str
    draft: ProbeDraft
    build: Build

    @property
    def weights(self) -> int:
        """The number of values that the probe's file holds."""
        return sum(tensor.elements for tensor in self.draft.model.constants.values())


def candidates(board: Request) -> Iterator[Probe]:
    """Yield the probes for the device and release of `board`, whose own network is of no account."""
    device = board.target.device
    for family in families_of(device):
        shapes = {}
        for size, channels, bits in product(family.sizes, family.channels, family.bits):
            side = side_of(tensor_bytes(size, device) * 8 / bits, channels)
            shapes[channels, side, bits] = size
        for (channels, side, bits), size in shapes.items():
            name = f"{family.name}_{channels}x{side}x{side}_{bits}bit"
            draft = family.recipe(Builder(name), family.options.batch or 1, channels, side)
            request = _request(board, family, draft, bits)
            result = pipeline.simulate(request)
            if result.detail and result.detail.build and _is_safe(result, request.options):
                yield Probe(name, family.name, size, draft, result.detail.build)


def opset_for(sdk: Release) -> int:
    """Return the opset in which to write a network for this release."""
    return _OPSET if newest_opset(sdk) >= _OPSET else _OLD_OPSET


def _request(board: Request, family: Family, draft: ProbeDraft, bits: int) -> Request:
    model = replace(draft.model, opset=opset_for(board.target.sdk))
    heads = parse_heads(prototxt_of(draft.detector), model.origin) if draft.detector else None
    options = dataclasses.replace(family.options, bits=bits, features_16bit=draft.wide_layers or None)
    source = Source(model.origin, model, options, heads)
    return Request(Network.of(source), options.over(board.options), board.description)


def _is_safe(result: Result, options: Options) -> bool:
    """Tell whether a probe runs where it is meant to, and resembles no failure that a user has reported."""
    if result.verdict != ("runs_partly_on_arm" if options.deny else "runs") or not result.subgraphs:
        return False
    return not any(finding.evidence == "field_report" for finding in result.findings)
