"""Limits of the operators that enlarge an image: transposed convolution and Resize."""

from collections.abc import Callable

from c7xsim.compiler.rules.rule import ALL_BUT_TFLITE, EVERY_RELEASE, ONNX, TFLITE, Refused, Rule, Slow, Unsafe
from c7xsim.compiler.rules.subject import Subject, is_16_bit
from c7xsim.graph.shapes.windows import is_by_sizes

_RESIZE_INSTEAD = "Use Resize followed by a convolution, and retrain."
_YOLACT_LOG = "a YOLACT compile log on TI's forum (9.2)"


def _is_not_stride_2(subject: Subject) -> bool:
    return subject.window.strides != (2, 2)


def _does_not_double(subject: Subject) -> bool:
    height, width = subject.shape[2:]
    return subject.result[2:] != (2 * height, 2 * width)


def _strides_by_2_without_doubling(subject: Subject) -> bool:
    return not _is_not_stride_2(subject) and _does_not_double(subject)


def _side_is_none_of(*sides: int) -> Callable[[Subject], bool]:
    def is_unlisted(subject: Subject) -> bool:
        height, width = subject.window.kernel
        return height != width or height not in sides

    return is_unlisted


def _is_grouped(subject: Subject) -> bool:
    return subject.window.groups > 1


def _is_dilated(subject: Subject) -> bool:
    return max(subject.window.dilations) > 1


def _scales(subject: Subject) -> list[float]:
    """Return the factors by which a Resize scales the height and the width."""
    return [after / before for before, after in zip(subject.shape[-2:], subject.result[-2:], strict=True)]


def _is_not_doubling(subject: Subject) -> bool:
    return any(not scale.is_integer() or int(scale).bit_count() != 1 for scale in _scales(subject))


def _is_by_sizes(subject: Subject) -> bool:
    return is_by_sizes(subject.operation) and not subject.operation.attr("by_scales")


def _is_not_doubling_by_sizes(subject: Subject) -> bool:
    return _is_not_doubling(subject) and _is_by_sizes(subject)


def _is_not_doubling_by_scales(subject: Subject) -> bool:
    return _is_not_doubling(subject) and not _is_by_sizes(subject)


def _doubles_unequally(subject: Subject) -> bool:
    return len(set(_scales(subject))) > 1 and not _is_not_doubling(subject)


def _is_cubic_or_antialiased(subject: Subject) -> bool:
    return subject.operation.attr("mode") == "cubic" or bool(subject.operation.attr("antialias"))


def _resizes_more_than_planes(subject: Subject) -> bool:
    return len(subject.shape) != 4 or subject.shape[:2] != subject.result[:2]


def _keeps_aspect_ratio(subject: Subject) -> bool:
    return bool(subject.operation.attr("keep_aspect_ratio_policy", "stretch") != "stretch")


def _excludes_outside(subject: Subject) -> bool:
    return bool(subject.operation.attr("exclude_outside"))


def _is_of_opset_13(subject: Subject) -> bool:
    return subject.model.opset >= 13


def _is_nearest(subject: Subject) -> bool:
    return bool(subject.operation.attr("mode", "nearest") == "nearest")


def _coordinates(subject: Subject) -> str:
    return str(subject.operation.attr("coordinate_transformation_mode", "half_pixel"))


def _rounding(subject: Subject) -> str:
    return str(subject.operation.attr("nearest_mode", "round_prefer_floor"))


def _samples_otherwise(subject: Subject) -> bool:
    if subject.node.file_op:  # Upsample, or Resize below opset 11, has none of the attributes that TI's table limits
        return False
    if _coordinates(subject) in ("half_pixel", "pytorch_half_pixel"):
        return _is_nearest(subject) and _rounding(subject) != "round_prefer_ceil"
    return not (_coordinates(subject) == "asymmetric" and _is_nearest(subject) and _rounding(subject) == "floor")


def _listed_sampling(subject: Subject) -> str:
    if not _is_nearest(subject):
        return "Export with align_corners=False (half_pixel). The values shift a little, so check the accuracy."
    setting = "Set coordinate_transformation_mode to asymmetric, and nearest_mode to floor"
    repeats_pixels = "half_pixel" in _coordinates(subject) and _rounding(subject).startswith("round")
    if repeats_pixels and not _is_not_doubling(subject):
        return f"{setting}: at this scale the result is the same."
    return f"{setting}. Pixels may shift by one, so check the accuracy."


def _doubling_scale(subject: Subject) -> str:
    if min(_scales(subject)) < 1:
        return "Shrink with a pool or a convolution at stride 2, and retrain."
    if _is_by_sizes(subject):
        return "Resize by 2, 4 or 8, by choosing an input size at which the feature maps halve exactly."
    return "Resize by 2, 4 or 8, and retrain."


_POWER_OF_2 = "Resize must enlarge by a power of 2."
_ALIKE = "Height and width must scale alike."
_UNEQUAL_IS_SLOW = "Unequal scales are accepted, but not optimised."

