"""The ranking of layers, and the search for a 16-bit list."""

import numpy as np
import pytest

import planted
from c7xsim import pipeline
from c7xsim.quantisation import ranking
from c7xsim.quantisation.emulator import Emulator
from c7xsim.quantisation.frontier import ListSearch
from c7xsim.quantisation.sites import TensorSite, WeightSite
from c7xsim.quantisation.study import fastest_list, options_of, signal_db
from c7xsim.targets.options import Options
from helpers import node, onnx_model
from planted import (
    SHAPE,
    chain,
    chain_weights,
    conv,
    emulator_of,
    filters,
    frames_of,
    request_for,
    with_loud_channel,
    with_loud_weights,
)


def joining_unlike_ranges():
    weights = {"loud": 100 * filters(8, 3), "quiet": filters(8, 3, seed=1), "last": filters(16, 16, seed=2)}
    weights["last"][:, :8] = 0
    nodes = [conv("a", "x", "loud"), conv("b", "x", "quiet"), node("Concat", "a b", "joined", axis=1)]
    return onnx_model([*nodes, conv("out", "joined", "last")], {"x": SHAPE}, ["out"], weights)


def with_large_bias():
    weights = chain_weights()
    weights["b1"] = np.zeros(16)
    weights["b1"][0] = -200
    return chain(weights)


def worst_layer(emulator):
    return ranking.ranked_layers(emulator, ranking.measure_harm(emulator))[0]


