"""Limits of the arithmetic that combines tensors element by element."""

from c7xsim.compiler.program import dims_of
from c7xsim.compiler.rules.rule import ALL_BUT_TFLITE, CUT_THE_TAIL, ONNX, Refused, Rule, Slow, unless_in_tail
from c7xsim.compiler.rules.subject import BATCH, CHANNELS, HEIGHT, WIDTH, Subject
from c7xsim.graph.ir import Tensor, real_rank

_ELTWISE = "Add Mul Sum Sub Div Max Min"


def _has_over_two_inputs(subject: Subject) -> bool:
    return len(subject.node.inputs) > 2


def _broadcast_axes(subject: Subject) -> set[int]:
    """Return the axes along which an operand is repeated.

    A scalar, one value for each channel and a row's bias do not count.
    """
    result = dims_of(subject.result)
    axes: set[int] = set()
    for operand in filter(None, subject.operation.inputs):
        dims = dims_of(operand.shape)
        is_by_channel = dims.height == dims.width == 1
        is_whole_row = subject.is_flat(subject.result) and dims.width == result.width
        if not is_by_channel and not is_whole_row:
            axes.update(axis for axis in (WIDTH, HEIGHT, CHANNELS) if dims[-axis] != result[-axis])
    return axes


def _broadcasts_within_a_frame(subject: Subject) -> bool:
    return bool(_broadcast_axes(subject))


def _broadcasts_along_width(subject: Subject) -> bool:
    return WIDTH in _broadcast_axes(subject)


def _broadcasts_variables_along_batch(subject: Subject) -> bool:
    batches = {shape[-BATCH] for shape in subject.variable_shapes if len(shape) == 4}
    return len(subject.result) == 4 and len(batches) > 1


def _is_constant_vector(operand: Tensor) -> bool:
    """A constant scalar counts as a vector."""
    return operand.constant and real_rank(operand.shape) <= 1


def _has_no_constant_vector(subject: Subject) -> bool:
    return not any(map(_is_constant_vector, filter(None, subject.operation.inputs)))


def _divisor_is_no_constant_vector(subject: Subject) -> bool:
    return not _is_constant_vector(subject.operation.tensor(1))


def _has_vector_off_channels_and_width(subject: Subject) -> bool:
    for operand in filter(None, subject.operation.inputs):
        dims = dims_of(operand.shape)
        if _is_constant_vector(operand) and operand.elements not in (dims.channels, dims.width):
            return True
    return False


def _has_no_single_constant_exponent(subject: Subject) -> bool:
    exponent = subject.operation.tensor(1)
    return not exponent.constant or exponent.elements != 1


def _same_shapes(subject: Subject) -> str:
    if len(subject.variable_shapes) == 1:
        return "Store the constant at the full shape of the result: the result is the same."
    return "Repeat the smaller operand to the full shape first, with Concat: the result is the same."


def _as_add(subject: Subject) -> str:
    if subject.operation.tensor(1).constant:
        return "Add the negated constant instead: the result is the same."
    return "Multiply the second operand by -1, and add: the result is the same."


def _as_mul(subject: Subject) -> str:
    if subject.operation.tensor(1).constant:
        return "Multiply by the constant's reciprocal instead: the result is the same."
    return CUT_THE_TAIL if subject.is_in_tail else "No operator of this release computes the same."


RULES = (
    Rule(
        id="eltwise-inputs",
        ops=_ELTWISE,
        fix="Combine the inputs two at a time: the result is the same.",
        limits=(
            Refused(
                releases="-8.5 10.0-", sentence="Element-wise layers take only two inputs.", when=_has_over_two_inputs
            ),
            Slow(releases="8.6-9.2", sentence="TI validated only two inputs.", when=_has_over_two_inputs),
        ),
    ),
    Rule(
        id="eltwise-broadcast",
        ops=_ELTWISE,
        fix=_same_shapes,
        limits=(
            Refused(
                releases="-9.1",
                sentence="Only a scalar or one value for each channel can be broadcast.",
                when=_broadcasts_within_a_frame,
            ),
            Refused(
                releases="9.2-10.1",
                sentence="Operands cannot be broadcast along the width.",
                when=_broadcasts_along_width,
            ),
            Refused(
                releases="11.0-",
                sentence="Two variable operands cannot be broadcast along the batch.",
                when=_broadcasts_variables_along_batch,
                fix="Use a batch of 1.",
            ),
        ),
    ),
    Rule(
        id="sub-operand",
        ops="Sub",
        fix=_as_add,
        limits=(
            Refused(
                releases="10.0-11.1",
                formats=ALL_BUT_TFLITE,  # TFLite's Sub of two variables was seen offloaded on AM62A 10.0
                sentence="One operand of Sub must be a constant scalar or vector.",
                when=_has_no_constant_vector,
            ),
            Refused(
                releases="11.0-",
                formats=ALL_BUT_TFLITE,
                sentence="A constant vector must lie along the channels or the width.",
                when=_has_vector_off_channels_and_width,
            ),
        ),
    ),
    Rule(
        id="div-operand",
        ops="Div",
        fix=_as_mul,
        limits=(
            Refused(
                releases="10.0-10.1",
                sentence="The divisor must be a constant scalar or vector.",
                when=_divisor_is_no_constant_vector,
            ),
        ),
    ),
    Rule(
        id="pow-exponent",
        ops="Pow",
        fix=unless_in_tail("Write it as Exp(exponent * Log(base)): for a positive base the result is the same."),
        limits=(
            Refused(
                releases="11.2-",
                formats=ONNX,
                sentence="Pow takes one constant exponent.",
                when=_has_no_single_constant_exponent,
            ),
        ),
    ),
)