RESIZE_SCALE = Rule(
    id="resize-scale",
    ops="Resize",
    fix=_doubling_scale,
    limits=(
        Refused(releases="-9.1", sentence=_POWER_OF_2, when=_is_not_doubling),
        Refused(
            releases="9.2-10.1",
            sentence="Resize by scales must enlarge by a power of 2.",
            when=_is_not_doubling_by_scales,
            inferred=True,
        ),
        Unsafe(
            releases="9.2-10.1",
            sentence="A Resize to sizes that are no power-of-2 multiple is accepted with a notice, though TI's "
            "table excludes it; the one user's log that shows this also has a zero-dimension error.",
            when=_is_not_doubling_by_sizes,
            source=_YOLACT_LOG,
            inferred=True,
        ),
        Refused(releases="11.0-", formats=ALL_BUT_TFLITE, sentence=_POWER_OF_2, when=_is_not_doubling),
        Unsafe(
            releases="11.0-",
            formats=TFLITE,
            sentence="The TFLite table states no scale, but TI lists only powers of 2 for the same layer in ONNX.",
            when=_is_not_doubling,
            inferred=True,
        ),
    ),
)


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
            Refused(
                releases="-8.5",
                sentence="Deconvolution must exactly double the height and the width.",
                when=_does_not_double,
            ),
            Unsafe(
                releases="11.0-",
                sentence="TI's TVM flow declines a stride-2 deconvolution that does not exactly double the height and "
                "the width, since one gave wrong output on AM67A. The release is not stated.",
                when=_strides_by_2_without_doubling,
                source="github.com/TexasInstruments-Sandbox/tvm, commit 94ebd67",
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="deconv-kernel",
        ops="ConvTranspose",
        fix=_RESIZE_INSTEAD,
        limits=(
            Slow(
                releases="-9.2",
                sentence="TI lists only 2x2, 4x4 and 8x8 kernels for deconvolution.",
                when=_side_is_none_of(2, 4, 8),
            ),
            Refused(
                releases="10.0-10.1 11.2-",
                sentence="TI lists only 2x2, 3x3 and 4x4 kernels for deconvolution.",
                when=_side_is_none_of(2, 3, 4),
            ),
            Refused(
                releases="11.0-11.1",
                sentence="TI lists only 2x2 and 4x4 kernels for deconvolution.",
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
    Rule(
        id="resize-opset",
        ops="Resize",
        fix="Export at opset 11.",
        limits=(
            Refused(
                releases="-9.0",
                formats=ONNX,
                sentence="On 8.5 and 8.6, a user's Resize was refused at opset 13 and accepted at opset 11.",
                when=_is_of_opset_13,
                source="github.com/Arrowes/Blog",
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="resize-mode",
        ops="Resize",
        fix="Use nearest or linear without antialiasing, and check the accuracy.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="Resize must be nearest or linear, without antialiasing.",
                when=_is_cubic_or_antialiased,
            ),
            Refused(
                releases=EVERY_RELEASE,
                sentence="Resize may change only the height and width of a tensor of four axes.",
                when=_resizes_more_than_planes,
                fix="Reshape or transpose first, so that the resized axes are the last two of four.",
            ),
            Refused(
                releases="10.0-",
                sentence="Resize's keep_aspect_ratio_policy must be stretch.",
                when=_keeps_aspect_ratio,
                fix="Give the Resize its resulting sizes, with the policy stretch: the result is the same.",
            ),
            Refused(
                releases="11.0-",
                sentence="Resize's exclude_outside must be 0.",
                when=_excludes_outside,
                fix="Set exclude_outside to 0. Only the border can change.",
            ),
        ),
    ),
    RESIZE_SCALE,
    Rule(
        id="resize-unequal",
        ops="Resize",
        fix="Scale height and width by the same power of 2, and retrain.",
        limits=(
            Refused(releases="-9.0", sentence=_ALIKE, when=_doubles_unequally),
            Slow(
                releases="9.1-10.1",
                sentence=_UNEQUAL_IS_SLOW,
                when=_doubles_unequally,
                source=_YOLACT_LOG,
                inferred=True,
            ),
            Refused(releases="11.0-", formats=ALL_BUT_TFLITE, sentence=_ALIKE, when=_doubles_unequally),
            Slow(
                releases="11.0-",
                formats=TFLITE,
                sentence=_UNEQUAL_IS_SLOW,
                when=_doubles_unequally,
                source=_YOLACT_LOG,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="resize-sampling",
        ops="Resize",
        fix=_listed_sampling,
        limits=(
            Refused(
                releases="11.0-",
                formats=ONNX,
                sentence="Resize must sample at half_pixel (with round_prefer_ceil if it is nearest), "
                "or be asymmetric, nearest and floor.",
                when=_samples_otherwise,
            ),
        ),
    ),
)
