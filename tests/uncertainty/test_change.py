import dataclasses
from collections import defaultdict
from itertools import combinations
from math import exp, log, sqrt
from statistics import mean

import pytest

import c7xsim
from c7xsim.uncertainty.change import change_between
from helpers import NETWORKS, rows, run_built

SHAPE = (1, 32, 128, 128)


def chain(*ops, **options):
    """Simulate a convolution before each of these operators, and one more at the end."""

    def build(net, x):
        for op in ops:
            x = net.op(op, net.conv(x, 32), **({"axis": 3} if op == "Softmax" else {}))
        return net.conv(x, 32)

    return run_built(build, SHAPE, device="am68a", **options)


def saved(result):
    return dataclasses.replace(result, detail=None)


def test_a_design_does_not_differ_from_itself():
    change = change_between(chain("Softmax"), chain("Softmax"))
    assert (change.fraction, change.range) == (0, (0, 0)) and not change.is_sure_gain and not change.is_sure_loss


@pytest.mark.parametrize("kept", [lambda result: result, saved])
@pytest.mark.parametrize("op", ["Sigmoid", "Softmax"])
def test_removing_work_is_a_sure_gain_however_unsure_its_rate(op, kept):
    slow, quick = kept(chain("Relu", "Relu", op)), kept(chain("Relu", "Relu", "Relu"))
    assert change_between(slow, quick).is_sure_gain and change_between(quick, slow).is_sure_loss


def test_shared_errors_cancel():
    before, after = chain(*["Sigmoid"] * 20), chain(*["Sigmoid"] * 19)
    low, high = change_between(before, after).range
    own_low, own_high = before.latency_range_ms
    assert high < 0 and high - low < 0.1 * (own_high / own_low - 1)


def test_a_small_gain_from_trading_one_assumed_kernel_for_another_is_not_sure():
    slow_lookup = {"kernels.lookup_cycles": 75}
    change = change_between(chain("Sigmoid", overrides=slow_lookup), chain("Softmax", overrides=slow_lookup))
    assert -0.1 < change.fraction < 0 and not change.is_sure_gain


def test_a_mode_that_only_one_design_uses_counts_in_full():
    one, two, four = (c7xsim.simulate("resnet18", batch=batch) for batch in (1, 2, 4))

    def width(change):
        return (1 + change.range[1]) / (1 + change.range[0])

    assert width(change_between(one, two)) > 1.2 * width(change_between(two, four))


def test_the_hand_over_counts_by_its_own_share():
    """Two saved results of one layer each trade half of the call between that layer and the hand-over."""
    whole = saved(chain())
    invoke_ms = whole.latency_ms.invoke

    def with_layer_share(share):
        layer = dataclasses.replace(whole.layers[1], time_ms=share * invoke_ms)
        return dataclasses.replace(whole, layers=(layer,), latency_range_ms=(invoke_ms / 9, invoke_ms * 9))

    # Each part may take half or twice its time, and counts once as a kind and once as a piece of work.
    quicker, slower = log((0.75 + 0.25 / 2) / (0.25 + 0.75 / 2)), log((0.25 + 0.75 * 2) / (0.75 + 0.25 * 2))
    width = sqrt(2 * quicker**2 + 2 * slower**2)
    change = change_between(with_layer_share(0.25), with_layer_share(0.75))
    assert change.range == pytest.approx((exp(-width) - 1, exp(width) - 1))


def test_two_chips_share_no_error():
    first, second = (c7xsim.simulate("resnet18", device=device) for device in ("tda4vm", "am68a"))
    low, high = change_between(first, second).range
    assert (1 + high) / (1 + low) > first.latency_range_ms[1] / first.latency_range_ms[0]


@pytest.mark.slow
def test_the_range_holds_most_published_pairs_of_related_networks():
    related = defaultdict(dict)
    for row in rows(NETWORKS.parent / "latency.csv"):
        alike = tuple(row[column] for column in ("family", "source", "device", "board", "sdk", "flow", "timer"))
        related[alike][row["model"], row["bits"]] = row

    def simulated(row):
        """Return the result, and the measured time as the `invoke` timer would have it."""
        options = {"device": row["board"] or row["device"], "sdk": row["sdk"] or None, "flow": row["flow"]}
        result = c7xsim.simulate(NETWORKS / row["model"], bits=row["bits"], **options)
        return result, float(row["latency_ms"]) * result.latency_ms.invoke / getattr(result.latency_ms, row["timer"])

    held = []
    for group in related.values():
        for (before, before_ms), (after, after_ms) in combinations(map(simulated, group.values()), 2):
            low, high = change_between(before, after).range
            held.append(low <= after_ms / before_ms - 1 <= high)
    assert len(held) > 30 and 0.7 < mean(held) < 0.9
