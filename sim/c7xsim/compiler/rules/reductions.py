"""Limits of the operators that work along one axis: Softmax, ArgMax, ReduceMax, TopK and their kin."""

from math import prod

from c7xsim.compiler.rules.rule import (
    ALL_BUT_TFLITE,
    CUT_THE_TAIL,
    EVERY_RELEASE,
    ONNX,
    TRANSFORMERS,
    Refused,
    Rule,
    Slow,
    unless_in_tail,
)
from c7xsim.compiler.rules.subject import CHANNELS, HEIGHT, WIDTH, Subject, averages_box_bins, has_several_variables
from c7xsim.graph.shapes.arithmetic import reduced_axes

_FIRST_OPSET_WITH_ONE_AXIS = 13
_ARG_EXTREMES = "ArgMax ArgMin"
_NEEDS_KEEPDIMS = "The attribute keepdims must be 1."
_KEEP_THE_AXIS = "Export with keepdim=True, and Reshape after it if the axis must go."


def _softmax_axes(subject: Subject) -> set[int]:
    """Return the axes that a Softmax normalises over, counted from the last.

    In older opsets these are all from `axis` on.
    """
    named = subject.axis(-1)
    if not 0 < subject.model.opset < _FIRST_OPSET_WITH_ONE_AXIS:
        return {named}
    spanned = {axis for axis in range(WIDTH, named + 1) if subject.shape[-axis] > 1}
    return spanned or {WIDTH}


def _is_not_one_row(subject: Subject) -> bool:
    normalised = prod(subject.shape[-axis] for axis in _softmax_axes(subject))
    return not subject.is_flat(subject.shape) or normalised * subject.frames < prod(subject.shape)


def _does_not_span_width(subject: Subject) -> bool:
    return _is_not_one_row(subject) and _softmax_axes(subject) != {WIDTH}


def _spans_neither_width_nor_height(subject: Subject) -> bool:
    return _does_not_span_width(subject) and _softmax_axes(subject) != {HEIGHT}


def _is_in_box_head(subject: Subject) -> bool:
    """Return whether the Softmax gives the probabilities of a YOLO box head's bins."""
    readers = subject.readers
    if [reader.op for reader in readers] == ["Transpose"]:
        readers = subject.graph.consumers.get(readers[0].outputs[0], [])
    return any(averages_box_bins(subject.graph, reader) for reader in readers)


def _is_off_planes_but_in_box_head(subject: Subject) -> bool:
    was_seen_accepted = _softmax_axes(subject) == {CHANNELS} and _is_in_box_head(subject)
    return _spans_neither_width_nor_height(subject) and not was_seen_accepted


def _only_ranks_classes(subject: Subject) -> bool:
    """Return whether only an ArgMax or the application reads the Softmax."""
    return len(_softmax_axes(subject)) == 1 and all(reader.op == "ArgMax" for reader in subject.readers)


def _leave_it_out(subject: Subject) -> str:
    """Return advice on removing the Softmax, or "" if the network needs it where it is."""
    if _is_in_box_head(subject):
        return "It decodes boxes: name the detection heads in a prototxt, or cut the graph after the head convolutions."
    if _only_ranks_classes(subject):
        return "If only the winning class matters, leave it out: ArgMax needs no Softmax."
    return CUT_THE_TAIL if subject.is_in_tail else ""


def _without_softmax_of_maps(subject: Subject) -> str:
    return (
        _leave_it_out(subject)
        or "This release has no Softmax over a feature map, so the network needs a later release."
    )


def _along_width(subject: Subject) -> str:
    if len(_softmax_axes(subject)) > 1:
        fix = "Below opset 13 it spans every axis from `axis` on. Reshape those into one, and back after it"
    else:
        fix = "Transpose its axis to the end, and back after it"
    return f"{fix}: the result is the same. {_leave_it_out(subject)}".strip()


_WIDTH_OR_HEIGHT = "Softmax must run along the width or the height"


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
        id="softmax-axis",
        ops="Softmax",
        fix=_along_width,
        limits=(
            Refused(
                releases="-9.0",
                sentence="Softmax takes one row: 1x1x1xN.",
                when=_is_not_one_row,
                fix=_without_softmax_of_maps,
            ),
            Refused(releases="9.1-10.1", sentence="Softmax must run along the width.", when=_does_not_span_width),
            Refused(
                releases="11.0-11.1",
                formats=ALL_BUT_TFLITE,  # from 11.0, the TFLite table sets no limit
                sentence=f"{_WIDTH_OR_HEIGHT}.",
                when=_spans_neither_width_nor_height,
            ),
            Refused(
                releases="11.2-",
                formats=ALL_BUT_TFLITE,
                lacks="box_head_softmax",
                sentence=f"{_WIDTH_OR_HEIGHT}.",
                when=_spans_neither_width_nor_height,
            ),
            Refused(
                releases="11.2-",
                formats=ALL_BUT_TFLITE,
                has="box_head_softmax",
                sentence=f"{_WIDTH_OR_HEIGHT}; along the channels, only a YOLO box head's is known to be accepted.",
                when=_is_off_planes_but_in_box_head,
                source="TI's operator table, and github.com/inhandnet/mo-62a, TIDL 11_02_17_00 upgrade notes",
            ),
        ),
    ),
    Rule(
        id="softmax-slow",
        ops="Softmax",
        fix="Use release 9.2 or later.",
        limits=(
            Slow(
                releases="9.1",
                sentence="Softmax runs about 30 times slower than TI's goal.",
                when=_is_not_one_row,
                slowdown="softmax_slowdown",
                source=TRANSFORMERS,
            ),
        ),
    ),
    Rule(
        id="argmax-axis",
        ops=_ARG_EXTREMES,
        fix="Reshape or transpose its axis to the channels, the third from last; or cut the graph before it.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="ArgMax and ArgMin must run along the channels.",
                when=_is_not_along_channels,
            ),
        ),
    ),
    Rule(
        id="argmax-keepdims",
        ops=_ARG_EXTREMES,
        fix=_KEEP_THE_AXIS,
        limits=(Refused(releases="10.0-", formats=ONNX, sentence=_NEEDS_KEEPDIMS, when=_drops_its_axis),),
    ),
    Rule(
        id="argmax-last-index",
        ops=_ARG_EXTREMES,
        fix="Set select_last_index to 0. Only ties come out differently.",
        limits=(
            Refused(releases="11.0-", sentence="The attribute select_last_index must be 0.", when=_selects_last_index),
        ),
    ),
    Rule(
        id="reduce-axis",
        ops="ReduceMax ReduceMin",
        fix="Reshape or transpose, so that the reduced axis is the height: the result is the same.",
        limits=(
            Refused(
                releases="10.0-",
                sentence="ReduceMax and ReduceMin must run along the height alone.",
                when=_reduces_more_than_height,
            ),
            Refused(releases="10.0-", sentence=_NEEDS_KEEPDIMS, when=_drops_its_axis, fix=_KEEP_THE_AXIS),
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
