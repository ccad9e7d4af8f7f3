"""`diff` sets two models side by side."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from c7xsim.api.arguments import CompileOptions, ModelSource, SimulationOptions, any_given, public, request_of
from c7xsim.base.errors import InputError, Option
from c7xsim.base.values import as_number

if TYPE_CHECKING:
    from c7xsim.results.diff import Diff
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.sides import Side


@public
def diff(
    before: "ModelSource | Result",
    after: "ModelSource | Result",
    *,
    max_slowdown: float | None = None,
    allow_arm: bool = False,
    **options: Unpack[CompileOptions],
) -> "Diff":
    """What changed between two models, layer by layer?

    The options are those of `simulate`. They apply to each side that is a model; a result stays as it was simulated.
    A model that names no device takes the other side's device and release.

    Args:
        before: A model as `simulate` takes it, a `Result`, or the JSON that `run` saved.
        after: The same, for the later version.
        max_slowdown: In percent. Past it, or with a worse verdict, the result's `passes` is false.
        allow_arm: Nodes that a deny list put on the Arm do not make a verdict worse.

    Raises:
        InputError: A file or an argument cannot be used.
    """
    from c7xsim.results.diff import Diff
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.changes import caveats, change_range, layer_changes
    from c7xsim.studies.diff.sides import result_of, saved_result_at

    limit = _percent(max_slowdown)
    given: SimulationOptions = {"network": None, **options}
    before_file = saved_result_at(before)
    after_file = saved_result_at(after)
    nothing_to_simulate = (before_file or isinstance(before, Result)) and (after_file or isinstance(after, Result))
    if nothing_to_simulate and any_given(given):
        raise InputError(
            "Both sides are results already, so options such as ", Option("device"), " cannot apply. Leave them out."
        )

    first = _side(before, before_file, given)
    second = _side(after, after_file, given)
    earlier = result_of(first, second)
    later = result_of(second, first)
    return Diff(
        before=earlier,
        after=later,
        layers=layer_changes(earlier, later),
        caveats=caveats(earlier, later),
        max_slowdown=limit,
        saved_results=tuple(path.resolve() for path in (before_file, after_file) if path),
        allow_arm=allow_arm,
        change_range=change_range(earlier, later),
    )


def _percent(given: float | str | None) -> float | None:
    if given is None:
        return None
    return as_number(given.removesuffix("%") if isinstance(given, str) else given, Option("max_slowdown"), -100)


def _side(given: "ModelSource | Result", saved_file: Path | None, options: SimulationOptions) -> "Side":
    from c7xsim.results.simulation import Result
    from c7xsim.studies.diff.sides import read_result

    if isinstance(given, Result):
        return given
    if saved_file:
        return read_result(saved_file)
    return request_of(given, options)
