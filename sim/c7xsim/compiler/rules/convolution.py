"""Limits of a convolution's kernel, stride and padding, whether it is dense or depthwise."""

from c7xsim.compiler.rules.rule import EVERY_RELEASE, TFLITE, TRANSFORMERS, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject, has_several_variables

_RETRAIN_SMALL_KERNEL = "Use a 3x3 or 5x5 kernel at stride 1 or 2, and retrain."
_VALIDATED_SIDES = (1, 3, 5, 7)
_DEPTHWISE_KERNELS = ((3, 3), (5, 5), (7, 7))
_LISTED_DEPTHWISE = "Depthwise kernels must be 3x3, 5x5 or 7x7, at stride 1 or 2"


def _is_patch_embedding(subject: Subject) -> bool:
    window = subject.window
    return window.kernel == window.strides and subject.stride > 1 and window.groups == 1


def _is_patch_embedding_but_3x3(subject: Subject) -> bool:
    return _is_patch_embedding(subject) and subject.stride != 3


def _is_unvalidated_at_stride_1(subject: Subject) -> bool:
    shorter, longer = sorted(subject.window.kernel)
    is_validated = longer in _VALIDATED_SIDES and shorter in (1, longer)
    return subject.stride == 1 and not is_validated


def _is_large_at_stride_2(subject: Subject) -> bool:
    return subject.stride == 2 and max(subject.window.kernel) > 7


def _has_stride_3(subject: Subject) -> bool:
    return subject.stride == 3


def _is_3x3_at_stride_3(subject: Subject) -> bool:
    return subject.window.kernel == subject.window.strides == (3, 3)


def _is_unlisted_past_stride_3(subject: Subject) -> bool:
    is_alexnet_stem = subject.window.kernel == (11, 11) and subject.stride == 4
    return subject.stride > 3 and not is_alexnet_stem and not _is_patch_embedding(subject)


def _is_even(subject: Subject) -> bool:
    return any(side % 2 == 0 for side in subject.window.kernel) and not _is_patch_embedding(subject)


def _is_even_at_stride_2(subject: Subject) -> bool:
    return _is_even(subject) and subject.stride == 2


def _has_unequal_strides(subject: Subject) -> bool:
    return len(set(subject.window.strides)) > 1


def _is_dilated_and_strided(subject: Subject) -> bool:
    return max(subject.window.dilations) > 1 and subject.stride > 1


def _pads_past_width(subject: Subject) -> bool:
    _, left, _, right = subject.window.pads
    return max(left, right) > subject.shape[-1]


def _is_not_3x3_at_stride_1(subject: Subject) -> bool:
    return subject.window.kernel != (3, 3) or subject.stride != 1


def _next_odd_kernel(subject: Subject) -> str:
    height, width = (side | 1 for side in subject.window.kernel)
    if subject.stride > 1 and max(height, width) > 7:
        return _RETRAIN_SMALL_KERNEL
    return f"Pad the kernel with zeros to {height}x{width}, which keeps the result; or use 3x3 and retrain."


_STRIDE_BY_POOL = "Convolve at stride 1, then take a strided 1x1 MaxPool: the result is the same."
_EQUAL_STRIDES = "Strides must be equal in height and width."
_NO_3X3_AT_STRIDE_3 = "This device refuses a 3x3 kernel at stride 3."
_NO_WIDE_PADDING = "Left and right padding may not exceed the input's width."


def _has_one_filter_a_channel(subject: Subject) -> bool:
    """TI's tables count a depthwise layer that multiplies its channels as a grouped convolution."""
    channels = subject.shape[1]
    return subject.window.is_depthwise(channels) and subject.result[1] == channels


def _is_unlisted_depthwise(subject: Subject) -> bool:
    is_listed = subject.window.kernel in _DEPTHWISE_KERNELS and subject.stride <= 2
    return _has_one_filter_a_channel(subject) and not is_listed


def _is_unvalidated_depthwise(subject: Subject) -> bool:
    is_large_and_strided = subject.stride == 2 and subject.window.kernel != (3, 3)
    return _is_unlisted_depthwise(subject) or (_has_one_filter_a_channel(subject) and is_large_and_strided)


def _is_unlisted_depthwise_but_1x1_at_stride_2(subject: Subject) -> bool:
    is_extra = subject.format == "onnx" and subject.window.kernel == (1, 1) and subject.stride == 2
    return _is_unlisted_depthwise(subject) and not is_extra


def _is_unlisted_depthwise_but_1x3(subject: Subject) -> bool:
    is_extra = subject.window.kernel == (1, 3) and subject.stride == 1
    return _is_unlisted_depthwise(subject) and not is_extra


def _multiplies_channels(subject: Subject) -> bool:
    return subject.node.file_op == "DEPTHWISE_CONV_2D" and 1 < subject.shape[1] < subject.result[1]


def _listed_depthwise_kernel(subject: Subject) -> str:
    side = max(3, *subject.window.kernel) | 1
    if side <= 7 and subject.stride <= 2:
        return f"Pad the kernel with zeros to {side}x{side}: the result is the same."
    return "Use a 3x3, 5x5 or 7x7 kernel at stride 1 or 2, and retrain."


