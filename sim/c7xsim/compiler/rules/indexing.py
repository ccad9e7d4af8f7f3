"""Limits of the operators that read or write by index."""

from math import prod

from c7xsim.compiler.program import dims_of
from c7xsim.compiler.rules.rule import Refused, Rule, unless_in_tail
from c7xsim.compiler.rules.subject import HEIGHT, WIDTH, Subject, has_several_variables


def _has_table_of_indices(subject: Subject) -> bool:
    return len(subject.operation.shape(1)) > 1


def _picks_columns(subject: Subject) -> bool:
    return subject.axis(0) == WIDTH and len(subject.shape) > 1


def _picks_in_several_blocks(subject: Subject) -> bool:
    return prod(subject.shape[: subject.operation.axis(0)]) > 1


def _picks_more_than_rows_of_one_plane(subject: Subject) -> bool:
    is_one_plane = prod(subject.shape[:-HEIGHT]) == 1
    return not is_one_plane or subject.axis(0) > HEIGHT or _picks_columns(subject)


def _has_constant_data(subject: Subject) -> bool:
    return subject.operation.tensor().constant


def _has_variable_base(subject: Subject) -> bool:
    return not subject.operation.tensor().constant


def _has_base_but_zeros(subject: Subject) -> bool:
    """A base whose values the file does not hold is assumed to be zeros."""
    base = subject.operation.tensor()
    return not base.constant or (base.has_values and bool(base.load().any()))


def _reduces(subject: Subject) -> bool:
    return bool(subject.operation.attr("reduction", "none") != "none")


def _multiplies(subject: Subject) -> bool:
    return bool(subject.operation.attr("reduction") == "mul")


def _is_not_along_width_of_one_channel(subject: Subject) -> bool:
    updates = dims_of(subject.operation.shape(2))
    return subject.axis(0) != WIDTH or updates.channels > 1


def _is_not_nearest_on_constant_grid(subject: Subject) -> bool:
    return subject.operation.attr("mode") != "nearest" or has_several_variables(subject)


def _is_cubic_or_not_planar(subject: Subject) -> bool:
    return "cubic" in subject.operation.attr("mode", "") or len(subject.shape) != 4


def _pads_with_more_than_zeros(subject: Subject) -> bool:
    return bool(subject.operation.attr("padding_mode", "zeros") != "zeros")


RULES = (
    Rule(
        id="gather-rows",
        ops="Gather",
        fix=unless_in_tail("Transpose its axis to the front, and reshape to rows; with fixed indices, use Slice."),
        limits=(
            Refused(
                releases="8.6-",
                sentence="Gather takes a list of indices, not a table of them.",
                when=_has_table_of_indices,
                fix="Flatten the indices, and Reshape after it: the result is the same.",
            ),
            Refused(releases="8.6-9.2", sentence="Gather must take whole rows.", when=_picks_columns),
            Refused(
                releases="10.0-10.1",
                sentence="Gather must take whole rows, of one plane.",
                when=_picks_more_than_rows_of_one_plane,
            ),
            Refused(
                releases="11.0-",
                sentence="Every axis before the one that Gather indexes must have length 1.",
                when=_picks_in_several_blocks,
            ),
        ),
    ),
    Rule(
        id="gather-data",
        ops="Gather",
        fix="Look the rows up in your application, and make them the network's input.",
        limits=(Refused(releases="10.1-", sentence="Gather's data may not be constant.", when=_has_constant_data),),
    ),
    Rule(
        id="scatter-base",
        ops="ScatterND",
        fix=unless_in_tail("Replace assignment to a slice with Concat, or scatter into zeros and Add the base."),
        limits=(
            Refused(
                releases="8.5-9.2 11.0-",
                sentence="ScatterND must write into a tensor of zeros.",
                when=_has_base_but_zeros,
            ),
            Refused(
                releases="10.0-10.1",
                sentence="ScatterND must write into a constant.",
                when=_has_variable_base,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="scatter-reduction",
        ops="ScatterND ScatterElements",
        fix="If no index comes twice, scatter without a reduction, and combine with the base in a layer after it.",
        limits=(
            Refused(
                releases="10.0-", ops="ScatterElements", sentence="The attribute reduction must be none.", when=_reduces
            ),
            Refused(
                releases="10.0-10.1", ops="ScatterND", sentence="The attribute reduction must be none.", when=_reduces
            ),
            Refused(
                releases="11.0-", ops="ScatterND", sentence="The attribute reduction may not be mul.", when=_multiplies
            ),
        ),
    ),
    Rule(
        id="scatter-axis",
        ops="ScatterElements",
        fix="Transpose its axis to the end, and reshape to one plane: the result is the same.",
        limits=(
            Refused(
                releases="10.0-",
                sentence="ScatterElements must run along the width, on one channel.",
                when=_is_not_along_width_of_one_channel,
            ),
        ),
    ),
    Rule(
        id="grid-sample",
        ops="GridSample",
        fix="Sample a tensor of four axes in nearest or bilinear mode, and check the accuracy.",
        limits=(
            Refused(
                releases="10.0-10.1",
                sentence="GridSample must be nearest, on a constant grid.",
                when=_is_not_nearest_on_constant_grid,
                fix="Store the grid in the model, sample by nearest, and check the accuracy.",
            ),
            Refused(
                releases="11.0-",
                sentence="GridSample must be two-dimensional, and nearest or bilinear.",
                when=_is_cubic_or_not_planar,
            ),
            Refused(
                releases="10.0-",
                sentence="GridSample must pad with zeros.",
                when=_pads_with_more_than_zeros,
                fix="Set padding_mode to zeros. Only samples past the border change.",
            ),
        ),
    ),
)
