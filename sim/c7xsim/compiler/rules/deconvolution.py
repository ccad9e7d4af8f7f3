"""Limits of transposed convolution."""

from collections.abc import Callable

from c7xsim.compiler.rules.rule import EVERY_RELEASE, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject, is_16_bit

_RESIZE_INSTEAD = "Use Resize followed by a convolution, and retrain."


def _is_not_stride_2(subject: Subject) -> bool:
    return subject.window.strides != (2, 2)


def _does_not_double(subject: Subject) -> bool:
    height, width = subject.shape[2:]
    return subject.result[2:] != (2 * height, 2 * width)


def _side_is_none_of(*sides: int) -> Callable[[Subject], bool]:
    def is_unlisted(subject: Subject) -> bool:
        height, width = subject.window.kernel
        return height != width or height not in sides

    return is_unlisted


def _is_grouped(subject: Subject) -> bool:
    return subject.window.groups > 1


def _is_dilated(subject: Subject) -> bool:
    return max(subject.window.dilations) > 1


RULES = (
    Rule(
        id="deconv-stride",
        ops="ConvTranspose",
        fix=_RESIZE_INSTEAD,
        limits=(Refused(releases=EVERY_RELEASE, sentence="Deconvolution must have stride 2.", when=_is_not_stride_2),),
    ),
    Rule(
        id="deconv-size",
        ops="ConvTranspose",
        fix="Use a 2x2 kernel without padding, or 4x4 with padding 1, at stride 2; and retrain.",
        limits=(
            Refused(releases="-8.5", sentence="Deconvolution must exactly double the plane.", when=_does_not_double),
        ),
    ),
    Rule(
        id="deconv-kernel",
        ops="ConvTranspose",
        fix=_RESIZE_INSTEAD,
        limits=(
            Slow(
                releases="-9.2",
                sentence="Deconvolution kernels listed are 2x2, 4x4, 8x8.",
                when=_side_is_none_of(2, 4, 8),
            ),
            Refused(
                releases="10.0-10.1 11.2-",
                sentence="Deconvolution kernels listed are 2x2, 3x3, 4x4.",
                when=_side_is_none_of(2, 3, 4),
            ),
            Refused(
                releases="11.0-11.1",
                sentence="Deconvolution kernels listed are 2x2, 4x4.",
                when=_side_is_none_of(2, 4),
            ),
        ),
    ),
    Rule(
        id="deconv-groups",
        ops="ConvTranspose",
        fix="Write it with one group, and zeros for the weights between groups: the result is the same.",
        limits=(Refused(releases="11.0-11.1", sentence="Deconvolution may not be grouped.", when=_is_grouped),),
    ),
    Rule(
        id="deconv-dilation",
        ops="ConvTranspose",
        fix=_RESIZE_INSTEAD,
        limits=(Refused(releases="11.2-", sentence="Deconvolution may not be dilated.", when=_is_dilated),),
    ),
    Rule(
        id="deconv-16-bit",
        ops="ConvTranspose",
        fix="Keep this layer at 8 bits.",
        limits=(
            Refused(
                releases="9.0-",
                lacks="deconv_16_bit",
                sentence="This device has no 16-bit deconvolution.",
                when=is_16_bit,
            ),
        ),
    ),
    Rule(
        id="deconv-slow",
        ops="ConvTranspose",
        fix=_RESIZE_INSTEAD,
        limits=(Slow(releases=EVERY_RELEASE, sentence="TI advises that Resize is faster than deconvolution."),),
    ),
)
