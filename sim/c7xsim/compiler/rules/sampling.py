"""Limits of pooling and resizing."""

from math import prod

from c7xsim.compiler.rules.rule import Rule, Subject

_POOLS = "MaxPool AveragePool"
_POOL_SOURCE = (
    "TI's operator tables list no kernel above 3x3; users saw 5x5 refused on TDA4VM 8.2 and 11.0 and AM62A 11.2"
)
_CHAIN = "Replace a k x k stride-1 MaxPool with (k-1)/2 chained 3x3 pools (two for 5x5): the result is the same."
_SMALL_POOL = "Use square pools of 2x2 or 3x3, at stride 1 or 2."
_DOUBLE = "Resize by 2, 4 or 8, by choosing an input size at which the feature maps halve exactly."


def _is_large(s: Subject, most: int = 3) -> bool:
    return max(s.window.kernel) > most


def _is_odd_shaped(s: Subject) -> bool:
    (height, width), strides = s.window.kernel, s.window.strides
    return not _is_large(s) and (height != width or strides not in ((1, 1), (2, 2)))


def _is_listed_from_9_2(s: Subject) -> bool:
    kernel, strides = s.window.kernel, s.window.strides
    along_kernel = 1 in kernel and strides == tuple(1 if side == 1 else 2 for side in kernel)
    return s.node.op == "MaxPool" and (along_kernel or (kernel == (1, 1) and max(strides) <= 2))


def scales(s: Subject) -> list[float]:
    return [after / before for before, after in zip(s.shape[-2:], s.result[-2:], strict=True)]


def _is_not_doubling(s: Subject) -> bool:
    return any(not scale.is_integer() or int(scale).bit_count() != 1 for scale in scales(s))


def _by_sizes(s: Subject) -> bool:
    return (s.operation.has(3) or "sizes" in s.node.attrs) and not s.operation.attr("by_scales")


def _is_unequal(s: Subject) -> bool:
    return len(set(scales(s))) > 1 and not _is_not_doubling(s)


def _samples_otherwise(s: Subject) -> bool:
    nearest, rounding = (
        s.operation.attr("mode", "nearest") == "nearest",
        s.operation.attr("nearest_mode", "round_prefer_floor"),
    )
    match s.operation.attr("coordinate_transformation_mode", "half_pixel"):
        case "half_pixel" | "pytorch_half_pixel":
            return bool(nearest and rounding != "round_prefer_ceil")
        case "asymmetric":
            return not (nearest and rounding == "floor")
    return True


def _large_pool(releases: str, chips: tuple[str, ...] = (), most: int = 3) -> tuple[Rule, ...]:
    return tuple(
        Rule(
            "pool-kernel",
            op,
            "refused",
            releases,
            "Pooling kernels above 3x3 are refused.",
            fix,
            lambda s: _is_large(s, most),
            chips,
            _POOL_SOURCE,
            inferred=True,
        )
        for op, fix in (("MaxPool", _CHAIN), ("AveragePool", "Chain 2x2 or 3x3 pools, or use a depthwise convolution."))
    )


