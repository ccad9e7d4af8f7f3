"""A placed product, and the trial runs by which it is judged.

The trials differ in their phases: the moments at which the cameras and streams start. Their length follows from the
rates, so the verdict does not depend on how long a run the user asked to see.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import lcm

from c7xsim.products.loads import heap_use, loads_of, starvable_networks
from c7xsim.products.product import Estimate, Placement, Product, ProductRun
from c7xsim.products.verdict import ProductVerdict, Trial, judge
from c7xsim.results.system import HeapUse

_SLOWEST_PERIODS = 3  # A trial covers at least so many periods of the slowest stream, and enough for these frames.
_FEWEST_FRAMES = 24
_MOST_FRAMES = 4000  # in a trial
_FRAMES_IF_SAFE = 600  # the most spent on the rates' pattern, where no wait comes near dropping a frame
_SAFE_SLOWDOWN = 1.5  # A wait is safe if it would drop nothing with every call this much longer.
_FEWEST_TRIALS = 3
_MOST_TRIALS = 8
_FRAMES_IN_ALL_TRIALS = 2000  # Long trials already see many meetings of frames, so there are fewer of them.


class PlacedProduct:
    """A product with a core for each network. It is judged at its largest crowd, and each trial is simulated once."""

    def __init__(self, product: Product, placement: Placement) -> None:
        self.product = product
        self.placement = placement
        self._trials: dict[tuple[Estimate, int], Trial] = {}
        self._verdicts: dict[Estimate, ProductVerdict] = {}

    @cached_property
    def heaps(self) -> tuple[HeapUse, ...]:
        return heap_use(self.product, self.placement)

    @property
    def fits(self) -> bool:
        """Whether the heaps hold all the networks at once."""
        return not any(heap.overflows for heap in self.heaps)

    @property
    def will_do(self) -> bool:
        """Whether the product fits the heaps, and holds."""
        return self.fits and self.holds()

    @cached_property
    def trial_s(self) -> float:
        return _trial_s(self.product.crowded, self.placement)

    @property
    def trial_frames(self) -> float:
        """The number of frames and crops in a trial, which its cost follows."""
        return self.trial_s * self.product.crowded.workload.frames_per_s

    def at_rates(self, scale: float) -> "PlacedProduct":
        """Return the same placement with every camera's and network's rate scaled."""
        return PlacedProduct(self.product.at_rates(scale), self.placement)

    def holds(self, estimate: Estimate = "central") -> bool:
        """Return whether the product holds. A plain overload is ruled out without a trial."""
        product = self.product.crowded
        if product.media.obstacles or loads_of(product, self.placement, estimate).highest > 1:
            return False
        return self.verdict(estimate).holds

    def verdict(self, estimate: Estimate = "central") -> ProductVerdict:
        """Judge the product by its trials. The first that fails is the last, since no other could undo that."""
        if estimate not in self._verdicts:
            trials = []
            for seed in range(self._phases()):
                trials.append(self.trial(estimate, seed))
                verdict = judge(self.product.crowded, self.placement, trials)
                if not verdict.holds:
                    break
            self._verdicts[estimate] = verdict
        return self._verdicts[estimate]

    def verdict_with(self, runs: Sequence[ProductRun]) -> ProductVerdict:
        """Return the central verdict, in which a frame that was dropped or late in one of these runs counts too."""
        return judge(self.product.crowded, self.placement, self.verdict().trials, runs)

    def trial(self, estimate: Estimate, seed: int = 0) -> Trial:
        """Return the trial at one estimate and phase."""
        if (estimate, seed) not in self._trials:
            product = self.product.crowded
            run = product.run(self.placement, self.trial_s, estimate, seed=seed)
            self._trials[estimate, seed] = Trial(run, loads_of(product, self.placement, estimate, run))
        return self._trials[estimate, seed]

    def run(self, duration_s: float, seed: int) -> ProductRun:
        """Run the product as the user asked to see it: with the crowds drawn, and perhaps block by block."""
        product = self.product
        exact = bool(product.options.exact)
        if not exact and product.crowded is product and duration_s == self.trial_s:
            return self.trial("central", seed).run
        return product.run(self.placement, duration_s, exact=exact, seed=seed)

    def _phases(self) -> int:
        """Return the number of phases to try. With a single source of frames, all are the same."""
        free_running = sum(not (stream.cameras or stream.after) for stream in self.product.workload.streams)
        if free_running + len(self.product.camera_groups) == 1:
            return 1
        affordable = int(_FRAMES_IN_ALL_TRIALS / self.trial_frames)
        return min(max(affordable, _FEWEST_TRIALS), _MOST_TRIALS)


def _trial_s(product: Product, placement: Placement) -> float:
    """Return a duration in which the pattern of the frames' arrivals repeats twice, within the limits above."""
    streams = product.workload.streams
    rates = [network.entries_per_s for network in product.networks]
    rates += [camera.fps for camera in product.workload.cameras]
    pattern_s = 2 * _common_period_s(rates)
    deadline_s = max((stream.deadline_ms or 0 for stream in streams), default=0) / 1e3
    if not deadline_s and not _may_wait_too_long(product, placement):
        pattern_s = min(pattern_s, _FRAMES_IF_SAFE / sum(rates))
    # A frame can be seen to meet its deadline only if the trial lasts until its last stage ends.
    stages_ms = sum(each.calls_per_entry * each.compiled.alone_ms + each.stream.arm_ms for each in product.networks)
    last_frame_s = min(deadline_s, 2 * stages_ms / 1e3)
    wanted_s = max(pattern_s, _SLOWEST_PERIODS / min(rates), _FEWEST_FRAMES / sum(rates)) + last_frame_s
    longest_s = _MOST_FRAMES / product.workload.frames_per_s
    if any(stream.after for stream in streams):  # However large the crowd, some whole frames of it must pass.
        longest_s = max(longest_s, min(_SLOWEST_PERIODS / min(rates), _MOST_FRAMES / sum(rates)))
    return min(wanted_s, longest_s)


def _may_wait_too_long(product: Product, placement: Placement) -> bool:
    for core in range(product.device.core.count):
        if starvable_networks(list(product.on_core(core, placement).values()), product, _SAFE_SLOWDOWN):
            return True
    return False


def _common_period_s(rates: Sequence[float]) -> float:
    """Return the time after which all streams start a frame together again, capped at the longest trial."""
    ratios = [Fraction(rate / min(rates)).limit_denominator(10_000) for rate in rates]
    slowest_periods = lcm(*(ratio.denominator for ratio in ratios))
    return min(slowest_periods, _MOST_FRAMES) / min(rates)
