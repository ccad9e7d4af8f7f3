"""Try real changes, simulate each, and rank them."""

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.base.units import shape_text
from c7xsim.diagnostics.memory import spilled_layers
from c7xsim.findings.finding import is_fault
from c7xsim.graph.infer import NodeError
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.advice import Advice, Effect, Suggestion
from c7xsim.results.simulation import Result
from c7xsim.studies.points import run_points
from c7xsim.studies.remedies import simulate_with_remedies
from c7xsim.studies.rewrites import REWRITES, Rewrite
from c7xsim.studies.sizes import doubling_sizes, nearest_sizes, size_that_fits_heaps, smaller_size, untiled_build
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options, parse_options
from c7xsim.targets.releases import RELEASES, was_skipped

_LEAST_GAIN = 0.01
_LEAST_PIXEL_SHARE = 0.25  # any network is fast on a small enough input; that is no advice
_VERDICTS = ("runs", "runs_partly_on_arm", "at_risk", "fails")


class _Trial(NamedTuple):
    change: str
    effect: Effect
    request: Request
    options: tuple[str, ...] | None = None
    kind: str = ""  # of the trials of one kind, only the best is shown


def advise(request: Request, workers: Workers) -> Advice:
    baseline = simulate_with_remedies(request)
    trials = [*_option_trials(request, baseline), *(_network_trials(request, baseline) if baseline.nodes else ())]
    points, interrupted = run_points([({}, trial.request) for trial in trials], workers)
    # A network that does not import has no time to gain on; its time with Arm fallback stands in.
    reference_fps = baseline.fps or simulate(request.changed(Options(flow="osrt"))).fps
    ranked = []
    for trial, point in zip(trials, points, strict=False):
        result = point.result
        if result is None or _trouble(result) > _trouble(baseline) or (trial.options and not result.fps):
            continue
        gain = round(1 - reference_fps / result.fps, 6) if reference_fps and result.fps else 0.0
        mends = _trouble(result) < _trouble(baseline)
        unmeasured = any(f.id == "unmeasured" and f not in baseline.findings for f in result.findings)
        if mends or gain >= _LEAST_GAIN:
            suggestion = Suggestion(
                trial.change, trial.options, point.invoke_ms, gain, trial.effect, result.verdict, mends, unmeasured
            )
            ranked.append(((not mends, _trouble(result)[0], -gain), trial.kind or trial.change, suggestion))
    best: dict[str, Suggestion] = {}
    for _, kind, suggestion in sorted(ranked, key=lambda entry: entry[0]):
        best.setdefault(kind, suggestion)
    return Advice(baseline, tuple(best.values()), interrupted)


def _trouble(result: Result) -> tuple[int, int]:
    faults = sum(len(finding.nodes) or 1 for finding in result.findings if is_fault(finding))
    return _VERDICTS.index(result.verdict), faults + (
        result.nodes.total - result.nodes.offloaded if result.nodes else 0
    )


def _option_trials(request: Request, baseline: Result) -> Iterator[_Trial]:
    target = request.target

    def trial(change: str, effect: Effect = "keeps the result", kind: str = "", **changes: Any) -> _Trial:
        flags = [
            word
            for key, value in changes.items()
            for word in (f"--{key.replace('_', '-')}", str(value))[: 1 if value is True else 2]
        ]
        return _Trial(change, effect, request.changed(parse_options(changes)), tuple(flags), kind)

    if target.bits > 8:
        yield trial("Compile at 8 bits", "changes accuracy", bits=8)
    if not target.high_res:
        yield trial("Turn on high-resolution optimisation", high_res=True)
    if target.flow == "tidlrt" and baseline.verdict == "fails":
        yield trial("Use an open-source runtime, which leaves refused layers to the Arm", flow="osrt")
    if target.flow == "osrt" and target.data_convert != 3:
        yield trial("Convert inputs and outputs on the C7x", data_convert=3)
    if any(buffer.element_type == "float32" for buffer in baseline.inputs):
        yield trial("Hand over 8-bit input instead of floats", "changes accuracy", input_type="uint8")
    for frames in (2, 4) if target.batch == 1 else ():
        yield trial(f"Process {frames} frames a call (each call takes longer)", kind="batch", batch=frames)
    if (cores := target.device.core.count) > target.cores:
        yield trial(f"Share the work among {cores} cores", cores=cores)
        if target.batch % cores:
            yield trial(f"Give each of {cores} cores a frame of its own", cores=cores, batch=cores)
    # Time differs between releases by less than the model's error, so a release is tried only to mend something.
    for release in (release for release in RELEASES if release > target.rules and baseline.verdict != "runs"):
        if not was_skipped(target.device.chip, release):
            yield trial(f"Use release {release}", kind="release", sdk=release)
    if len(request.network.images) == 1:
        for size, why in _other_sizes(request, baseline):
            yield trial(f"Use {shape_text(size)}, {why}", "changes accuracy", size=shape_text(size))


def _other_sizes(request: Request, baseline: Result) -> Iterator[tuple[tuple[int, int], str]]:
    faults = {finding.id for finding in baseline.findings}
    if "size-impossible" in faults:
        yield from ((size, "which the network can take") for size in nearest_sizes(request))
    if "resize-scale" in faults:
        yield from ((size, "at which every Resize doubles exactly") for size in doubling_sizes(request)[:1])
    if "heap-overflow" in faults and (size := size_that_fits_heaps(request)):
        yield size, "which fits the heaps"
    size = (
        smaller_size(request, lambda other: not spilled_layers(untiled_build(other).plan))
        if "l3-spill" in faults
        else None
    )
    if size and prod(size) >= _LEAST_PIXEL_SHARE * prod(request.size or ()):
        yield size, "at which nothing spills from L3"


def _network_trials(request: Request, baseline: Result) -> Iterator[_Trial]:
    if request.options.features_16bit or request.options.weights_16bit:
        narrow = request.changed(Options(features_16bit=(), weights_16bit=()))
        yield _Trial("Empty the config's 16-bit lists", "changes accuracy", narrow)
    together, exact_changes = request, []
    for rewrite in REWRITES:
        if changed := _rewritten(request, rewrite):
            yield _Trial(rewrite.change, "keeps the result" if rewrite.keeps_result else "needs retraining", changed)
            if rewrite.keeps_result and rewrite is not REWRITES[-1]:
                together = _rewritten(together, rewrite) or together
                exact_changes.append(rewrite.change)
    if len(exact_changes) > 1 and baseline.verdict != "runs":
        rest = (change[0].lower() + change[1:] for change in exact_changes[1:])
        yield _Trial(", and ".join((exact_changes[0], *rest)), "keeps the result", together)


def _rewritten(request: Request, rewrite: Rewrite) -> Request | None:
    with suppress(NodeError, InputError):  # the rest of the network does not take the change
        if model := rewrite.apply(pipeline.compile_and_plan(request)):
            changed = request.with_model(model)
            return changed if pipeline.resize(changed) else None
    return None
