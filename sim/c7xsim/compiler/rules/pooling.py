"""Limits of pooling."""

from math import prod

from c7xsim.compiler.rules.rule import EVERY_RELEASE, SEEN_ON_9_0, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import Subject
from c7xsim.targets.behaviour import LARGEST_GLOBAL_POOL_PIXELS

_POOLS = "MaxPool AveragePool"
_SEEN_REFUSED = (
    "TI's operator tables list no kernel above 3x3; users saw 5x5 refused on TDA4VM 8.2 and 11.0 and AM62A 11.2"
)
_SMALL_POOL = "Use square pools of 2x2 or 3x3, at stride 1 or 2, and retrain."


def _is_large(subject: Subject) -> bool:
    return max(subject.window.kernel) > 3


def _is_4x4(subject: Subject) -> bool:
    return max(subject.window.kernel) == 4


def _is_above_4x4(subject: Subject) -> bool:
    return max(subject.window.kernel) > 4


def _is_large_but_5x5_max(subject: Subject) -> bool:
    was_seen_accepted = subject.node.op == "MaxPool" and subject.window.kernel == (5, 5) and subject.stride == 1
    return _is_large(subject) and not was_seen_accepted


def _is_oblong(subject: Subject) -> bool:
    """Return whether the pool's kernel or strides differ between height and width."""
    window = subject.window
    return not _is_large(subject) and (len(set(window.kernel)) > 1 or len(set(window.strides)) > 1)


def _is_oblong_and_unlisted(subject: Subject) -> bool:
    kernel, strides = subject.window.kernel, subject.window.strides
    if kernel == (1, 1):
        is_listed = subject.stride <= 2
    elif kernel[0] == 1:
        is_listed = strides == (1, 2)
    else:
        is_listed = kernel[1] == 1 and strides == (2, 1)
    return _is_oblong(subject) and not (is_listed and subject.node.op == "MaxPool")


def _is_square_past_stride_2(subject: Subject) -> bool:
    return subject.stride > 2 and not _is_large(subject) and not _is_oblong(subject)


def _is_1x1(subject: Subject) -> bool:
    return subject.window.kernel == (1, 1)


def _is_2x2_at_stride_1(subject: Subject) -> bool:
    return subject.window.kernel == (2, 2) and subject.stride == 1


def _is_dilated_or_column_major(subject: Subject) -> bool:
    return max(subject.window.dilations) > 1 or bool(subject.operation.attr("storage_order"))


def _gives_indices(subject: Subject) -> bool:
    return any(subject.node.outputs[1:])


def _has_large_plane(subject: Subject) -> bool:
    return prod(subject.shape[2:]) > LARGEST_GLOBAL_POOL_PIXELS


def _smaller_pools(subject: Subject) -> str:
    height, width = subject.window.kernel
    is_odd_square = height == width and height % 2 == 1
    if subject.node.op == "MaxPool" and is_odd_square and subject.stride == 1:
        return "Replace a k x k stride-1 MaxPool with (k-1)/2 chained 3x3 pools (two for 5x5): the result is the same."
    if subject.node.op == "MaxPool" and height == width and subject.stride == 2:
        return "Chain 3x3 and 2x2 pools of the same reach, with the stride on the last: the result is the same."
    if subject.window.kernel == subject.window.strides and height == width and height.bit_count() == 1:
        return "Chain 2x2 pools at stride 2: the result is the same."
    if subject.node.op == "AveragePool" and max(height, width) <= 7 and subject.stride <= 2:
        return "Write it as a depthwise convolution of equal weights: the result is the same, if padding is counted."
    return _SMALL_POOL


_ONLY_TO_3X3 = "Pooling kernels above 3x3 are refused."

RULES = (
    Rule(
        id="pool-kernel",
        ops=_POOLS,
        fix=_smaller_pools,
        limits=(
            Slow(releases="-8.5", sentence="4x4 pooling is not optimised.", when=_is_4x4),
            Refused(
                releases="-8.5",
                sentence="Pooling kernels above 4x4 are refused.",
                when=_is_above_4x4,
                source=_SEEN_REFUSED,
                inferred=True,
            ),
            Refused(releases="8.6-11.1", sentence=_ONLY_TO_3X3, when=_is_large, source=_SEEN_REFUSED, inferred=True),
            Refused(
                releases="11.2-",
                lacks="max_pool_5x5",
                sentence=_ONLY_TO_3X3,
                when=_is_large,
                source=_SEEN_REFUSED,
                inferred=True,
            ),
            Refused(
                releases="11.2-",
                has="max_pool_5x5",
                sentence="Of pools above 3x3, only a 5x5 stride-1 MaxPool is known to be accepted.",
                when=_is_large_but_5x5_max,
                source="github.com/inhandnet/mo-62a, TIDL 11_02_17_00 upgrade notes",
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="pool-shape",
        ops=_POOLS,
        fix=_SMALL_POOL,
        limits=(
            Refused(
                releases="-9.1",
                sentence="Only square pools are listed, and on 9.0 a 2x1 MaxPool was seen to stay on the Arm.",
                when=_is_oblong,
                source=SEEN_ON_9_0,
                inferred=True,
            ),
            Refused(
                releases="9.2-",
                sentence="A non-square pool must be a MaxPool: 1x1, or 1xk or kx1 at stride 2 along its length.",
                when=_is_oblong_and_unlisted,
                inferred=True,
            ),
            Slow(releases="-9.2", sentence="TI validated pools at stride 1 or 2.", when=_is_square_past_stride_2),
            Refused(releases="10.0-", sentence="Pools must have stride 1 or 2.", when=_is_square_past_stride_2),
            Refused(
                releases="-8.5",
                ops="AveragePool",
                sentence="1x1 pooling is listed for MaxPool only.",
                when=_is_1x1,
                fix="Use a 1x1 MaxPool: the result is the same.",
            ),
            Slow(
                releases="11.2-",
                sentence="TI did not validate 2x2 at stride 1.",
                when=_is_2x2_at_stride_1,
                fix="Check its results on the board, or use 3x3 and retrain.",
            ),
        ),
    ),
    Rule(
        id="pool-options",
        ops=_POOLS,
        fix="Set storage_order to 0. In place of a dilated pool, use an undilated one and retrain.",
        limits=(
            Refused(
                releases="11.0-",
                sentence="Pooling may not be dilated, and storage_order must be 0.",
                when=_is_dilated_or_column_major,
            ),
        ),
    ),
    Rule(
        id="pool-indices",
        ops="MaxPool",
        fix="Export without the indices. If MaxUnpool reads them, upsample with Resize instead, and retrain.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                sentence="TIDL does not compute the indices output of a MaxPool.",
                when=_gives_indices,
                inferred=True,
            ),
        ),
    ),
    Rule(
        id="global-pool-plane",
        ops="GlobalAveragePool",
        fix="Put 2x2 stride-2 average pools before it: on even planes the result is the same.",
        limits=(
            Slow(
                releases="10.0-11.1",
                sentence=f"Global pooling of more than {LARGEST_GLOBAL_POOL_PIXELS} pixels is slow.",
                when=_has_large_plane,
            ),
            Refused(
                releases="11.2-",
                sentence=f"Global pooling takes {LARGEST_GLOBAL_POOL_PIXELS} pixels at most.",
                when=_has_large_plane,
            ),
        ),
    ),
)
