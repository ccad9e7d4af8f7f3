"""Limits of the operators that lay the same elements out in another way."""

from c7xsim.compiler.rules.fixes import unless_in_tail
from c7xsim.compiler.rules.rule import TRANSFORMERS, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject, has_over_four_axes, has_several_variables, is_16_bit_map
from c7xsim.graph.shapes.layout import permutation


def _has_unlisted_block(subject: Subject) -> bool:
    return subject.operation.attr("blocksize") not in (2, 4, 8)


def _follows_no_pointwise_conv(subject: Subject) -> bool:
    conv = subject.conv_before
    return conv is None or conv.window.kernel != (1, 1)


def _follows_no_unstrided_conv(subject: Subject) -> bool:
    conv = subject.conv_before
    return conv is None or conv.stride > 1


def _is_in_the_file(subject: Subject) -> bool:
    """Not a change between channels last and first that a reader added, which TIDL never makes."""
    return not subject.operation.attr("layout_only")


def _does_more_than_flatten(subject: Subject) -> bool:
    return _is_in_the_file(subject) and not subject.is_flat(subject.result)


def _takes_several_rows(subject: Subject) -> bool:
    return not subject.is_flat(subject.shape)


def _moves_the_batch(subject: Subject) -> bool:
    return len(subject.shape) == 4 and permutation(subject.operation)[0] != 0


def _has_five_axes_or_more(subject: Subject) -> bool:
    return len(subject.shape) > 4


def _moves_width_outermost(subject: Subject) -> bool:
    rank = len(subject.shape)
    return permutation(subject.operation).index(rank - 1) < rank - 4


_MERGE_AXES = "Reshape first, so that axes which stay together are one: the result is the same."


RULES = (
    Rule(
        id="depth-to-space-block",
        ops="DepthToSpace",
        fix="Use Resize, and retrain.",
        limits=(Refused(releases="-10.1", sentence="The block must be 2, 4 or 8.", when=_has_unlisted_block),),
    ),
    Rule(
        id="depth-to-space-slow",
        ops="DepthToSpace",
        fix="Put a 1x1 convolution with identity weights before it: the result is the same.",
        limits=(
            Slow(
                releases="-9.2",
                sentence="DepthToSpace is optimised only after a convolution at stride 1.",
                when=_follows_no_unstrided_conv,
            ),
            Slow(
                releases="10.0-10.1",
                sentence="DepthToSpace is optimised only after a 1x1 convolution.",
                when=_follows_no_pointwise_conv,
            ),
        ),
    ),
    Rule(
        id="depth-to-space-device",
        ops="DepthToSpace",
        fix="Write it as a transposed convolution with fixed weights, or use Resize and retrain.",
        limits=(Refused(releases="9.0-10.1", lacks="depth_to_space", sentence="This device refuses DepthToSpace."),),
    ),
    Rule(
        id="flatten-16-bit",
        ops="Flatten",
        fix="Keep this layer at 8 bits.",
        limits=(Slow(releases="-9.2", sentence="Flatten is not optimised at 16 bits.", when=is_16_bit_map),),
    ),
    Rule(
        id="reshape-pattern",
        ops="Reshape",
        fix=unless_in_tail("This release has no form of it. Keep tensors as channels of planes, and retrain."),
        limits=(
            Refused(
                releases="-8.5",
                sentence="Reshape is accepted only to flatten, or in a shuffle or detection head.",
                when=_does_more_than_flatten,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="reshape-slow",
        ops="Reshape",
        fix="Use 9.2 or later.",
        limits=(
            Slow(releases="9.1", sentence="Reshapes move their data.", when=_takes_several_rows, source=TRANSFORMERS),
        ),
    ),
    Rule(
        id="constant-shape",
        ops="Reshape Expand",
        fix="Export with fixed shapes, or simplify the model.",
        limits=(Refused(releases="10.0-", sentence="The target shape must be constant.", when=has_several_variables),),
    ),
    Rule(
        id="transpose-pattern",
        ops="Transpose",
        fix=unless_in_tail("Export with channels first throughout."),
        limits=(
            Refused(
                releases="-8.6",
                sentence="Transpose is accepted only in a shuffle or an SSD head.",
                when=_is_in_the_file,
            ),
        ),
    ),
    Rule(
        id="transpose-axes",
        ops="Transpose",
        fix=_MERGE_AXES,
        limits=(
            Refused(
                releases="9.0-9.2",
                sentence="Transpose takes four axes longer than 1 at most.",
                when=has_over_four_axes,
            ),
            Refused(
                releases="10.0-10.1",
                sentence="The batch axis must stay first.",
                when=_moves_the_batch,
                fix="Reshape, so that a first axis of 1 stays where it is.",
            ),
            Slow(
                releases="10.0-10.1",
                sentence="Transposes of more than four axes are restricted, in unclear words.",
                when=_has_five_axes_or_more,
                fix="Use 11.0 or later.",
            ),
            Refused(
                releases="11.2-",
                sentence="Above four axes, the width may not move outside the last four.",
                when=_moves_width_outermost,
                fix="Do it as two transposes: the result is the same.",
            ),
        ),
    ),
)
