"""Which operators each release has at all."""

from c7xsim.compiler.rules import tflite
from c7xsim.compiler.rules.rule import (
    ALL_BUT_TFLITE,
    EVERY_OPERATOR,
    EVERY_RELEASE,
    ONNX,
    SEEN_ON_9_0,
    TFLITE,
    Limit,
    Refused,
    Rule,
    Slow,
)
from c7xsim.compiler.rules.subject import Subject
from c7xsim.compiler.rules.substitutes import substitute
from c7xsim.graph.operators import OPERATORS, operator_named


def _onnx_table() -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for operator in OPERATORS.values():
        if operator.first_listed:
            names.setdefault(operator.first_listed, []).append(operator.name)
    return {release: " ".join(sorted(names[release])) for release in sorted(names, key=_numbers)}


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]


FIRST_LISTED = _onnx_table()
_IN_TFLITE_TABLE = frozenset(" ".join(tflite.FIRST_LISTED.values()).split())


def _is_unlisted(subject: Subject) -> bool:
    if subject.format == "caffe" and subject.node.op == "GlobalMaxPool":  # a form of Caffe's Pooling
        return False
    return subject.node.op != "Cast" and operator_named(subject.node.op).first_listed is None


def _is_unlisted_in_tflite(subject: Subject) -> bool:
    return subject.node.file_op not in _IN_TFLITE_TABLE


def _is_inside_the_graph(subject: Subject) -> bool:
    return subject.node.inputs[0] not in subject.graph.inputs and subject.node.outputs[0] not in subject.graph.outputs


def _squeezes_a_row(subject: Subject) -> bool:
    """Assumed to pass as a flattening Reshape, with which classifiers end."""
    return subject.node.op in ("Squeeze", "Unsqueeze") and subject.is_flat(subject.shape)


def _has_no_older_form(subject: Subject) -> bool:
    is_caffe_arithmetic = subject.node.file_op in ("Eltwise", "Scale", "Bias")
    return not (is_caffe_arithmetic or _subtracts_a_scalar(subject) or _squeezes_a_row(subject))


def _subtracts_a_scalar(subject: Subject) -> bool:
    if subject.node.op != "Sub":
        return False
    operand = subject.operation.tensor(1)
    return operand.constant and operand.elements == 1


def _not_yet_in_onnx_table(first: str) -> Limit:
    return Refused(
        releases=EVERY_RELEASE,
        until=first,
        ops=FIRST_LISTED[first],
        formats=ALL_BUT_TFLITE,
        sentence=f"This operator is first listed in release {first}.",
        when=_has_no_older_form,
        inferred=True,
    )


def _not_yet_in_tflite_table(first: str) -> Limit:
    def is_one_of_them(subject: Subject) -> bool:
        return subject.node.file_op in tflite.FIRST_LISTED[first].split() and not _squeezes_a_row(subject)

    return Refused(
        releases=EVERY_RELEASE,
        until=first,
        formats=TFLITE,
        sentence=f"This TFLite operator is first listed in release {first}.",
        when=is_one_of_them,
        inferred=True,
    )


RULES = (
    Rule(
        id="operator-unsupported",
        ops=EVERY_OPERATOR,
        fix=substitute,
        overrides=True,
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                formats=ALL_BUT_TFLITE,
                sentence="No release lists this operator.",
                when=_is_unlisted,
            ),
            Refused(
                releases=EVERY_RELEASE,
                formats=TFLITE,
                sentence="TI's table of TFLite operators does not list it.",
                when=_is_unlisted_in_tflite,
                inferred=True,
            ),
            Refused(
                releases=EVERY_RELEASE,
                ops="Cast",
                sentence="TIDL takes a Cast only at an input or an output.",
                when=_is_inside_the_graph,
            ),
            Refused(
                releases=EVERY_RELEASE,
                ops="Min",
                formats=TFLITE,
                sentence="TFLite's MINIMUM is listed only as a clip, by a constant scalar.",
            ),
            Refused(
                releases=EVERY_RELEASE,
                ops="ReduceMean LayerNormPattern",
                formats=TFLITE,
                sentence="TFLite's MEAN is listed only as global pooling, over height and width.",
                inferred=True,
            ),
            Refused(
                releases="11.0-11.1",
                ops="ConvTranspose",
                formats=TFLITE,
                sentence="The TFLite table of 11.0 does not list TRANSPOSE_CONV, though those before and after it do.",
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="operator-too-new",
        ops=EVERY_OPERATOR,
        fix=substitute,
        overrides=True,
        limits=(
            *map(_not_yet_in_onnx_table, list(FIRST_LISTED)[1:]),
            *map(_not_yet_in_tflite_table, list(tflite.FIRST_LISTED)[1:]),
            Refused(
                releases="-8.6",
                ops="Sub",
                formats=ONNX,
                sentence="Sub is first listed in release 10.0; by a constant scalar it was seen offloaded on 9.0.",
                when=_subtracts_a_scalar,
                source=SEEN_ON_9_0,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="operator-from-patch",
        ops=FIRST_LISTED["11.2.1"],
        fix="Check that your tools have that patch; tools 11_02_04_00 do not.",
        limits=(
            Slow(
                releases="11.2",
                formats=ALL_BUT_TFLITE,
                sentence="Only the notes of patch 11.2.1 for AM67A list this operator.",
                source="TIDL 11.2.1 release notes for AM67A",
                inferred=True,
            ),
        ),
    ),
)
