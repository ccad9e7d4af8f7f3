"""Find how much each site's rounding harms the outputs, and why, in a bounded number of runs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from math import log10

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.graph import layer_kinds as kinds
from c7xsim.quantisation.channels import unevenness
from c7xsim.quantisation.emulator import Emulator
from c7xsim.quantisation.fidelity import LEAST_NOISE, decibels
from c7xsim.quantisation.ranges import TensorRange
from c7xsim.quantisation.sites import Site, TensorSite, WeightSite
from c7xsim.quantisation.weights import RoundedWeights
from c7xsim.results.precision import LayerLoss

MOST_RUNS = 192  # of the network on one frame, however many layers it has
_FEWEST_FRAMES = 2
_MOST_FRAMES = 8
_UNEVEN = 6  # a ratio of ranges that costs the smaller more than two of its bits
_RARE_PEAK = 40  # times the root mean square; a normal distribution reaches about 5
_COARSENED = 2
_FEW_STEPS = 3  # a variation of this size keeps about 20 dB


class Harm(Struct, frozen=True):
    """The noise at the outputs, as a share of their signal, when one site alone rounds."""

    noise: float
    measured: bool  # else it is this site's share of a group that was measured together


def measure_harm(emulator: Emulator) -> dict[Site, Harm]:
    """Measure each site alone if the runs allow it. Otherwise measure groups, and keep dividing the noisiest."""
    emulation = emulator.as_asked
    sites = emulation.sites
    if not sites:
        return {}
    frame_count = min(max(MOST_RUNS // len(sites), _FEWEST_FRAMES), _MOST_FRAMES, len(emulator.measuring))
    probes = MOST_RUNS // frame_count

    def noise_of(group: Sequence[Site]) -> float:
        outputs = emulator.measure(emulation, set(group), frame_count)
        return sum(10 ** (-output.snr_db / 10) for output in outputs if output.snr_db < decibels(0))

    size = 1 if len(sites) <= probes else ceil_div(len(sites), probes // 3)
    groups = [sites[start : start + size] for start in range(0, len(sites), size)]
    noises = {group: noise_of(group) for group in groups}
    local = {site: _local_noise(emulator, site) for site in sites}
    for _ in range((probes - len(groups)) // 2):
        divisible = [group for group in noises if len(group) > 1]
        if not divisible:
            break
        noisiest = max(divisible, key=noises.__getitem__)
        del noises[noisiest]
        noises |= {half: noise_of(half) for half in _halves(noisiest, local)}

    harm: dict[Site, Harm] = {}
    for group, noise in noises.items():
        total = sum(local[site] for site in group)
        harm |= {site: Harm(noise * local[site] / total, len(group) == 1) for site in group}
    return {site: harm[site] for site in sites}


def _local_noise(emulator: Emulator, site: Site) -> float:
    """Return the rounding's noise as a share of the signal at the site itself."""
    if isinstance(site, WeightSite):
        return max(emulator.weights_of(site).relative_noise, LEAST_NOISE)
    found = emulator.range_of(site.tensor)
    if not found or not found.power:
        return LEAST_NOISE
    noise = _rounding_noise(emulator, site) + _clipping_noise(emulator, site)
    return min(max(noise / found.power, LEAST_NOISE), 1)


def clipped_tensors(emulator: Emulator) -> list[str]:
    """Return the tensors that lose more by running past their calibrated range than by rounding."""
    sites = [site for site in emulator.as_asked.sites if isinstance(site, TensorSite)]
    return [site.tensor for site in sites if _is_clipped(emulator, site)]


def _is_clipped(emulator: Emulator, site: TensorSite) -> bool:
    return _clipping_noise(emulator, site) > _rounding_noise(emulator, site)


def _rounding_noise(emulator: Emulator, site: TensorSite) -> float:
    """Return the mean square of an error that is spread evenly over one step."""
    return emulator.grid_of(site).step ** 2 / 12


def _clipping_noise(emulator: Emulator, site: TensorSite) -> float:
    """Return the least that clipping adds to the mean square error: that of the one value furthest out of range."""
    if site.own_grid:  # the float network clamps there too
        return 0
    grid = emulator.grid_of(site)
    found = emulator.measured_ranges[site.tensor]
    excess = max(found.greatest - grid.high * grid.step, grid.low * grid.step - found.least, 0)
    return excess**2 / (emulator.network.graph.tensors[site.tensor].elements * len(emulator.measuring))


def _halves(group: Sequence[Site], local: dict[Site, float]) -> list[tuple[Site, ...]]:
    """Divide a group into halves of equal local noise, which sets an obvious suspect apart at once."""
    suspects = tuple(sorted(group, key=local.__getitem__, reverse=True))
    running = list(accumulate(local[site] for site in suspects))
    cut = max(sum(total <= running[-1] / 2 for total in running), 1)
    return [suspects[:cut], suspects[cut:]]


