"""Is a detector's box decoding left to fixed-point arithmetic?"""

from collections.abc import Iterator

from c7xsim.findings.decoding import BOX_DECODING_QUANTISED
from c7xsim.findings.finding import Finding
from c7xsim.graph.tails import box_decoding
from c7xsim.results.build import Build


def decoding_findings(build: Build) -> Iterator[Finding]:
    """Only the last node counts: it is where coordinates and scores meet."""
    size, bits, compiled = build.request.size, build.target.bits, build.compiled
    if size is None or bits > 16 or all(node.op != "Sigmoid" for node in build.graph.nodes):
        return
    decoding = box_decoding(build.graph)
    if decoding is None:
        return
    output = decoding.nodes[-1].outputs[0]
    producer = compiled.graph.producers.get(output)
    if producer and compiled.partition.is_offloaded(producer):
        yield BOX_DECODING_QUANTISED.raised(output=output, pixels=max(size), bits=bits, step=max(size) / 2**bits)
