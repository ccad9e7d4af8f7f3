"""Limits of the operators that pick the largest or smallest values along an axis."""

from c7xsim.compiler.rules.fixes import unless_in_tail
from c7xsim.compiler.rules.rule import EVERY_RELEASE, ONNX, Refused, Rule
from c7xsim.compiler.rules.subject import CHANNELS, HEIGHT, WIDTH, Subject, has_several_variables
from c7xsim.graph.shapes.arithmetic import reduced_axes

_ARG_EXTREMES = "ArgMax ArgMin"
_KEEP_THE_AXIS = "Export with keepdim=True, and Reshape after it if the axis must go."


def _is_not_along_channels(subject: Subject) -> bool:
    is_class_scores = subject.format != "onnx" and subject.is_flat(subject.shape)  # those formats call them channels
    return subject.axis(0) != CHANNELS and not is_class_scores


def _drops_its_axis(subject: Subject) -> bool:
    return not subject.operation.attr("keepdims", 1)


def _selects_last_index(subject: Subject) -> bool:
    return bool(subject.operation.attr("select_last_index"))


def _reduces_more_than_height(subject: Subject) -> bool:
    return reduced_axes(subject.operation) != [len(subject.shape) - HEIGHT]


def _is_not_along_height(subject: Subject) -> bool:
    return subject.axis(-1) != HEIGHT


def _is_not_along_height_or_width(subject: Subject) -> bool:
    return subject.axis(-1) not in (HEIGHT, WIDTH)


def _is_unsorted_or_open(subject: Subject) -> bool:
    return not subject.operation.attr("sorted", 1) or has_several_variables(subject)


RULES = (
    Rule(
        id="argmax-axis",
        ops=_ARG_EXTREMES,
        fix="Reshape or transpose its axis to the channels, the third from last; or cut the graph before it.",
        limits=(
            Refused(releases=EVERY_RELEASE, sentence="It must run along the channels.", when=_is_not_along_channels),
        ),
    ),
    Rule(
        id="argmax-keepdims",
        ops=_ARG_EXTREMES,
        fix=_KEEP_THE_AXIS,
        limits=(Refused(releases="10.0-", formats=ONNX, sentence="It needs keepdims 1.", when=_drops_its_axis),),
    ),
    Rule(
        id="argmax-last-index",
        ops=_ARG_EXTREMES,
        fix="Set select_last_index to 0. Only ties come out differently.",
        limits=(Refused(releases="11.0-", sentence="It needs select_last_index 0.", when=_selects_last_index),),
    ),
    Rule(
        id="reduce-axis",
        ops="ReduceMax ReduceMin",
        fix="Reshape or transpose, so that what it reduces is the height: the result is the same.",
        limits=(
            Refused(releases="10.0-", sentence="It must run along the height alone.", when=_reduces_more_than_height),
            Refused(releases="10.0-", sentence="It needs keepdims 1.", when=_drops_its_axis, fix=_KEEP_THE_AXIS),
        ),
    ),
    Rule(
        id="topk-axis",
        ops="TopK",
        fix=unless_in_tail("Transpose its axis to the height, and back after it: the result is the same."),
        limits=(
            Refused(releases="10.1-11.1", sentence="TopK must run along the height.", when=_is_not_along_height),
            Refused(
                releases="11.2-",
                sentence="TopK must run along the height or the width.",
                when=_is_not_along_height_or_width,
            ),
            Refused(
                releases="10.1-",
                sentence="TopK needs a constant K, and sorted results.",
                when=_is_unsorted_or_open,
                fix="Export with a fixed K, and sorted=True.",
            ),
        ),
    ),
)
