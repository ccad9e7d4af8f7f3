"""Limits of convolution and deconvolution."""

from c7xsim.compiler.rules.rule import TRANSFORMERS, Rule, Subject, Support

_SMALL_CORES = ("am62a", "am67a")
_VALIDATED = {(k, k) for k in (1, 3, 5, 7)} | {shape for k in (3, 5, 7) for shape in ((1, k), (k, 1))}
_SQUARE_3_5_7 = ((3, 3), (5, 5), (7, 7))
_RETRAIN_3X3 = "Use a 3x3 or 5x5 kernel at stride 1 or 2, and retrain."
_PAD_KERNEL = (
    "Pad the kernel with zeros to the next odd size (6x6 to 7x7), which keeps the result; or use 3x3 and retrain."
)
_RESIZE_INSTEAD = "Use Resize followed by a convolution, and retrain."


def _stride(s: Subject) -> int:
    return max(s.window.strides)


def _is_patch(s: Subject) -> bool:
    return s.window.kernel == s.window.strides and _stride(s) > 1 and s.window.groups == 1


def _is_even(s: Subject) -> bool:
    return any(side % 2 == 0 for side in s.window.kernel)


def _is_depthwise(s: Subject) -> bool:
    return s.window.groups == s.shape[1] == s.result[1] > 1


def _is_unlisted_depthwise(s: Subject, *also: tuple[tuple[int, int], int]) -> bool:
    listed = s.window.kernel in _SQUARE_3_5_7 and _stride(s) <= 2
    return _is_depthwise(s) and not listed and (s.window.kernel, _stride(s)) not in also


def _pads_past_width(s: Subject) -> bool:
    return max(s.window.pads[1::2]) > s.shape[-1]


def _is_3x3_stride_3(s: Subject) -> bool:
    return s.window.kernel == s.window.strides == (3, 3)


def _deconv_kernel(releases: str, *sides: int) -> Rule:
    names = ", ".join(f"{side}x{side}" for side in sides)
    support: Support = "slow" if releases.startswith("-") else "refused"
    return Rule(
        "deconv-kernel",
        "ConvTranspose",
        support,
        releases,
        f"Deconvolution kernels listed are {names}.",
        _RESIZE_INSTEAD,
        lambda s: s.window.kernel not in [(side, side) for side in sides],
    )


