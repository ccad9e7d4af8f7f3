"""Plans on one device share their tiling searches. That must never change a plan."""

import pytest

import c7xsim
from c7xsim.planner import tiling


def schedules(**options):
    result = c7xsim.simulate("yolox_s_lite", **{"device": "am62a", "size": 320, **options})
    return [step.schedule for step in result.detail.plan.steps]


@pytest.mark.parametrize(
    "earlier", [{"size": 640}, {"overrides": {"kernels.eltwise_cycles": 500}}, {"overrides": {"l2.size_kib": 64}}]
)
def test_a_plan_does_not_depend_on_those_made_before_it(earlier):
    tiling._search_on.cache_clear()
    alone = schedules()
    tiling._search_on.cache_clear()
    assert schedules(**earlier) != alone
    assert schedules() == alone


def test_a_network_that_is_planned_again_needs_no_search(monkeypatch):
    first = schedules()
    monkeypatch.setattr(tiling, "loop_nest", None)
    assert schedules() == first
