"""Limits of fully connected layers and matrix products."""

from math import prod

from msgspec.structs import replace

from c7xsim.compiler.rules.rule import TRANSFORMERS, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject, has_several_variables
from c7xsim.graph.ir import real_rank
from c7xsim.graph.shapes.arithmetic import clip_bounds

_LARGEST_FAST_SIDE = 2048


def _has_several_rows(subject: Subject) -> bool:
    return not subject.is_flat(subject.result)


def _has_large_weights(subject: Subject) -> bool:
    return subject.operation.tensor(1).elements > _LARGEST_FAST_SIDE**2


def _transposes_its_input(subject: Subject) -> bool:
    return bool(subject.operation.attr("transA"))


def _scales_its_terms(subject: Subject) -> bool:
    return (subject.operation.attr("alpha", 1), subject.operation.attr("beta", 1)) != (1, 1)


def _has_bias_but_one_row(subject: Subject) -> bool:
    columns = subject.result[-1]
    return subject.operation.has(2) and subject.operation.shape(2) not in ((columns,), (1, columns))


def _gives_over_three_axes(subject: Subject) -> bool:
    return real_rank(subject.result) > 3


def _has_vector_weights(subject: Subject) -> bool:
    first, second = subject.operation.tensor(0), subject.operation.tensor(1)
    weights = first if first.constant else second
    return len(weights.shape) < 2


def _broadcasts_variables(subject: Subject) -> bool:
    return len({prod(shape[:-2]) for shape in subject.variable_shapes}) > 1


def _is_unsigned(subject: Subject, name: str) -> bool:
    producer = subject.graph.producers.get(name)
    if producer is None:
        return False
    if producer.op == "Clip":
        low, _ = clip_bounds(replace(subject, node=producer).operation)
        return low >= 0
    return producer.op == "Relu"


def _unsigned_variables(subject: Subject) -> int:
    """Count the unsigned inputs of a MatMul of two variables. Any other MatMul has none."""
    if not has_several_variables(subject):
        return 0
    return len([name for name in subject.node.inputs if _is_unsigned(subject, name)])


def _has_unsigned_variable(subject: Subject) -> bool:
    return _unsigned_variables(subject) > 0


def _mixes_signs(subject: Subject) -> bool:
    return _unsigned_variables(subject) == 1


RULES = (
    Rule(
        id="fc-input",
        ops="Gemm Dense",
        fix="Write it as a 1x1 convolution, with its inputs as the channels: the result is the same.",
        limits=(
            Refused(releases="-9.0", sentence="A fully connected layer takes only one row.", when=_has_several_rows),
            Refused(
                releases="-9.0",
                sentence="A fully connected layer takes constant weights.",
                when=has_several_variables,
                fix="Store the weights in the model.",
            ),
            Refused(
                releases="11.2-",
                ops="Gemm",
                sentence="Gemm takes only one variable input.",
                when=has_several_variables,
                fix="Write it as MatMul and Add: the result is the same.",
            ),
        ),
    ),
    Rule(
        id="fc-size",
        ops="Gemm Dense",
        fix="Pool before it, or factor it into two layers; and retrain.",
        limits=(
            Slow(
                releases="-9.0",
                sentence=f"Fully connected layers above {_LARGEST_FAST_SIDE} x {_LARGEST_FAST_SIDE} are not optimised.",
                when=_has_large_weights,
            ),
        ),
    ),
    Rule(
        id="gemm-options",
        ops="Gemm",
        fix="Fold the factors into the weights and the bias: the result is the same.",
        limits=(
            Refused(releases="10.0-", sentence="Gemm needs alpha and beta of 1.", when=_scales_its_terms),
            Refused(
                releases="10.0-",
                sentence="Gemm needs transA 0.",
                when=_transposes_its_input,
                fix="Put a Transpose before it: the result is the same.",
            ),
            Refused(
                releases="10.0-",
                sentence="Gemm's bias must be [N] or [1, N], for N outputs.",
                when=_has_bias_but_one_row,
                fix="Add the bias in an Add after it: the result is the same.",
            ),
        ),
    ),
    Rule(
        id="matmul-rank",
        ops="MatMul",
        fix="Reshape, so that the leading axes are one: the result is the same.",
        limits=(
            Refused(
                releases="9.1-9.2",
                sentence="MatMul takes three axes longer than 1 at most.",
                when=_gives_over_three_axes,
            ),
            Refused(
                releases="10.0-",
                sentence="MatMul's weights need two axes or more.",
                when=_has_vector_weights,
                fix="Give the weights a second axis of 1, and Reshape after it: the result is the same.",
            ),
        ),
    ),
    Rule(
        id="matmul-broadcast",
        ops="MatMul",
        fix="Give both operands the same leading axes.",
        limits=(
            Refused(releases="9.1", sentence="Two variable inputs cannot be broadcast.", when=_broadcasts_variables),
        ),
    ),
    Rule(
        id="matmul-slow",
        ops="MatMul",
        fix="Use release 9.2 or later.",
        limits=(
            Slow(
                releases="9.1",
                sentence="MatMul of two variables runs about 5 times slower than TI's goal.",
                when=has_several_variables,
                slowdown="matmul_slowdown",
                source=TRANSFORMERS,
            ),
        ),
    ),
    Rule(
        id="matmul-sign",
        ops="MatMul",
        fix="Remove the ReLU before it, and retrain.",
        limits=(
            Refused(
                releases="9.1-10.0",
                lacks="unsigned_matmul",
                sentence="On this device both variable inputs must be signed; a ReLU's output is not.",
                when=_has_unsigned_variable,
            ),
            Refused(
                releases="10.1-",
                lacks="unsigned_matmul",
                sentence="On this device MatMul cannot multiply a signed input by an unsigned one, such as a ReLU's.",
                when=_mixes_signs,
            ),
        ),
    ),
)