RULES = (
    *_large_pool("-8.5", most=4),
    *_large_pool("8.6-11.1"),
    *_large_pool("11.2-", ("tda4vm", "am69a", "am62a", "am67a")),
    Rule(
        "pool-kernel",
        _POOLS,
        "refused",
        "11.2-",
        "Of pools above 3x3, only a 5x5 stride-1 MaxPool is known to be accepted.",
        _CHAIN,
        lambda s: _is_large(s) and (s.node.op, *s.window[:2]) != ("MaxPool", (5, 5), (1, 1)),
        ("am68a",),
        "inhandnet/mo-62a, TIDL 11_02_17_00 upgrade notes",
        inferred=True,
    ),
    Rule(
        "pool-kernel",
        _POOLS,
        "slow",
        "-8.5",
        "4x4 pooling is not optimised.",
        _SMALL_POOL,
        lambda s: max(s.window.kernel) == 4,
    ),
    Rule(
        "pool-shape", _POOLS, "slow", "-9.1", "TI validated square pools at stride 1 or 2.", _SMALL_POOL, _is_odd_shaped
    ),
    Rule(
        "pool-shape",
        _POOLS,
        "slow",
        "9.2",
        "TI did not validate this pool's kernel and strides.",
        _SMALL_POOL,
        lambda s: _is_odd_shaped(s) and not _is_listed_from_9_2(s),
    ),
    Rule(
        "pool-shape",
        _POOLS,
        "refused",
        "10.0-",
        "This pool's kernel and strides are not listed.",
        _SMALL_POOL,
        lambda s: _is_odd_shaped(s) and not _is_listed_from_9_2(s),
    ),
    Rule(
        "pool-shape",
        "AveragePool",
        "refused",
        "-8.5",
        "1x1 pooling is listed for MaxPool only.",
        "Use a 1x1 MaxPool: the result is the same.",
        lambda s: s.window.kernel == (1, 1),
    ),
    Rule(
        "pool-shape",
        _POOLS,
        "slow",
        "11.2-",
        "TI did not validate 2x2 at stride 1.",
        "Use 3x3.",
        lambda s: s.window[:2] == ((2, 2), (1, 1)),
    ),
    Rule(
        "pool-options",
        _POOLS,
        "refused",
        "11.0-",
        "Pooling may not be dilated, and storage_order must be 0.",
        _SMALL_POOL,
        lambda s: max(s.window.dilations) > 1 or s.operation.attr("storage_order"),
    ),
    Rule(
        "pool-indices",
        "MaxPool",
        "refused",
        "8.0-",
        "MaxPool may have one output; its indices are not given.",
        "Upsample with Resize instead of MaxUnpool.",
        lambda s: any(s.node.outputs[1:]),
        inferred=True,
    ),
    Rule(
        "global-pool-plane",
        "GlobalAveragePool",
        "slow",
        "10.0-11.1",
        "Global pooling of more than 1024 pixels is slow.",
        "Put 2x2 average pools before it.",
        lambda s: prod(s.shape[2:]) > 1024,
    ),
    Rule(
        "global-pool-plane",
        "GlobalAveragePool",
        "refused",
        "11.2-",
        "Global pooling takes 1024 pixels at most.",
        "Put 2x2 stride-2 average pools before it: on even planes the result is the same.",
        lambda s: prod(s.shape[2:]) > 1024,
    ),
    Rule(
        "resize-mode",
        "Resize",
        "refused",
        "8.0-",
        "Resize must be nearest or linear, on height and width, without antialiasing.",
        "Use nearest or linear.",
        lambda s: (
            s.operation.attr("mode") == "cubic"
            or s.operation.attr("antialias")
            or len(s.shape) != 4
            or s.shape[:2] != s.result[:2]
        ),
    ),
    *(
        Rule(
            "resize-scale",
            "Resize",
            "refused",
            releases,
            "Resize must enlarge by a power of 2.",
            _DOUBLE,
            _is_not_doubling,
        )
        for releases in ("-9.1", "11.0-")
    ),
    Rule(
        "resize-scale",
        "Resize",
        "refused",
        "9.2-10.1",
        "Resize by scales must enlarge by a power of 2.",
        _DOUBLE,
        lambda s: _is_not_doubling(s) and not _by_sizes(s),
        inferred=True,
    ),
    Rule(
        "resize-scale",
        "Resize",
        "unsafe",
        "9.2-10.1",
        "A Resize to sizes that are no power-of-2 multiple is accepted with a notice, though TI's table excludes it; "
        "the one user's log that shows this also has a zero-dimension error.",
        _DOUBLE,
        lambda s: _is_not_doubling(s) and _by_sizes(s),
        source="a YOLACT compile log on TI's forum (9.2)",
        inferred=True,
    ),
    *(
        Rule(
            "resize-unequal", "Resize", "refused", releases, "Height and width must scale alike.", _DOUBLE, _is_unequal
        )
        for releases in ("-9.0", "11.0-")
    ),
    Rule(
        "resize-unequal",
        "Resize",
        "slow",
        "9.1-10.1",
        "Unequal scales are accepted, but not optimised.",
        _DOUBLE,
        _is_unequal,
        source="a YOLACT compile log on TI's forum (9.2)",
        inferred=True,
    ),
    Rule(
        "resize-sampling",
        "Resize",
        "refused",
        "11.0-",
        "Resize must be half_pixel (nearest: with round_prefer_ceil), or asymmetric with nearest and floor.",
        "Export with align_corners=False, at opset 11 or later.",
        lambda s: s.from_onnx and _samples_otherwise(s),
    ),
    Rule(
        "grid-sample",
        "GridSample",
        "refused",
        "10.0-10.1",
        "GridSample must be nearest, on a constant grid.",
        "Use 11.0 or later.",
        lambda s: s.operation.attr("mode") != "nearest" or len(s.variable_shapes) > 1,
    ),
    Rule(
        "grid-sample",
        "GridSample",
        "refused",
        "11.0-",
        "GridSample must be two-dimensional, and nearest or bilinear.",
        "Use bilinear.",
        lambda s: "cubic" in s.operation.attr("mode", "") or len(s.shape) != 4,
    ),
)
