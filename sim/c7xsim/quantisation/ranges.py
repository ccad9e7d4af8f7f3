"""Measure the network's float tensors on the calibration frames."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array
from c7xsim.quantisation.network import FloatNetwork
from c7xsim.quantisation.runtime import Session
from c7xsim.readers.frames import Frame

_QUIET_SHARE = 0.1


class Range(Struct, frozen=True, eq=False):
    """What one tensor held on all the frames."""

    least: float
    greatest: float
    power: float  # the mean of the squares
    quiet_size: float  # the root mean square over the channels, which a tenth of a frame's pixels or tokens are under
    channel_peaks: Array
    mean: "Array | None"  # of each element over the frames, if it was asked for

    @property
    def peak(self) -> float:
        return max(-self.least, self.greatest)


def measure_ranges(
    network: FloatNetwork,
    frames: Iterable[Frame],
    channel_axes: Mapping[str, int],
    with_means: Collection[str] = (),
    outlier_share: float = 0,
) -> dict[str, Range]:
    """Measure the tensors of `channel_axes`. Only one frame's tensors are in memory at a time."""
    session = Session(network.proto, list(channel_axes), network.model.origin)
    ranges: dict[str, Range] = {}
    for count, frame in enumerate(frames, 1):
        for name, values in session.run(frame).items():
            latest = _range_of(values, channel_axes[name], name in with_means, outlier_share)
            ranges[name] = _joined(ranges[name], latest, 1 / count) if name in ranges else latest
    return ranges


def peaks_along(values: Array, axis: int) -> Array:
    """Return the largest magnitude at each index of the axis."""
    values = np.atleast_1d(values)
    others = tuple(other for other in range(values.ndim) if other != axis % values.ndim)
    return np.asarray(abs(values).max(axis=others))


def _range_of(values: Array, channel_axis: int, with_mean: bool, outlier_share: float) -> Range:
    least, greatest = values.min(), values.max()
    if not np.isfinite([least, greatest]).all():  # an attention mask may hold minus infinity
        return _range_of(np.nan_to_num(values, posinf=0, neginf=0), channel_axis, with_mean, outlier_share)
    if outlier_share:
        least, greatest = np.quantile(values, [outlier_share, 1 - outlier_share])
    powers = np.square(np.atleast_1d(values), dtype=np.float64).mean(axis=channel_axis)
    quiet_size = float(np.quantile(powers, _QUIET_SHARE)) ** 0.5
    mean = values.copy() if with_mean else None
    peaks = peaks_along(values, channel_axis)
    return Range(float(least), float(greatest), float(powers.mean()), quiet_size, peaks, mean)


def _joined(earlier: Range, latest: Range, weight: float) -> Range:
    """`weight` is the latest frame's share of the means."""
    mean = None
    if earlier.mean is not None and latest.mean is not None:
        mean = earlier.mean + (latest.mean - earlier.mean) * weight
    return Range(
        least=min(earlier.least, latest.least),
        greatest=max(earlier.greatest, latest.greatest),
        power=earlier.power + (latest.power - earlier.power) * weight,
        quiet_size=min(earlier.quiet_size, latest.quiet_size),
        channel_peaks=np.maximum(earlier.channel_peaks, latest.channel_peaks),
        mean=mean,
    )
