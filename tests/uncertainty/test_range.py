import dataclasses
import random
from math import exp, log
from statistics import mean

import pytest

import c7xsim
from c7xsim.targets.figure import MEASURED
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from c7xsim.targets.timing import priors_of
from c7xsim.targets.uncertainty import Uncertainty
from c7xsim.uncertainty.constants import DEVIATIONS, constant_unknowns
from c7xsim.uncertainty.latency import widths
from c7xsim.uncertainty.spread import unexplained_spread
from helpers import NETWORKS, finding, ids, run_built

SETUP, FINISH, LOOKUP = "timing.layer_setup_cycles", "timing.layer_finish_cycles", "kernels.lookup_cycles"


def knowing(**record):
    return dataclasses.replace(build_device(built_in("am68a")), uncertainty=Uncertainty(**record))


def width(result):
    low, high = result.latency_range_ms
    return high / low


def causes(result):
    return [cause.id for cause in result.range_causes]


def softmaxes(net, x):
    for _ in range(3):
        x = net.op("Softmax", net.conv(x, 16), axis=3)
    return x


def test_a_lone_cost_reaches_the_ends_of_its_prior():
    device = knowing()
    (error,) = (prior.error for prior in priors_of(device.generation, device.figures) if prior.key == LOOKUP)
    factor = exp(DEVIATIONS * error)
    down, up = widths(constant_unknowns({LOOKUP: 0.5}, device))
    assert (exp(-down), exp(up)) == pytest.approx((0.5 + 0.5 / factor, 0.5 + 0.5 * factor))


@pytest.mark.parametrize(
    ("finish_row", "deviation"), [((0.01,), 0.008), ((0, 0.01), 0.004 * 2**0.5), ((-0.005,), 0.002), ((-0.01,), 0)]
)
def test_correlated_errors_add_or_cancel(finish_row, deviation):
    device = knowing(errors={SETUP: (0.01,), FINISH: finish_row})
    found = widths(constant_unknowns({SETUP: 0.4, FINISH: 0.4}, device))
    assert found == pytest.approx((DEVIATIONS * deviation,) * 2, rel=0.01)


def test_a_constant_with_a_tiny_share_adds_little_however_it_is_correlated():
    device = knowing(errors={SETUP: (0.3,), FINISH: (0.3,)})
    alone = widths(constant_unknowns({SETUP: 0.4}, device))
    assert widths(constant_unknowns({SETUP: 0.4, FINISH: 1e-12}, device)) == pytest.approx(alone)


def test_a_misfit_widens_only_what_leans_on_it():
    errors = {SETUP: (0.01,), LOOKUP: (0, 0.01)}
    smooth, cliff = knowing(errors=errors), knowing(errors=errors, misfit={LOOKUP: 0.3})
    assert widths(constant_unknowns({SETUP: 0.5}, cliff)) == widths(constant_unknowns({SETUP: 0.5}, smooth))
    assert widths(constant_unknowns({LOOKUP: 0.5}, cliff))[1] > 20 * widths(constant_unknowns({LOOKUP: 0.5}, smooth))[1]


def test_an_assumed_kernel_leads_the_range_until_it_is_known():
    shape = (1, 16, 256, 512)
    assumed = run_built(softmaxes, shape, device="am68a")
    assert causes(assumed)[0] == "kernels.softmax_cycles" and "assumed-kernels" in ids(assumed)
    text = " ".join(str(assumed).split())
    assert "softmax kernel" in text and "settles those marked yes" in text

    rate = assumed.detail.request.target.device.figures["kernels.softmax_cycles"].value
    given = run_built(softmaxes, shape, device="am68a", overrides={"kernels.softmax_cycles": rate})
    assert given.latency_ms == assumed.latency_ms and width(given) < 0.7 * width(assumed)
    assert "kernels.softmax_cycles" not in causes(given) and "assumed-kernels" not in ids(given)


def test_the_note_goes_once_a_board_has_measured_the_kernel(tmp_path):
    board = tmp_path / "board.yaml"
    board.write_text(f"extends: am68a\nkernels.softmax_cycles: {{value: 40, status: {MEASURED}}}\n")
    result = run_built(softmaxes, (1, 16, 256, 512), device=str(board))
    assert "assumed-kernels" not in ids(result)
    assert not any(cause.probe_settles for cause in result.range_causes if cause.id == "kernels.softmax_cycles")


def test_a_mode_that_a_board_has_measured_no_longer_widens_the_range(tmp_path):
    board = tmp_path / "board.yaml"
    results = []
    for modes in ("[]", "[batch]"):
        board.write_text(f"extends: am68a\nuncertainty: {{modes: {modes}}}\n")
        results.append(c7xsim.simulate("resnet18", device=str(board), batch=2))
    unmeasured, measured = results
    assert "unmeasured" in ids(unmeasured) - ids(measured) and width(measured) < width(unmeasured)


def test_the_range_widens_with_the_distance_from_any_measured_size():
    def build(net, x):
        return net.conv(net.conv(x, 32), 1)

    results = [run_built(build, (1, 3, side, side), device="am69a") for side in (256, 2048, 4096)]
    assert width(results[0]) < width(results[1]) < width(results[2])
    assert "unmeasured" not in ids(results[0]) and "larger than" in finding(results[2], "unmeasured").message
    assert "size" in causes(results[2])


def test_a_crowded_l3_can_only_make_a_board_slower():
    result = c7xsim.simulate(NETWORKS / "yolox_s_lite.txt", device="am62a")
    (plan,) = (unknown for unknown in result.detail.doubts.others if unknown.id == "plan")
    extra_ms = result.detail.request.target.device.to_ms(result.detail.plan.first_fit_extra_cycles)
    assert plan.down == 0 and exp(plan.up) == pytest.approx(1 + extra_ms / result.latency_ms.invoke, rel=0.005)
    assert not c7xsim.simulate("resnet18").detail.doubts.others


def test_the_causes_are_in_the_document_largest_first():
    document = c7xsim.simulate("resnet18", batch=4).to_dict()
    first, second, *_ = document["range_causes"]
    assert first["id"] == "batch" and first["probe_settles"] and 1 > first["share"] > second["share"]
    low, high = document["latency_range_ms"]
    assert low < first["range_ms"][0] < document["latency_ms"]["invoke"] < first["range_ms"][1] < high


def test_the_spread_is_what_the_known_widths_leave():
    draw = random.Random(0)
    known = [draw.choice((0.02, 0.2)) for _ in range(4000)]
    errors = [draw.gauss(0, each) + draw.gauss(0, 0.05) for each in known]
    points = [(exp(error), (DEVIATIONS * each,) * 2) for error, each in zip(errors, known, strict=True)]
    low, high = unexplained_spread(points)
    assert (-log(low), log(high)) == pytest.approx((DEVIATIONS * 0.05,) * 2, rel=0.2)
    assert mean(unexplained_spread([(1, (0, 0))])) == pytest.approx(1, abs=0.001)
