"""The step after a simulation: search other sizes and rewrites, so that a finding's fix can name one that works."""

from collections.abc import Callable
from dataclasses import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import shape_text
from c7xsim.compiler.rules.upsampling import RESIZE_SCALE
from c7xsim.diagnostics.field_patterns import spilled_pool_and_shuffle, whereabouts
from c7xsim.diagnostics.field_reports import HIGH_RESOLUTION
from c7xsim.diagnostics.memory import could_fit_when_smaller
from c7xsim.findings.exports import SIZE_IMPOSSIBLE
from c7xsim.findings.finding import Finding
from c7xsim.findings.heads import BOX_DECODING_QUANTISED
from c7xsim.findings.memory import HEAP_NEARLY_FULL, HEAP_OVERFLOW
from c7xsim.fixing.sizes import doubling_sizes, nearest_sizes, size_that_fits_heaps, smaller_size, untiled_build
from c7xsim.pipeline import simulate
from c7xsim.request import Request
from c7xsim.results.commands import completed
from c7xsim.results.simulation import Detail, Result

SizeSearch = Callable[[Detail, Finding], str]  # gives a sentence for the finding's fix, or nothing


def simulate_with_remedies(request: Request) -> Result:
    """Simulate the request as `run` does, and add to each finding's fix a size or a cure that was seen to work."""
    result = simulate(request)
    if result.detail is None:
        return result
    hints = _hints(result, result.detail)
    sentences: dict[SizeSearch, str] = {}  # one search serves every finding that it answers
    findings = []
    for finding in result.findings:
        parts = [finding.fix]
        for kind, search in _SIZE_SEARCHES:
            if kind.matches(finding):
                if search not in sentences:
                    sentences[search] = search(result.detail, finding)
                parts.append(sentences[search])
        if not BOX_DECODING_QUANTISED.matches(finding):  # its own fix names the cure
            parts.append(completed(hints.get(finding, ""), request))
        findings.append(replace(finding, fix=" ".join(filter(None, parts))))
    return replace(result, findings=tuple(findings))


def _hints(result: Result, detail: Detail) -> dict[Finding, str]:
    if result.verdict == "runs" or detail.build is None or detail.request.network.model.format != "onnx":
        return {}
    from c7xsim.fixing.hint import hints_for  # a network that runs does not pay for loading the rewrites

    return hints_for(result, detail.build)


def _size_that_it_takes(detail: Detail, _: Finding) -> str:
    sizes = " or ".join(map(shape_text, nearest_sizes(detail.request)))
    return f"Or use {sizes}." if sizes else ""


def _size_that_doubles(detail: Detail, _: Finding) -> str:
    sizes = " and at ".join(map(shape_text, doubling_sizes(detail.request)))
    return f"Every Resize is an exact doubling at {sizes}." if sizes else ""


def _size_that_fits(detail: Detail, _: Finding) -> str:
    if detail.build is None or not could_fit_when_smaller(detail.build):
        return ""
    size = size_that_fits_heaps(detail.request)
    return f"Or use {Option('size', shape_text(size))}." if size else ""


def _size_that_stays_in_l3(detail: Detail, finding: Finding) -> str:
    size = smaller_size(detail.request, lambda other: not spilled_pool_and_shuffle(untiled_build(other)))
    if size is None:
        return ""
    there = whereabouts(untiled_build(detail.request.at_size(size)).plan, list(finding.nodes))
    return f"Or use {shape_text(size)}, the largest size that keeps their tensors in L3: there {there}."


_SIZE_SEARCHES = (
    (SIZE_IMPOSSIBLE, _size_that_it_takes),
    (RESIZE_SCALE, _size_that_doubles),
    (HEAP_OVERFLOW, _size_that_fits),
    (HEAP_NEARLY_FULL, _size_that_fits),
    (HIGH_RESOLUTION, _size_that_stays_in_l3),
)
