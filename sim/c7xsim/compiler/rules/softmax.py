"""Limits of Softmax."""

from math import prod

from c7xsim.compiler.rules.fixes import CUT_THE_TAIL
from c7xsim.compiler.rules.rule import ALL_BUT_TFLITE, TRANSFORMERS, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import CHANNELS, HEIGHT, WIDTH, Subject, averages_box_bins

_FIRST_OPSET_WITH_ONE_AXIS = 13


def _axes(subject: Subject) -> set[int]:
    """What it normalises over, counted from the last axis. In older opsets that is every axis from `axis` on."""
    named = subject.axis(-1)
    if not 0 < subject.model.opset < _FIRST_OPSET_WITH_ONE_AXIS:
        return {named}
    spanned = {axis for axis in range(WIDTH, named + 1) if subject.shape[-axis] > 1}
    return spanned or {WIDTH}


def _is_not_one_row(subject: Subject) -> bool:
    normalised = prod(subject.shape[-axis] for axis in _axes(subject))
    return not subject.is_flat(subject.shape) or normalised * subject.frames < prod(subject.shape)


def _is_not_along_width(subject: Subject) -> bool:
    return _is_not_one_row(subject) and _axes(subject) != {WIDTH}


def _is_not_along_width_or_height(subject: Subject) -> bool:
    return _is_not_along_width(subject) and _axes(subject) != {HEIGHT}


def _is_in_box_head(subject: Subject) -> bool:
    """It gives the odds of a YOLO box head's bins."""
    readers = subject.readers
    if [reader.op for reader in readers] == ["Transpose"]:
        readers = subject.graph.consumers.get(readers[0].outputs[0], [])
    return any(averages_box_bins(subject.graph, reader) for reader in readers)


def _is_off_planes_but_in_box_head(subject: Subject) -> bool:
    was_seen_accepted = _axes(subject) == {CHANNELS} and _is_in_box_head(subject)
    return _is_not_along_width_or_height(subject) and not was_seen_accepted


def _only_ranks_classes(subject: Subject) -> bool:
    """Nothing but an ArgMax or the application reads it."""
    return len(_axes(subject)) == 1 and all(reader.op == "ArgMax" for reader in subject.readers)


def _leave_it_out(subject: Subject) -> str:
    """Empty if the network needs it where it is."""
    if _is_in_box_head(subject):
        return "It decodes boxes: name the detection heads in a prototxt, or cut the graph after the head convolutions."
    if _only_ranks_classes(subject):
        return "If only the winning class matters, leave it out: ArgMax needs no Softmax."
    return CUT_THE_TAIL if subject.is_in_tail else ""


def _without_softmax_of_maps(subject: Subject) -> str:
    return _leave_it_out(subject) or "This release has no form of it; the network needs a later one."


def _along_width(subject: Subject) -> str:
    if len(_axes(subject)) > 1:
        fix = "Below opset 13 it spans every axis from `axis` on. Reshape those into one, and back after it"
    else:
        fix = "Transpose its axis to the end, and back after it"
    return f"{fix}: the result is the same. {_leave_it_out(subject)}".strip()


_WIDTH_OR_HEIGHT = "Softmax must run along the width or the height"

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
            Refused(releases="9.1-10.1", sentence="Softmax must run along the width.", when=_is_not_along_width),
            Refused(
                releases="11.0-11.1",
                formats=ALL_BUT_TFLITE,  # from 11.0, the TFLite table sets no limit
                sentence=f"{_WIDTH_OR_HEIGHT}.",
                when=_is_not_along_width_or_height,
            ),
            Refused(
                releases="11.2-",
                formats=ALL_BUT_TFLITE,
                lacks="box_head_softmax",
                sentence=f"{_WIDTH_OR_HEIGHT}.",
                when=_is_not_along_width_or_height,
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
        fix="Use 9.2 or later.",
        limits=(
            Slow(
                releases="9.1",
                sentence="Softmax runs about 30 times slower than TI's goal.",
                when=_is_not_one_row,
                slowdown=30,
                source=TRANSFORMERS,
            ),
        ),
    ),
)