@pytest.mark.parametrize(
    ("model", "device", "name", "cause"),
    [
        (chain(with_loud_channel(chain_weights(), 1)), "am68a", "conv1", "loud-channel"),
        (chain(with_loud_weights(chain_weights(), 2)), "tda4vm", "conv2", "uneven-weights"),
        (joining_unlike_ranges(), "am68a", "joined", "unlike-ranges"),
        (with_large_bias(), "tda4vm", "conv1", "large-bias"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_planted_weakness_is_ranked_first_with_its_cause(model, device, name, cause):
    layer = worst_layer(emulator_of(model, device=device))
    assert (layer.name, layer.cause) == (name, cause)
    assert layer.loss_db > 2


def test_frames_beyond_the_calibrated_range_are_named_as_the_cause():
    values = [each * (3 if index % 2 else 1) for index, each in enumerate(planted.arrays(12))]
    assert worst_layer(emulator_of(chain(), values=values)).cause == "clipped"


def test_small_detail_on_a_large_offset_is_named_as_the_cause():
    weights = {"w0": filters(16, 3), "b0": np.full(16, 150.0), "w1": filters(16, 16, seed=1)}
    weights["w1"] -= weights["w1"].mean(axis=1, keepdims=True)
    layer = worst_layer(emulator_of(chain(weights), deny="conv1"))
    assert (layer.name, layer.cause) == ("conv0", "low-contrast")


def test_a_deep_network_is_ranked_in_a_bounded_number_of_runs(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_RUNS", 40)
    runs = []
    request = request_for(chain(with_loud_channel(chain_weights(24), 13)))
    emulator = Emulator(request, frames_of(), on_run=lambda: runs.append(1))
    layer = worst_layer(emulator)
    assert (layer.name, layer.measured) == ("conv13", True)
    assert len(emulator.as_asked.sites) == 49
    assert len(runs) <= 40 + 3 * 4  # the frames also run in float, for the outputs and for two sets of ranges


def test_each_point_of_the_frontier_is_what_its_options_give():
    request = request_for(chain(with_loud_channel(chain_weights(), 1)))
    emulator = Emulator(request, frames_of())
    search = ListSearch(emulator, ranking.measure_harm(emulator))
    search.survey()
    frontier = search.frontier()
    assert [point.invoke_ms for point in frontier] == sorted({point.invoke_ms for point in frontier})
    assert [point.snr_db for point in frontier] == sorted({point.snr_db for point in frontier})
    assert (frontier[0].names, frontier[-1].bits) == ((), 16)
    assert len(frontier) >= 4
    for point in frontier:
        changed = request.changed(options_of(point))
        assert pipeline.simulate(changed).latency_ms.invoke == point.invoke_ms
        assert signal_db(changed, frames_of()) == point.snr_db


@pytest.mark.parametrize(("min_snr_db", "names"), [(1, ()), (22, ("act3",)), (140, None)])
def test_the_fastest_list_holds_only_what_the_threshold_needs(min_snr_db, names):
    point = fastest_list(request_for(chain(with_loud_channel(chain_weights(6), 3))), frames_of(), min_snr_db)
    assert (point and point.names) == names


def test_one_name_for_a_concat_widens_its_inputs_too():
    point = fastest_list(request_for(joining_unlike_ranges()), frames_of(), 30)
    assert len(point.names) == 1
    assert point.snr_db >= 30


def test_the_users_list_is_extended():
    request = request_for(chain(with_loud_channel(chain_weights(), 2)), {"output_feature_16bit_names_list": "act0"})
    assert fastest_list(request, frames_of(), 22).names == ("act0", "act2")


def test_cheap_names_that_the_threshold_does_not_need_are_dropped():
    shape = (1, 64, 64, 64)
    weights = {"big": filters(64, 64), "w1": filters(16, 64, 1), "w2": filters(16, 16, 1), "w3": filters(16, 16, 1, 1)}
    weights["big"][0] *= 12
    weights["w1"][:, 0] = 0
    nodes = [
        conv("costly", "x", "big"),
        node("Conv", "costly w1", "a", strides=[2, 2]),
        node("MaxPool", "a", "small", kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", "small w2", "b"),
        node("Conv", "b w3", "out"),
    ]
    request = request_for(onnx_model(nodes, {"x": shape}, ["out"], weights))
    assert fastest_list(request, frames_of(planted.arrays(2, shape)), 27).names == ("costly",)


def test_a_list_with_which_the_network_fails_is_never_offered():
    request = request_for(chain(with_loud_channel(chain_weights(), 1)))
    emulator = Emulator(request, frames_of())
    assert emulator.with_options(Options(bits=16))
    assert emulator.with_options(Options(overrides=(("heaps.persistent_mib", "0.01"),))) is None


def test_weights_that_meet_a_loud_input_say_so():
    emulator = emulator_of(chain(with_loud_channel(chain_weights(), 1)))
    layers = {layer.name: layer for layer in ranking.ranked_layers(emulator, ranking.measure_harm(emulator))}
    assert layers["conv2"].cause == "loud-channel"
    assert layers["conv2"].why.startswith("Errors in its weights are magnified: input channel 0 reaches")


def with_little_room(weights, spare_bytes):
    model = chain(weights)
    used = pipeline.simulate(request_for(model)).memory["ddr_persistent"].used
    return request_for(model, overrides={"heaps.persistent_mib": (used + spare_bytes) / 2**20})


def test_a_short_list_is_found_where_the_longest_overflows_a_heap():
    weights = with_loud_channel(chain_weights(), 0) | {"w3": filters(2048, 16)}
    request = with_little_room(weights, 100_000)
    assert pipeline.simulate(request.changed(Options(bits=16))).verdict == "fails"
    assert fastest_list(request, frames_of(), 22).names == ("act0",)


def test_the_search_goes_round_a_name_that_overflows_a_heap():
    weights = with_loud_channel(chain_weights(6), 0) | {"w4": filters(2048, 16), "w5": filters(16, 2048, seed=1)}
    request = with_little_room(weights, 100_000)
    emulator = Emulator(request, frames_of())
    harm = ranking.measure_harm(emulator)
    misleading = {site: ranking.Harm(1e6, True) if site.tensor == "act4" else each for site, each in harm.items()}
    assert emulator.with_options(Options(features_16bit=("act4",))) is None
    assert ListSearch(emulator, misleading).fastest_reaching(20).names == ("act0",)


def first_name_chosen(model, noises, values=None):
    """Return the name that the search tries first, if only these sites, by kind and tensor, make noise."""
    emulator = emulator_of(model, values=values)
    harm = {site: ranking.Harm(noises.get((type(site), site.tensor), 0), True) for site in emulator.as_asked.sites}
    search = ListSearch(emulator, harm)
    search.survey()
    return next(point.names[0] for point in search.results if len(point.names) == 1)


def test_a_name_is_credited_with_the_weights_of_the_layers_that_read_it():
    noises = {(WeightSite, "conv1"): 1, (WeightSite, "conv2"): 1, (TensorSite, "act2"): 0.1}
    assert first_name_chosen(chain(), noises) == "act1"


def test_of_two_noisy_layers_the_one_that_is_quick_to_widen_comes_first():
    shape = (1, 64, 64, 64)
    nodes = [conv("slow", "x", "w0"), node("Conv", "x w1", "quick", strides=[2, 2])]
    model = onnx_model(nodes, {"x": shape}, ["slow", "quick"], {"w0": filters(64, 64), "w1": filters(8, 64, 1)})
    noises = {(TensorSite, "slow"): 1.5, (TensorSite, "quick"): 1}
    assert first_name_chosen(model, noises, planted.arrays(1, shape)) == "quick"
