"""Each rewrite keeps the values of the networks that it matches, and removes the finding that it is meant to."""

import onnx
import pytest

from c7xsim.transforms.catalogue import rewrite_named
from helpers import ids
from rewrite_cases import CASES
from rewriting import assert_keeps_values, read, rewritten, simulated, sites_in

CURES = [case for case in CASES if case.cures]
SMALL = [case for case in CASES if case.cures != "field-high-resolution"]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_values_are_kept(case):
    assert_keeps_values(case.proto, case.rewrite, *case.then)


@pytest.mark.parametrize("case", SMALL, ids=str)
def test_inner_tensors_that_are_outputs_too_are_kept(case):
    proto = case.proto
    for info in list(proto.graph.value_info)[:4]:
        exposed = onnx.ModelProto()
        exposed.CopyFrom(proto)
        exposed.graph.output.append(info)
        if sites_in(exposed, case.rewrite):
            assert_keeps_values(exposed, case.rewrite)


@pytest.mark.parametrize("case", CURES, ids=str)
def test_the_finding_goes_and_the_whole_network_is_offloaded(case):
    assert case.cures in rewrite_named(case.rewrite).cures
    cured = rewritten(case.proto, case.rewrite, *case.then)
    for sdk in case.on.split():
        before = simulated(read(case.proto), device=case.device, sdk=sdk)
        after = simulated(cured, device=case.device, sdk=sdk)
        assert case.cures in ids(before), sdk
        assert case.cures not in ids(after), sdk
        assert after.verdict == "runs", (sdk, [finding.message for finding in after.findings])
