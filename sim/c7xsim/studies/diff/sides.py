"""Bring the two sides of a comparison onto the same chip, where one leaves that open."""

from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.studies.remedies import simulate_with_remedies
from c7xsim.targets.files import built_in_names
from c7xsim.targets.options import Options, parse_options

Side = Request | Result


def result_of(side: Side, other: Side) -> Result:
    """A model that names no device takes the other side's, and its release. Else a gate would compare two chips."""
    if isinstance(side, Result):
        return side
    if not side.options.device:
        target = _target_of(other)
        side = side.changed(Options(device=target.device, sdk=side.options.sdk or target.sdk))
    return simulate_with_remedies(side)


def _target_of(side: Side) -> Options:
    if isinstance(side, Request):
        return side.options
    # Of a device file, a result keeps only the name.
    device = side.device if side.device in built_in_names() else None
    return parse_options({"device": device, "sdk": side.sdk})
