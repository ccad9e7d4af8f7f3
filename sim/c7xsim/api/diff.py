"""Two models, side by side."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c7xsim.api.arguments import File, Flow, InputSize, ModelSource, Names, Overrides, options_in, public, request_of
from c7xsim.base.errors import InputError
from c7xsim.base.values import as_number
from c7xsim.targets.options import Options

if TYPE_CHECKING:
    from c7xsim.results.diff import Diff
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.sides import Side


@public
def diff(
    before: ModelSource | Result,
    after: ModelSource | Result,
    *,
    max_slowdown: float | None = None,
    device: File | None = None,
    sdk: str | None = None,
    flow: Flow | None = None,
    size: InputSize | None = None,
    bits: int | None = None,
    batch: int | None = None,
    cores: int | None = None,
    high_res: bool | None = None,
    input_type: str | None = None,
    data_convert: int | None = None,
    deny: Names | None = None,
    overrides: Overrides | None = None,
    exact: bool | None = None,
    runtime_options: Mapping[str, object] | None = None,
) -> Diff:
    """What changed between two models, layer by layer?

    The options are those of `simulate`. They apply to each side that is a model; a result stays as it was simulated.
    A model that names no device takes the other side's device and release.

    Args:
        before: A model as `simulate` takes it, a `Result`, or the JSON that `run` saved.
        after: The same, for the later version.
        max_slowdown: In percent. Past it, or with a worse verdict, the result's `passes` is false.

    Raises:
        InputError: A file or an argument cannot be used.
    """
    arguments = {**locals(), "network": None}
    from c7xsim.results.diff import Diff
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.changes import caveats, layer_changes
    from c7xsim.studies.diff.saved import saved_result_at
    from c7xsim.studies.diff.sides import result_of

    limit = _percent(max_slowdown)
    before_file = saved_result_at(before)
    after_file = saved_result_at(after)
    nothing_to_simulate = (before_file or isinstance(before, Result)) and (after_file or isinstance(after, Result))
    if nothing_to_simulate and (runtime_options or options_in(arguments) != Options()):
        raise InputError("Both sides are results already, so options such as --device cannot apply. Leave them out.")

    first = _side(before, before_file, arguments)
    second = _side(after, after_file, arguments)
    earlier = result_of(first, second)
    later = result_of(second, first)
    return Diff(
        before=earlier,
        after=later,
        layers=layer_changes(earlier, later),
        caveats=caveats(earlier, later),
        max_slowdown=limit,
        saved_results=tuple(path.resolve() for path in (before_file, after_file) if path),
    )


def _percent(given: float | str | None) -> float | None:
    if given is None:
        return None
    return as_number(given.removesuffix("%") if isinstance(given, str) else given, "--max-slowdown", -100)


def _side(given: ModelSource | Result, saved_file: Path | None, arguments: Mapping[str, Any]) -> Side:
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.saved import read_result

    if isinstance(given, Result):
        return given
    if saved_file:
        return read_result(saved_file)
    return request_of(given, arguments)
