"""Which operators each release has at all, and what to write in place of one that it lacks."""

from c7xsim.compiler.rules.rule import (
    ALL_BUT_TFLITE,
    CUT_THE_TAIL,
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
from c7xsim.graph.operators import OPERATORS, operator_named

# TI's TFLite operators, by the first release that lists them.
# RELU6 is missing from the table of 11.2, and runs. SUB was seen on 10.0.
# PRELU, TANH, ELU, DIV, SQUEEZE, CAST and SPACE_TO_DEPTH are in that table, and are dated like their ONNX twins.
FIRST_LISTED_IN_TFLITE = {
    "8.0": (
        "ADD ARG_MAX AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE FULLY_CONNECTED "
        "LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN MINIMUM MUL PAD PRELU RELU RELU6 RESHAPE RESIZE_BILINEAR "
        "RESIZE_NEAREST_NEIGHBOR SOFTMAX TFLite_Detection_PostProcess TRANSPOSE TRANSPOSE_CONV"
    ),
    "8.6": "ELU TANH",
    "10.0": "BATCH_TO_SPACE_ND CAST DEQUANTIZE DIV PACK QUANTIZE SPACE_TO_BATCH_ND SQUEEZE STRIDED_SLICE SUB",
    "11.0": "SPACE_TO_DEPTH",
}


_QOPERATOR = "TIDL does not take ONNX's QOperator form. Export the float model, or quantise in QDQ form."
_AS_RESHAPE = "Write it as a Reshape: the result is the same."
_ONNX_SUBSTITUTES = {
    "HardSwish": "Write it as x * HardSigmoid(x), or use ReLU and retrain.",
    "Gelu": "Export at opset 19 or lower, where GELU is written with Erf, a form that TIDL knows from 9.1.",
    "Erf": "Erf is accepted only inside GELU, written as x / 2 * (1 + erf(x / sqrt(2))).",
    "LayerNormalization": "Export at opset 16 or lower, where it is written out, a form that TIDL knows from 9.1.",
    "LRN": "Use BatchNormalization and retrain.",
    "Cast": "Remove it, or move it to an input or an output.",
    "Neg": "Multiply by -1: the result is the same.",
    "Sum": "Write it with Add: the result is the same.",
    "Squeeze": _AS_RESHAPE,
    "Unsqueeze": _AS_RESHAPE,
    "NonMaxSuppression": "Name the detection heads in a prototxt, so that TIDL's own layer replaces the decoding.",
}
_TFLITE_SUBSTITUTES = {
    "ADD_N": "Add the tensors two at a time: the result is the same.",
    "HARD_SWISH": "Write it as x * relu6(x + 3) * (1 / 6), which keeps the result; or use ReLU and retrain.",
    "MIRROR_PAD": "Pad in your application, or pad with zeros and retrain.",
    "SLICE": "Write it as STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SPLIT": "Write each part as a STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SPLIT_V": "Write each part as a STRIDED_SLICE, which release 10.0 lists: the result is the same.",
    "SQUARE": "Write it as x * x: the result is the same.",
    "EXPAND_DIMS": "Write it as RESHAPE: the result is the same.",
    "SQUEEZE": "Write it as RESHAPE: the result is the same.",
    "TRANSPOSE_CONV": "Use a resize and a convolution, and retrain.",
}
_WITH_CONSTANT_OPERAND = {"Sub": "an Add", "Div": "a Mul", "MatMul": "a 1x1 convolution or a fully connected layer"}


def _substitute(subject: Subject) -> str:
    """Return advice on what to write in place of the node's operator."""
    node = subject.node
    if subject.format == "tflite" and node.file_op in _TFLITE_SUBSTITUTES:
        return _TFLITE_SUBSTITUTES[node.file_op]
    if subject.format == "onnx" and node.op in _ONNX_SUBSTITUTES:
        return _ONNX_SUBSTITUTES[node.op]
    if node.op.startswith("QLinear") or node.op in ("QGemm", "ConvInteger", "MatMulInteger"):
        return _QOPERATOR
    if node.op in _WITH_CONSTANT_OPERAND and subject.operation.tensor(1).constant:
        other = _WITH_CONSTANT_OPERAND[node.op]
        return f"Its second operand is constant, so write it as {other}: the result is the same."
    if subject.is_in_tail:
        return CUT_THE_TAIL
    return "Write it with operators that the release lists, or replace it and retrain."


def _onnx_table() -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for operator in OPERATORS.values():
        if operator.first_listed:
            names.setdefault(operator.first_listed, []).append(operator.name)
    return {release: " ".join(sorted(names[release])) for release in sorted(names, key=_numbers)}


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]


FIRST_LISTED = _onnx_table()
_IN_TFLITE_TABLE = frozenset(" ".join(FIRST_LISTED_IN_TFLITE.values()).split())


def _is_unlisted(subject: Subject) -> bool:
    if subject.format == "caffe" and subject.node.op == "GlobalMaxPool":  # a form of Caffe's Pooling
        return False
    return subject.node.op != "Cast" and operator_named(subject.node.op).first_listed is None


def _is_unlisted_in_tflite(subject: Subject) -> bool:
    return subject.node.file_op not in _IN_TFLITE_TABLE


def _is_inside_the_graph(subject: Subject) -> bool:
    return subject.node.inputs[0] not in subject.graph.inputs and subject.node.outputs[0] not in subject.graph.outputs


def _squeezes_a_row(subject: Subject) -> bool:
    """A Squeeze or Unsqueeze of one row is assumed to pass as the flattening Reshape that ends a classifier."""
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
        return subject.node.file_op in FIRST_LISTED_IN_TFLITE[first].split() and not _squeezes_a_row(subject)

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
        fix=_substitute,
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
                sentence="TI's table of TFLite operators does not list this one.",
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
        fix=_substitute,
        overrides=True,
        limits=(
            *map(_not_yet_in_onnx_table, list(FIRST_LISTED)[1:]),
            *map(_not_yet_in_tflite_table, list(FIRST_LISTED_IN_TFLITE)[1:]),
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
        fix="Check that your tools have patch 11.2.1; tools 11_02_04_00 do not.",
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
