"""Measure the network's float tensors on the calibration frames."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array
from c7xsim.quantisation.channels import other_axes, peaks_along
from c7xsim.quantisation.network import FloatNetwork
from c7xsim.quantisation.runtime import Session
from c7xsim.readers.frames import Frame


class TensorRange(Struct, frozen=True, eq=False):
    """What one tensor held on all the frames."""

    least: float
    greatest: float
    power: float  # the mean of the squares
    contrast: float  # the root mean square of a channel's departures from its mean, on the plainest frame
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
) -> dict[str, TensorRange]:
    """Measure the tensors of `channel_axes`. Only one frame's tensors are in memory at a time."""
    session = Session(network.proto, list(channel_axes), network.model.origin)
    ranges: dict[str, TensorRange] = {}
    for count, frame in enumerate(frames, 1):
        for name, values in session.run(frame).items():
            latest = _range_of(values, channel_axes[name], name in with_means, outlier_share)
            ranges[name] = _joined(ranges[name], latest, 1 / count) if name in ranges else latest
    return ranges


def _range_of(values: Array, channel_axis: int, with_mean: bool, outlier_share: float) -> TensorRange:
    least, greatest = values.min(), values.max()
    if not np.isfinite([least, greatest]).all():  # an attention mask may hold minus infinity
        return _range_of(np.nan_to_num(values, posinf=0, neginf=0), channel_axis, with_mean, outlier_share)
    if outlier_share:
        least, greatest = np.quantile(values, [outlier_share, 1 - outlier_share])
    power = float(np.square(values, dtype=np.float64).mean())
    channel_means = values.mean(axis=other_axes(values, channel_axis), dtype=np.float64)
    contrast = max(power - float(np.square(channel_means).mean()), 0) ** 0.5 if values.size > channel_means.size else 0
    mean = values.copy() if with_mean else None
    peaks = peaks_along(values, channel_axis)
    return TensorRange(float(least), float(greatest), power, contrast, peaks, mean)


def _joined(earlier: TensorRange, latest: TensorRange, weight: float) -> TensorRange:
    """Return the range over both, in whose means the latest frame has the share `weight`."""
    mean = None
    if earlier.mean is not None and latest.mean is not None:
        mean = earlier.mean + (latest.mean - earlier.mean) * weight
    return TensorRange(
        least=min(earlier.least, latest.least),
        greatest=max(earlier.greatest, latest.greatest),
        power=earlier.power + (latest.power - earlier.power) * weight,
        contrast=min(earlier.contrast, latest.contrast),
        channel_peaks=np.maximum(earlier.channel_peaks, latest.channel_peaks),
        mean=mean,
    )
