"""Changes to the compile options, the release and the size."""

from collections.abc import Iterator
from math import prod

from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.diagnostics.memory import spilled_layers
from c7xsim.fixing.sizes import doubling_sizes, nearest_sizes, size_that_fits_heaps, smaller_size, untiled_build
from c7xsim.request import Request
from c7xsim.results.advice import Effect
from c7xsim.results.simulation import Result
from c7xsim.studies.advising.trial import Trial
from c7xsim.studies.commands import command_line, flags_for
from c7xsim.targets.options import CONVERT_BOTH_WAYS, Options
from c7xsim.targets.releases import RELEASES

RELEASE = "release"  # the kind of those trials
_LEAST_PIXEL_SHARE = 0.25  # any network is fast on a small enough input; that is no advice
_BATCHES = (2, 4)


def option_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    """Each that could help this network."""
    yield from _precision_trials(request, baseline)
    yield from _runtime_trials(request, baseline)
    yield from _sharing_trials(request)
    # Time differs between releases by less than the model's error, so a release is tried only to mend something.
    if baseline.verdict != "runs":
        yield from _release_trials(request)
    if len(request.network.images) == 1:
        for size, why in _other_sizes(request, baseline):
            change = f"Use {shape_text(size)}, {why}"
            yield _trial(request, change, Options(size=(("", size),)), "changes accuracy")


def _trial(
    request: Request, change: str, options: Options, effect: Effect = "keeps the result", kind: str = ""
) -> Trial:
    changed = request.changed(options)
    return Trial(change, effect, changed, command_line("run", changed), tuple(flags_for(options, Options())), kind)


def _precision_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    if request.target.bits > 8:
        yield _trial(request, "Compile at 8 bits", Options(bits=8), "changes accuracy")
    if any(buffer.element_type == "float32" for buffer in baseline.inputs):
        change = "Hand over 8-bit input instead of floats"
        yield _trial(request, change, Options(input_type="uint8"), "changes accuracy")
    if request.options.features_16bit or request.options.weights_16bit:
        narrow = request.changed(Options(features_16bit=(), weights_16bit=()))
        yield Trial("Empty the config's 16-bit lists", "changes accuracy", narrow)


def _runtime_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    target = request.target
    if not target.high_res:
        yield _trial(request, "Turn on high-resolution optimisation", Options(high_res=True))
    if target.flow == "tidlrt" and baseline.verdict == "fails":
        change = "Use an open-source runtime, which leaves refused layers to the Arm"
        yield _trial(request, change, Options(flow="osrt"))
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        yield _trial(request, "Convert inputs and outputs on the C7x", Options(data_convert=CONVERT_BOTH_WAYS))


def _sharing_trials(request: Request) -> Iterator[Trial]:
    target = request.target
    if target.batch == 1:
        for frames in _BATCHES:
            change = f"Process {frames} frames a call (each call takes longer)"
            yield _trial(request, change, Options(batch=frames), kind="batch")
    cores = target.device.core.count
    if cores > target.cores:
        yield _trial(request, f"Share the work among {cores} cores", Options(cores=cores))
        if target.batch % cores:
            change = f"Give each of {cores} cores a frame of its own"
            yield _trial(request, change, Options(cores=cores, batch=cores))


def _release_trials(request: Request) -> Iterator[Trial]:
    target = request.target
    for release in RELEASES:
        if release > target.rules and release not in target.device.skipped_sdks:
            yield _trial(request, f"Use release {release}", Options(sdk=release), kind=RELEASE)


def _other_sizes(request: Request, baseline: Result) -> Iterator[tuple[Size, str]]:
    found = {finding.id for finding in baseline.findings}
    if "size-impossible" in found:
        for size in nearest_sizes(request):
            yield size, "which the network can take"
    if "resize-scale" in found:
        for size in doubling_sizes(request)[:1]:
            yield size, "at which every Resize doubles exactly"
    if "heap-overflow" in found:
        fitting = size_that_fits_heaps(request)
        if fitting:
            yield fitting, "which fits the heaps"
    if "l3-spill" in found:
        unspilled = smaller_size(request, lambda other: not spilled_layers(untiled_build(other).plan))
        if unspilled and prod(unspilled) >= _LEAST_PIXEL_SHARE * prod(request.size or ()):
            yield unspilled, "at which nothing spills from L3"