_DEPTHWISE = "Depthwise kernels must be 3x3, 5x5 or 7x7, at stride 1 or 2"
RULES = (
    Rule(
        "conv-weights",
        "Conv ConvTranspose",
        "refused",
        "8.0-",
        "Convolution weights must be constant.",
        "Write a correlation of two tensors as MatMul.",
        lambda s: len(s.variable_shapes) > 1,
        inferred=True,
    ),
    Rule(
        "conv-kernel",
        "Conv",
        "slow",
        "-9.2",
        "At stride 1, TI validated 1, 3, 5 and 7 as kernel sides.",
        _RETRAIN_3X3,
        lambda s: _stride(s) == 1 and s.window.kernel not in _VALIDATED,
    ),
    Rule(
        "conv-stride-2",
        "Conv",
        "refused",
        "8.0-",
        "At stride 2 the kernel may be 7x7 at most.",
        _RETRAIN_3X3,
        lambda s: _stride(s) == 2 and max(s.window.kernel) > 7,
        inferred=True,
    ),
    Rule(
        "conv-stride-3",
        "Conv",
        "slow",
        "-9.2",
        "TI's tables do not mention stride 3.",
        _RETRAIN_3X3,
        lambda s: _stride(s) == 3,
        inferred=True,
    ),
    Rule(
        "conv-stride-3",
        "Conv",
        "refused",
        "10.0-",
        "This device refuses 3x3 at stride 3.",
        _RETRAIN_3X3,
        _is_3x3_stride_3,
        chips=("am62a",),
    ),
    Rule(
        "conv-stride-3",
        "Conv",
        "refused",
        "11.0-",
        "This device refuses 3x3 at stride 3.",
        _RETRAIN_3X3,
        _is_3x3_stride_3,
        chips=("am67a",),
    ),
    Rule(
        "conv-stride-4",
        "Conv",
        "refused",
        "8.0-",
        "Past stride 3, only 11x11 at stride 4 and patch embeddings are listed.",
        _RETRAIN_3X3,
        lambda s: _stride(s) >= 4 and not _is_patch(s) and (s.window.kernel, _stride(s)) != ((11, 11), 4),
    ),
    Rule(
        "conv-even-kernel",
        "Conv",
        "refused",
        "-9.2",
        "Even kernels (2x2, 4x4, 6x6) are refused at stride 2.",
        _PAD_KERNEL,
        lambda s: _is_even(s) and _stride(s) == 2 and not _is_patch(s),
    ),
    Rule(
        "conv-even-kernel",
        "Conv",
        "slow",
        "10.0-",
        "The tables do not mention even kernels, and TI's optimiser calls them unimplemented.",
        _PAD_KERNEL,
        lambda s: _is_even(s) and not _is_patch(s),
        source="TI's ONNX model optimiser, README",
        inferred=True,
    ),
    Rule(
        "conv-patch",
        "Conv",
        "refused",
        "-9.0",
        "A kernel as large as its stride (a patch embedding) is refused.",
        _RETRAIN_3X3,
        lambda s: _is_patch(s) and _stride(s) != 3,
    ),
    Rule(
        "conv-patch",
        "Conv",
        "slow",
        "9.1",
        "Patch embeddings run about 30 times slower than TI's goal.",
        "Use 9.2 or later.",
        _is_patch,
        source=TRANSFORMERS,
        slowdown=30,
    ),
    *(
        Rule(
            "conv-unequal-strides",
            "Conv",
            "refused",
            releases,
            "Strides must be equal in height and width.",
            "Convolve at stride 1, then take a strided 1x1 MaxPool: the result is the same.",
            lambda s: len(set(s.window.strides)) > 1,
        )
        for releases in ("-9.0", "10.0-")
    ),
    Rule(
        "conv-dilation",
        "Conv",
        "refused",
        "-9.2",
        "Dilation needs stride 1.",
        "Move the stride to another layer.",
        lambda s: max(s.window.dilations) > 1 and _stride(s) > 1,
    ),
    Rule(
        "depthwise-kernel",
        "Conv",
        "slow",
        "-9.2",
        "TI validated depthwise 3x3, 5x5 and 7x7 at stride 1, and 3x3 at stride 2.",
        "None needed unless the layer is slow.",
        lambda s: _is_unlisted_depthwise(s) or (_is_depthwise(s) and _stride(s) == 2 and s.window.kernel != (3, 3)),
    ),
    Rule(
        "depthwise-kernel",
        "Conv",
        "refused",
        "10.0-10.1",
        f"{_DEPTHWISE}, or 1x1 at stride 2.",
        _RETRAIN_3X3,
        lambda s: _is_unlisted_depthwise(s, ((1, 1), 2)),
    ),
    Rule("depthwise-kernel", "Conv", "refused", "11.0-11.1", f"{_DEPTHWISE}.", _RETRAIN_3X3, _is_unlisted_depthwise),
    Rule(
        "depthwise-kernel",
        "Conv",
        "refused",
        "11.2-",
        f"{_DEPTHWISE}, or 1x3 at stride 1.",
        _RETRAIN_3X3,
        lambda s: _is_unlisted_depthwise(s, ((1, 3), 1)),
    ),
    Rule(
        "depthwise-multiplier",
        "Conv",
        "refused",
        "-9.2",
        "TFLite's depth_multiplier must be 1, unless there is one channel.",
        "Widen with a 1x1 convolution instead.",
        lambda s: s.node.file_op == "DEPTHWISE_CONV_2D" and 1 < s.shape[1] < s.result[1],
    ),
    *(
        Rule(
            "conv-padding",
            "Conv",
            "refused",
            releases,
            "Left and right padding may not exceed the input's width.",
            "Use a larger input, or a smaller kernel or dilation.",
            _pads_past_width,
            chips,
        )
        for releases, chips in (("10.0-11.1", ()), ("11.2-", _SMALL_CORES))
    ),
    Rule(
        "deconv-stride",
        "ConvTranspose",
        "refused",
        "8.0-",
        "Deconvolution must have stride 2.",
        _RESIZE_INSTEAD,
        lambda s: s.window.strides != (2, 2),
    ),
    Rule(
        "deconv-size",
        "ConvTranspose",
        "refused",
        "-8.5",
        "Deconvolution must exactly double the plane.",
        "Set its padding so that it does.",
        lambda s: s.result[2:] != tuple(2 * side for side in s.shape[2:]),
    ),
    _deconv_kernel("-9.2", 2, 4, 8),
    _deconv_kernel("10.0-10.1", 2, 3, 4),
    _deconv_kernel("11.0-11.1", 2, 4),
    _deconv_kernel("11.2-", 2, 3, 4),
    Rule(
        "deconv-groups",
        "ConvTranspose",
        "refused",
        "11.0-11.1",
        "Deconvolution may not be grouped.",
        _RESIZE_INSTEAD,
        lambda s: s.window.groups > 1,
    ),
    Rule(
        "deconv-dilation",
        "ConvTranspose",
        "refused",
        "11.2-",
        "Deconvolution may not be dilated.",
        _RESIZE_INSTEAD,
        lambda s: max(s.window.dilations) > 1,
    ),
    Rule(
        "deconv-16-bit",
        "ConvTranspose",
        "refused",
        "9.0-",
        "This device has no 16-bit deconvolution.",
        "Keep this layer at 8 bits.",
        lambda s: s.bits == 16,
        _SMALL_CORES,
    ),
    Rule(
        "deconv-slow",
        "ConvTranspose",
        "slow",
        "8.0-",
        "TI advises that Resize is faster than deconvolution.",
        _RESIZE_INSTEAD,
    ),
    Rule(
        "deform-kernel",
        "DeformConv",
        "refused",
        "11.0-",
        "Deformable convolution must be 3x3 at stride 1.",
        _RETRAIN_3X3,
        lambda s: (s.window.kernel, _stride(s)) != ((3, 3), 1),
    ),
)
