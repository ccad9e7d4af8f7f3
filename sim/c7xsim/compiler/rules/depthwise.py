"""Limits of depthwise convolution."""

from c7xsim.compiler.rules.rule import TFLITE, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject

_LISTED_KERNELS = ((3, 3), (5, 5), (7, 7))
_LISTED = "Depthwise kernels must be 3x3, 5x5 or 7x7, at stride 1 or 2"


def _has_one_filter_a_channel(subject: Subject) -> bool:
    """TI's tables take a depthwise layer that multiplies its channels for a grouped one."""
    channels = subject.shape[1]
    return subject.window.is_depthwise(channels) and subject.result[1] == channels


def _is_unlisted(subject: Subject) -> bool:
    is_listed = subject.window.kernel in _LISTED_KERNELS and subject.stride <= 2
    return _has_one_filter_a_channel(subject) and not is_listed


def _is_unvalidated(subject: Subject) -> bool:
    is_large_and_strided = subject.stride == 2 and subject.window.kernel != (3, 3)
    return _is_unlisted(subject) or (_has_one_filter_a_channel(subject) and is_large_and_strided)


def _is_unlisted_but_1x1_at_stride_2(subject: Subject) -> bool:
    is_extra = subject.format == "onnx" and subject.window.kernel == (1, 1) and subject.stride == 2
    return _is_unlisted(subject) and not is_extra


def _is_unlisted_but_1x3(subject: Subject) -> bool:
    is_extra = subject.window.kernel == (1, 3) and subject.stride == 1
    return _is_unlisted(subject) and not is_extra


def _multiplies_channels(subject: Subject) -> bool:
    return subject.node.file_op == "DEPTHWISE_CONV_2D" and 1 < subject.shape[1] < subject.result[1]


def _listed_kernel(subject: Subject) -> str:
    side = max(3, *subject.window.kernel) | 1
    if side <= 7 and subject.stride <= 2:
        return f"Pad the kernel with zeros to {side}x{side}: the result is the same."
    return "Use a 3x3, 5x5 or 7x7 kernel at stride 1 or 2, and retrain."


RULES = (
    Rule(
        id="depthwise-kernel",
        ops="Conv",
        fix=_listed_kernel,
        limits=(
            Slow(
                releases="-9.2",
                sentence="TI validated depthwise 3x3, 5x5 and 7x7 at stride 1, and 3x3 at stride 2.",
                when=_is_unvalidated,
                fix="None needed unless the layer is slow.",
            ),
            Refused(
                releases="10.0-10.1",
                sentence=f"{_LISTED}; in ONNX, also 1x1 at stride 2.",
                when=_is_unlisted_but_1x1_at_stride_2,
            ),
            Refused(releases="11.0-11.1", sentence=f"{_LISTED}.", when=_is_unlisted),
            Refused(releases="11.2-", sentence=f"{_LISTED}, or 1x3 at stride 1.", when=_is_unlisted_but_1x3),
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
