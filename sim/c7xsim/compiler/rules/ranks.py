"""How many axes a tensor may have."""

from c7xsim.compiler.rules.rule import EVERY_OPERATOR, EVERY_RELEASE, Refused, Rule, unless_in_tail
from c7xsim.compiler.rules.subject import Subject, has_over_four_axes
from c7xsim.graph.ir import Shape, real_rank


def _shapes(subject: Subject) -> list[Shape]:
    return [*subject.variable_shapes, subject.result]


def _any_has_over_four_axes(subject: Subject) -> bool:
    return max(map(len, _shapes(subject))) > 4


def _any_has_over_four_long_axes(subject: Subject) -> bool:
    return max(map(real_rank, _shapes(subject))) > 4


def _any_has_over_six_long_axes(subject: Subject) -> bool:
    """This runs for every node, so it first looks for any tensor of more than six axes."""
    for name in (*subject.node.inputs, subject.node.outputs[0]):
        tensor = subject.graph.tensors.get(name)
        if tensor and len(tensor.shape) > 6:
            return max(map(real_rank, _shapes(subject))) > 6
    return False


def _gives_over_six_axes(subject: Subject) -> bool:
    return len(subject.result) > 6


def _is_not_planar(subject: Subject) -> bool:
    return len(subject.shape) != 4


def _is_neither_planar_nor_linear(subject: Subject) -> bool:
    return len(subject.shape) not in (3, 4)


def _as_planes(subject: Subject) -> str:
    if len(subject.shape) < 4:
        return "Write it as a 2-D layer of height 1: the result is the same."
    return "Fold the depth or time axis into the channels, and write it as a 2-D layer."


_FOUR_LONG_AXES = "This operator takes four axes longer than 1 at most."
_CONFIRMED_BY_TI = "edgeai-tidl-tools tracker, answer by TI"

RULES = (
    Rule(
        id="tensor-rank",
        ops=EVERY_OPERATOR,
        fix=unless_in_tail("Reshape first, so that axes which stay together are one."),
        limits=(
            Refused(
                releases="-9.0",
                sentence="Tensors may have four axes at most, outside a channel shuffle.",
                when=_any_has_over_four_axes,
                source="a compile log in edgeai-yolov5's tracker",
                inferred=True,
            ),
            Refused(
                releases="9.1-",
                sentence="Tensors may have six axes longer than 1 at most.",
                when=_any_has_over_six_long_axes,
            ),
            Refused(
                releases="10.0-",
                ops="Gemm Dense MatMul Resize ArgMax",
                sentence=_FOUR_LONG_AXES,
                when=_any_has_over_four_long_axes,
            ),
            Refused(releases="10.0-10.1", ops="Flatten", sentence=_FOUR_LONG_AXES, when=has_over_four_axes),
            Refused(releases="11.2-", ops="ReduceMax ReduceMin", sentence=_FOUR_LONG_AXES, when=has_over_four_axes),
            Refused(
                releases="11.0-",
                ops="Unsqueeze",
                sentence="Unsqueeze may give six axes at most.",
                when=_gives_over_six_axes,
            ),
        ),
    ),
    Rule(
        id="window-rank",
        ops="Conv ConvTranspose MaxPool AveragePool",
        fix=_as_planes,
        overrides=True,
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="Convolution and pooling must be 2-D. TI confirms this for 3-D; 1-D is not listed either.",
                when=_is_not_planar,
                source=_CONFIRMED_BY_TI,
                inferred=True,
            ),
            Refused(
                releases="-11.1",
                ops="GlobalAveragePool",
                sentence="Global pooling must be 2-D.",
                when=_is_not_planar,
                inferred=True,
            ),
            Refused(
                releases="11.2-",
                ops="GlobalAveragePool",
                sentence="Global pooling must be 1-D or 2-D.",
                when=_is_neither_planar_nor_linear,
            ),
        ),
    ),
)
