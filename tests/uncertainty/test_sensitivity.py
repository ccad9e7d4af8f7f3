import pytest

import c7xsim
from c7xsim.compiler.target import resolve_target
from c7xsim.engine.call import TIMERS
from c7xsim.targets.options import parse_options
from c7xsim.targets.uncertainty import is_constant
from c7xsim.uncertainty.sensitivity import sensitivity
from helpers import NETWORKS

NUDGE = 1e-6
CASES = [
    ("resnet18.onnx", {"device": "am62a", "bits": 16}),
    ("resnet18.onnx", {"device": "am69a", "cores": 2}),
    ("mobilenet_v1.onnx", {"device": "am68a", "batch": 2, "high_res": True, "size": (768, 768)}),
    ("squeezenet1_1.onnx", {"sdk": "8.2", "data_convert": 0}),
    ("yolox_nano_lite.onnx", {"sdk": "9.2"}),
]


def nudged(build, key):
    request = build.request
    value = build.target.device.figures[key].value * (1 + NUDGE)
    options = parse_options({"overrides": {key: value}}).over(request.target.options)
    return resolve_target(request.network.model, options, request.description)


@pytest.mark.parametrize(("model", "options"), CASES)
def test_each_slope_is_what_a_nudge_of_its_constant_does(model, options):
    build = c7xsim.simulate(NETWORKS / model, **options).detail.build
    before = sensitivity(build.plan, build.target).python
    for key in filter(is_constant, build.target.device.figures):
        after = sensitivity(build.plan, nudged(build, key)).python
        assert (after.ms - before.ms) / NUDGE == pytest.approx(before.slopes.get(key, 0), rel=1e-3, abs=1e-6), key


@pytest.mark.parametrize(("model", "options"), CASES)
def test_the_estimate_is_close_to_the_engine(model, options):
    result = c7xsim.simulate(NETWORKS / model, **options)
    found = sensitivity(result.detail.plan, result.detail.build.target)
    for timer in TIMERS:
        assert getattr(found, timer).ms == pytest.approx(getattr(result.latency_ms, timer), rel=0.03)
    assert [step.ms for step in found.steps] == pytest.approx([layer.time_ms for layer in result.layers], rel=0.25)
