"""How TIDL quantises on one device and release, with the user's options, and what each rule rests on."""

from msgspec import Struct

from c7xsim.compiler.precision_scales import ASYMMETRIC, POWERS_OF_TWO, scale_type_of
from c7xsim.compiler.target import Target
from c7xsim.results.precision import SchemeRule

_QUANTISATION = "edgeai-tidl-tools, quantization.md"
_OPTIONS = "edgeai-tidl-tools, model_compilation.md"
_RUNNER = "edgeai-tidlrunner, rtwrapper/options"
_UNSTATED = "TI does not say how"

# The values of TI's accuracy_level.
_SIMPLE = 0
_BY_SWITCH = 9

_BIAS_STEP = 0.05
_LIBRARY_FRAMES, _LIBRARY_PASSES = 20, 50
_RUNNER_FRAMES, _RUNNER_PASSES = 12, 12
OUTLIER_SHARE = 1e-4  # assumed: the share of values at each end of a range that activation clipping drops


class Scheme(Struct, frozen=True):
    """The choices that decide how every tensor and weight is rounded."""

    scale_type: int
    depthwise_by_channel: bool
    narrow_bias: bool  # a bias has 16 bits
    clips_activations: bool
    clips_weights: bool
    bias_correction: float  # the share of the error in a layer's mean that calibration removes
    calibration_frames: int
    calibration_passes: int
    keeps_own_scales: bool  # those of a QDQ model

    @property
    def asymmetric(self) -> bool:
        """Tell whether tensors may have a zero point, and weights a scale for each channel."""
        return self.scale_type == ASYMMETRIC

    @property
    def weight_scales_are_powers_of_two(self) -> bool:
        return self.scale_type == POWERS_OF_TWO


def scheme_of(target: Target) -> Scheme:
    """Return the scheme that the options ask for, or else the one that TI advises for the device."""
    options = target.options
    level = options.accuracy_level

    def is_on(switch: bool | None, at_default_level: bool) -> bool:
        if level == _BY_SWITCH:
            return switch is not False
        return at_default_level and level != _SIMPLE

    frames, passes = (_RUNNER_FRAMES, _RUNNER_PASSES) if options.by_runner else (_LIBRARY_FRAMES, _LIBRARY_PASSES)
    if options.calibration_passes is not None:
        passes = max(options.calibration_passes, 0)
    bias_step = _BIAS_STEP if options.bias_step is None else options.bias_step
    return Scheme(
        scale_type=scale_type_of(target),
        depthwise_by_channel=level == _BY_SWITCH and bool(options.depthwise_by_channel),
        narrow_bias=bool(target.device.mma.bias_in_weights),
        clips_activations=is_on(options.clip_activations, at_default_level=False),
        clips_weights=is_on(options.clip_weights, at_default_level=True),
        bias_correction=1 - (1 - bias_step) ** passes if is_on(options.correct_biases, at_default_level=True) else 0,
        calibration_frames=max(options.calibration_frames or 0, 0) or frames,
        calibration_passes=passes,
        keeps_own_scales=options.prequantised is not False,
    )


def rules_of(scheme: Scheme, target: Target, has_own_scales: bool) -> tuple[SchemeRule, ...]:
    """State each rule of the scheme, with its status and its source."""
    rules = [_choice_of_scale_type(scheme, target)]

    def state(applies: object, status: str, source: str, text: str) -> None:
        if applies:
            rules.append(SchemeRule(text, status, source))

    is_simple = target.options.accuracy_level == _SIMPLE
    symmetric = not scheme.asymmetric
    state(
        has_own_scales,
        "documented",
        _QUANTISATION,
        "The model's own QDQ scales are kept, which needs prequantized_model: 1. Other tensors are calibrated.",
    )
    state(has_own_scales, "assumed", _UNSTATED, "At 16 bits, a tensor keeps its QDQ range, with 256 times the steps.")
    state(
        scheme.asymmetric,
        "documented",
        _QUANTISATION,
        "A tensor has one scale, and a zero point if its layer and all its readers can take one. "
        "Convolutions and inner products have a weight scale for each channel.",
    )
    state(
        symmetric,
        "documented" if is_simple or scheme.weight_scales_are_powers_of_two else "assumed",
        _QUANTISATION,
        "A tensor has one scale, which is a power of two, and no zero point.",
    )
    state(
        symmetric,
        "documented",
        _OPTIONS,
        f"A layer's weights share one scale{', a power of two' if scheme.weight_scales_are_powers_of_two else ''}.",
    )
    state(
        symmetric and scheme.depthwise_by_channel,
        "assumed",
        _OPTIONS,
        "channel_wise_quantization gives depthwise convolutions a weight scale for each channel.",
    )
    state(
        scheme.narrow_bias,
        "derived",
        _RUNNER,
        "A bias has 16 bits, and the weights' scale is coarsened until it fits. Its unit is taken to be one step of "
        "the input times one step of the weights.",
    )
    state(
        not scheme.clips_activations,
        "documented",
        _QUANTISATION,
        "A tensor's range runs from its least to its greatest value on the calibration frames.",
    )
    state(
        scheme.clips_activations,
        "assumed",
        _UNSTATED,
        f"Activation clipping drops {OUTLIER_SHARE:.2%} of a tensor's values at each end, on each frame.",
    )
    state(scheme.clips_weights, "assumed", _UNSTATED, "Weights are clipped where that makes their squared error least.")
    state(
        scheme.bias_correction,
        "assumed",
        _OPTIONS,
        f"Bias calibration removes {scheme.bias_correction:.0%} of the shift that a layer's rounded weights cause in "
        "its mean. TI's also corrects the shifts that earlier layers cause.",
    )
    state(
        True,
        "assumed",
        _UNSTATED,
        "Values round to the nearest step where a fused layer ends, and sums inside it are exact. A tensor that is "
        "never negative is unsigned. A layer that only moves data keeps its input's scale. Layers on the Arm are in "
        "float. A 16-bit tensor has a power of two for its scale, and no zero point.",
    )
    return tuple(rules)


def _choice_of_scale_type(scheme: Scheme, target: Target) -> SchemeRule:
    asked = target.options.scale_type
    start = f"quantization_scale_type is {scheme.scale_type}"
    if asked == scheme.scale_type:
        return SchemeRule(f"{start}, by the options or by the default of TI's library.", "documented", _OPTIONS)
    where = f"{target.device.name} with SDK {target.sdk}"
    if asked is None:
        return SchemeRule(f"{start}, as TI advises for {where}. Its library's own default is 0.", "assumed", _RUNNER)
    return SchemeRule(f"{start}, since {asked} does not apply to this model on {where}.", "assumed", _QUANTISATION)
