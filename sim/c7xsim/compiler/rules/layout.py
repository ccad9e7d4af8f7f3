"""Limits of the operators that only move elements: joining, slicing, padding, reshaping and transposing."""

from c7xsim.compiler.rules.rule import EVERY_RELEASE, TRANSFORMERS, Refused, Rule, Slow, unless_in_tail
from c7xsim.compiler.rules.subject import (
    CHANNELS,
    WIDTH,
    Subject,
    has_over_four_axes,
    has_several_variables,
    is_16_bit_map,
)
from c7xsim.graph.shapes.layout import padding, permutation

_SLICES = "Slice Split"


def _joins_neither_channels_nor_rows(subject: Subject) -> bool:
    joins_rows = subject.axis(1) == WIDTH and subject.is_flat(subject.result)
    return subject.axis(1) != CHANNELS and not joins_rows


def _joins_outside_a_frame(subject: Subject) -> bool:
    return subject.axis(1) > CHANNELS and subject.node.file_op != "PACK"  # TFLite's PACK is listed with no limit


def _cut_axes(subject: Subject) -> set[int]:
    """Return the axes that the slice shortens, counted from the last."""
    return {axis for axis in range(WIDTH, len(subject.shape) + 1) if subject.shape[-axis] != subject.result[-axis]}


def _cuts_more_than_channels(subject: Subject) -> bool:
    return not _cut_axes(subject) <= {CHANNELS}


def _cuts_several_axes(subject: Subject) -> bool:
    return len(_cut_axes(subject)) > 1


def _cuts_the_batch(subject: Subject) -> bool:
    """TIDL sees a batch axis only in a tensor of four or six axes."""
    rank = len(subject.shape)
    return rank in (4, 6) and rank in _cut_axes(subject)


def _has_a_step(subject: Subject) -> bool:
    return any(step != 1 for step in subject.operation.ints("steps", 4) or ())


def _has_several_frames(subject: Subject) -> bool:
    return subject.frames > 1


def _is_not_constant_mode(subject: Subject) -> bool:
    return bool(subject.operation.attr("mode", "constant") != "constant")


def _pads_more_than_planes(subject: Subject) -> bool:
    return any(before or after for before, after in padding(subject.operation)[:-2])


def _pads_with_a_value(subject: Subject) -> bool:
    return any(subject.operation.numbers("value", 2) or ())


def _without_step(subject: Subject) -> str:
    if len(subject.shape) == 4 and not subject.is_in_tail:
        return "Write it as a convolution with fixed weights, which keeps the result; YOLO's Focus stem becomes one."
    return "Reshape, so that the step is an axis of its own, and slice that: the result is the same."


_ALONG_CHANNELS = unless_in_tail(
    "From release 9.0, transpose its axis to the channels, and back after it: the result is the same."
)


def _has_unlisted_block(subject: Subject) -> bool:
    return subject.operation.attr("blocksize") not in (2, 4, 8)


def _follows_no_pointwise_conv(subject: Subject) -> bool:
    conv = subject.conv_before
    return conv is None or conv.window.kernel != (1, 1)


def _follows_no_unstrided_conv(subject: Subject) -> bool:
    conv = subject.conv_before
    return conv is None or conv.stride > 1


def _is_in_the_file(subject: Subject) -> bool:
    """A reader may add a change between channels last and channels first, which TIDL never makes."""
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
        id="concat-axis",
        ops="Concat",
        fix=_ALONG_CHANNELS,
        limits=(
            Refused(
                releases="-9.1",
                formats=("onnx", "tflite"),
                sentence="Concat must join channels, or flattened rows.",
                when=_joins_neither_channels_nor_rows,
            ),
            Refused(
                releases="9.2-",
                sentence="Concat must join channels, rows or columns.",
                when=_joins_outside_a_frame,
            ),
        ),
    ),
    Rule(
        id="slice-axis",
        ops=_SLICES,
        fix=_ALONG_CHANNELS,
        limits=(
            Refused(releases="-9.1", sentence="A slice may cut only the channels.", when=_cuts_more_than_channels),
            Refused(releases="9.2-", sentence="A slice may not cut the batch.", when=_cuts_the_batch),
            Refused(
                releases="9.2-",
                sentence="A slice may cut only one axis.",
                when=_cuts_several_axes,
                fix="Use one Slice for each axis: the result is the same.",
            ),
        ),
    ),
    Rule(
        id="slice-step",
        ops="Slice",
        fix=_without_step,
        limits=(Refused(releases=EVERY_RELEASE, sentence="A slice's step must be 1.", when=_has_a_step),),
    ),
    Rule(
        id="slice-bounds",
        ops=_SLICES,
        fix="Export with fixed shapes, or simplify the model.",
        limits=(
            Refused(releases="10.0-", sentence="A slice needs constant bounds.", when=has_several_variables),
            Refused(
                releases="10.0-",
                sentence="A slice needs a batch of 1.",
                when=_has_several_frames,
                fix="Export with a batch of 1.",
            ),
            Refused(
                releases="10.0-",
                sentence="A slice takes four axes longer than 1 at most.",
                when=has_over_four_axes,
                fix=unless_in_tail("Reshape first, so that axes which it does not cut are one."),
            ),
        ),
    ),
    Rule(
        id="pad-mode",
        ops="Pad",
        fix="Pad with zeros. The border changes, so check the accuracy or retrain.",
        limits=(
            Refused(releases="10.0-", sentence="Pad must be in constant mode.", when=_is_not_constant_mode),
            Refused(
                releases="10.0-",
                sentence="Pad may extend only the height and the width.",
                when=_pads_more_than_planes,
                fix="Add channels with a 1x1 convolution of fixed weights, or join zeros on with Concat.",
            ),
        ),
    ),
    Rule(
        id="pad-value",
        ops="Pad",
        fix="Subtract the value, pad with zeros, and add it back: the result is the same.",
        limits=(Refused(releases="11.2-", sentence="Pad's value must be 0.", when=_pads_with_a_value),),
    ),
    Rule(
        id="depth-to-space-block",
        ops="DepthToSpace",
        fix="Use Resize, and retrain.",
        limits=(Refused(releases="-10.1", sentence="The block size must be 2, 4 or 8.", when=_has_unlisted_block),),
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
        fix=unless_in_tail("This release has no general Reshape. Keep tensors in NCHW form, and retrain."),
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
        fix="Use release 9.2 or later.",
        limits=(
            Slow(
                releases="9.1",
                sentence="On this release a Reshape copies its data.",
                when=_takes_several_rows,
                source=TRANSFORMERS,
            ),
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
                sentence="TI's table restricts transposes of more than four axes, but does not say clearly how.",
                when=_has_five_axes_or_more,
                fix="Use release 11.0 or later.",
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