def ranked_layers(emulator: Emulator, harm: dict[Site, Harm]) -> tuple[LayerLoss, ...]:
    """Return the layers that round, most harmful first, each with the cause of its greater harm."""
    by_layer: defaultdict[object, list[Site]] = defaultdict(list)
    for site in harm:
        by_layer[site.layer or site.tensor].append(site)
    noises = {key: sum(harm[site].noise for site in sites) for key, sites in by_layer.items()}
    total = sum(noises.values()) + LEAST_NOISE

    layers = []
    for key in sorted(by_layer, key=noises.__getitem__, reverse=True):
        worst = max(by_layer[key], key=lambda site: harm[site].noise)
        others = max(total - noises[key], LEAST_NOISE)
        cause, why = _cause(emulator, worst)
        layer = worst.layer
        layers.append(
            LayerLoss(
                name=layer.name if layer else worst.tensor,
                nodes=layer.nodes if layer else (),
                type=layer.type if layer else "input",
                bits=worst.bits,
                loss_db=round(max(10 * log10(total / others), 0), 3),
                noise_share=round(noises[key] / total, 6),
                alone_snr_db=round(decibels(noises[key]), 2),
                measured=harm[worst].measured,
                cause=cause,
                why=why,
            )
        )
    return tuple(layers)


def _cause(emulator: Emulator, site: Site) -> tuple[str, str]:
    if isinstance(site, WeightSite):
        return _cause_in_weights(emulator.weights_of(site), emulator.input_range_of(site))
    found = emulator.range_of(site.tensor)
    assert found
    if _is_clipped(emulator, site):
        seen = emulator.measured_ranges[site.tensor]
        spans = (
            f"{seen.least:.3g} to {seen.greatest:.3g}, and calibration set {found.least:.3g} to {found.greatest:.3g}"
        )
        return "clipped", f"Its output is clipped: it runs from {spans}."
    peaks = _joined_peaks(emulator, site)
    if peaks and max(peaks) >= _UNEVEN * min(peaks):
        return "unlike-ranges", f"It joins values that reach {max(peaks):.3g} with others that reach {min(peaks):.3g}."
    if site.layer and site.layer.kind is kinds.SOFTMAX:
        return "small-probabilities", f"Probabilities under {emulator.grid_of(site).step / 2:.2g} round to zero."
    return _cause_in_range(found, emulator.grid_of(site).step)


def _cause_in_weights(weights: RoundedWeights, source: TensorRange | None) -> tuple[str, str]:
    if weights.coarsened >= _COARSENED:
        return "large-bias", f"Its bias fits 16 bits only with weight steps {weights.coarsened:.0f} times as coarse."
    if weights.unevenness >= _UNEVEN:
        times = f"{weights.unevenness:,.0f} times a typical channel's"
        return "uneven-weights", f"Its weights share one scale, and one channel's reach {times}."
    if source and unevenness(source.channel_peaks) >= _UNEVEN:
        return "loud-channel", f"Errors in its weights are magnified: input channel {_loudest_channel(source)}."
    return "weights", f"Rounding leaves its weights at {decibels(weights.relative_noise):.0f} dB."


def _cause_in_range(found: TensorRange, step: float) -> tuple[str, str]:
    if unevenness(found.channel_peaks) >= _UNEVEN:
        return "loud-channel", f"Channel {_loudest_channel(found)}."
    crest = found.peak / (found.power**0.5 or 1)
    if crest >= _RARE_PEAK:
        return "rare-peaks", f"Rare values, {crest:,.0f} times the usual size, set its output's scale."
    if 0 < found.contrast < _FEW_STEPS * step:
        return "low-contrast", f"On the plainest frame, its values vary by only {found.contrast / step:.1f} steps."
    return "rounding", "Its output is rounded, and nothing stands out in its range."


def _loudest_channel(found: TensorRange) -> str:
    peaks = found.channel_peaks
    return f"{peaks.argmax()} reaches {unevenness(peaks):,.0f} times a typical channel's range"


def _joined_peaks(emulator: Emulator, site: TensorSite) -> list[float]:
    """Return the peak of each input of a Concat, read from the last tensor before it that was measured."""
    if site.layer is None or site.layer.kind is not kinds.CONCAT:
        return []
    graph = emulator.network.graph
    peaks = []
    for value in site.layer.inputs:
        name = emulator.as_asked.compiled.program.values[value].origin
        while not emulator.range_of(name) and name in graph.producers:
            name = graph.producers[name].inputs[0]
        found = emulator.range_of(name)
        if found and found.peak:
            peaks.append(found.peak)
    return peaks