RULES = (
    Rule(
        id="conv-weights",
        ops="Conv ConvTranspose",
        fix="Store the weights in the model. Write a correlation of two computed tensors as MatMul.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="Convolution weights must be constant.",
                when=has_several_variables,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="conv-kernel",
        ops="Conv",
        fix=_RETRAIN_SMALL_KERNEL,
        limits=(
            Slow(
                releases="-9.2",
                sentence="At stride 1, TI validated kxk, 1xk and kx1 kernels, for k of 1, 3, 5 and 7.",
                when=_is_unvalidated_at_stride_1,
            ),
        ),
    ),
    Rule(
        id="conv-stride-2",
        ops="Conv",
        fix=f"{_STRIDE_BY_POOL} Or use a kernel of 7x7 at most, and retrain.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="At stride 2 the kernel may be 7x7 at most.",
                when=_is_large_at_stride_2,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="conv-stride-3",
        ops="Conv",
        fix=_RETRAIN_SMALL_KERNEL,
        limits=(
            Slow(releases="-9.2", sentence="TI's tables do not mention stride 3.", when=_has_stride_3, inferred=True),
            Refused(
                releases="10.0-10.1",
                lacks="conv_stride_3_on_10",
                sentence=_NO_3X3_AT_STRIDE_3,
                when=_is_3x3_at_stride_3,
            ),
            Refused(releases="11.0-", lacks="conv_stride_3", sentence=_NO_3X3_AT_STRIDE_3, when=_is_3x3_at_stride_3),
        ),
    ),
    Rule(
        id="conv-stride-4",
        ops="Conv",
        fix=_RETRAIN_SMALL_KERNEL,
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="Above stride 3, TI lists only an 11x11 kernel at stride 4 and patch embeddings.",
                when=_is_unlisted_past_stride_3,
            ),
        ),
    ),
    Rule(
        id="conv-even-kernel",
        ops="Conv",
        fix=_next_odd_kernel,
        limits=(
            Refused(
                releases="-9.2",
                sentence="Even kernels (2x2, 4x4, 6x6) are refused at stride 2.",
                when=_is_even_at_stride_2,
            ),
            Slow(
                releases="10.0-",
                sentence="TI's tables do not mention even kernels, and its optimiser calls them unimplemented.",
                when=_is_even,
                source="TI's ONNX model optimiser, README",
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="conv-patch",
        ops="Conv",
        fix="Reach the same stride with 3x3 convolutions at stride 2, and retrain.",
        limits=(
            Refused(
                releases="-9.0",
                sentence="A kernel as large as its stride (a patch embedding) is refused.",
                when=_is_patch_embedding_but_3x3,
            ),
            Slow(
                releases="9.1",
                sentence="Patch embeddings run about 30 times slower than TI's goal.",
                when=_is_patch_embedding,
                slowdown="patch_embedding_slowdown",
                fix="Use release 9.2 or later.",
                source=TRANSFORMERS,
            ),
        ),
    ),
    Rule(
        id="conv-unequal-strides",
        ops="Conv",
        fix=_STRIDE_BY_POOL,
        limits=(
            Refused(
                releases="-9.0",
                sentence=_EQUAL_STRIDES,
                when=_has_unequal_strides,
                fix="Use equal strides, and retrain.",  # these releases have no such pool either
            ),
            Refused(releases="10.0-", sentence=_EQUAL_STRIDES, when=_has_unequal_strides),
        ),
    ),
    Rule(
        id="conv-dilation",
        ops="Conv",
        fix=_STRIDE_BY_POOL,
        limits=(
            Refused(
                releases="-9.2", sentence="A dilated convolution must have stride 1.", when=_is_dilated_and_strided
            ),
        ),
    ),
    Rule(
        id="conv-padding",
        ops="Conv",
        fix="Drop the kernel's columns that only ever meet padding, which keeps the result; or use a larger input.",
        limits=(
            Refused(releases="10.0-11.1", sentence=_NO_WIDE_PADDING, when=_pads_past_width),
            Refused(releases="11.2-", lacks="wide_padding", sentence=_NO_WIDE_PADDING, when=_pads_past_width),
        ),
    ),
    Rule(
        id="deform-kernel",
        ops="DeformConv",
        fix="Use a 3x3 kernel at stride 1, and retrain.",
        limits=(
            Refused(
                releases="11.0-",
                sentence="Deformable convolution must be 3x3 at stride 1.",
                when=_is_not_3x3_at_stride_1,
            ),
        ),
    ),
    Rule(
        id="depthwise-kernel",
        ops="Conv",
        fix=_listed_depthwise_kernel,
        limits=(
            Slow(
                releases="-9.2",
                sentence="TI validated depthwise 3x3, 5x5 and 7x7 at stride 1, and 3x3 at stride 2.",
                when=_is_unvalidated_depthwise,
                fix="No change is needed unless the layer is slow.",
            ),
            Refused(
                releases="10.0-10.1",
                sentence=f"{_LISTED_DEPTHWISE}; in ONNX, also 1x1 at stride 2.",
                when=_is_unlisted_depthwise_but_1x1_at_stride_2,
            ),
            Refused(releases="11.0-11.1", sentence=f"{_LISTED_DEPTHWISE}.", when=_is_unlisted_depthwise),
            Refused(
                releases="11.2-",
                sentence=f"{_LISTED_DEPTHWISE}, or 1x3 at stride 1.",
                when=_is_unlisted_depthwise_but_1x3,
            ),
        ),
    ),
    Rule(
        id="depthwise-multiplier",
        ops="Conv",
        fix="Widen with a 1x1 convolution first, and retrain.",
        limits=(
            Refused(
                releases="-9.2",
                formats=TFLITE,
                sentence="TFLite's depth_multiplier must be 1, unless there is one channel.",
                when=_multiplies_channels,
            ),
        ),
    ),
)
