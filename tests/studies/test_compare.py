"""A board's layer trace beside the simulation."""

import pytest

import c7xsim
from helpers import node, onnx_model

LAYERS = c7xsim.simulate("resnet18", overrides={"timing.layer_setup_cycles": 7000, "kernels.pool_cycles": 9}).layers
CYCLES = [layer.cycles for layer in LAYERS]


def write_trace(folder, numbered_cycles):
    lines = [f"{number}, {cycles}," for number, cycles in numbered_cycles]
    (folder / "trace.txt").write_text("\n".join(["Layer, Layer Cycles,", *lines]))
    return folder / "trace.txt"


def test_it_leads_with_the_kind_and_the_layer_that_differ_most(tmp_path):
    comparison = c7xsim.compare("resnet18", write_trace(tmp_path, enumerate(CYCLES, 5)))
    totals = comparison.to_dict()["by_type"]
    assert totals[0]["type"] == "pool"
    assert sum(total["reference_cycles"] for total in totals) == sum(CYCLES)
    shown = " ".join(str(comparison).split())
    assert "The pool layers differ most" in shown and "The worst layer is #7, maxpool_1" in shown
    assert shown.index("Cycles by kind") < shown.index("Layers that differ most") < shown.index("every matched layer")
    board, _, marker = comparison.figures()["layers"].data
    assert list(board.x) == [pair.reference_layer for pair in comparison.layers] and list(marker.x) == [7]


@pytest.mark.parametrize("missing", [0, 2, 5, len(CYCLES) - 1])
@pytest.mark.parametrize("renumbered", [True, False])
def test_a_trace_without_names_may_lack_a_layer(tmp_path, missing, renumbered):
    kept = [(number, cycles) for number, cycles in enumerate(CYCLES) if number != missing]
    trace = write_trace(tmp_path, enumerate(cycles for _, cycles in kept) if renumbered else kept)
    comparison = c7xsim.compare("resnet18", trace)
    assert [(each.side, each.name) for each in comparison.unmatched] == [("simulation", LAYERS[missing].name)]
    assert [pair.name for pair in comparison.layers] == [LAYERS[number].name for number, _ in kept]


def test_a_trace_may_have_a_layer_more(tmp_path):
    comparison = c7xsim.compare("resnet18", write_trace(tmp_path, enumerate([*CYCLES[:9], 900, *CYCLES[9:]])))
    assert [(each.side, each.cycles) for each in comparison.unmatched] == [("reference", 900)]


def test_calibrate_survives_a_missing_layer(tmp_path):
    calibration = c7xsim.calibrate(write_trace(tmp_path, enumerate(CYCLES[:5] + CYCLES[6:])), model="resnet18")
    assert len(calibration.after.points) == len(CYCLES) - 1 and calibration.after.mean_error < 0.01


def test_a_network_that_runs_wholly_on_the_arm_matches_nothing(tmp_path):
    model = onnx_model([node("Softsign", "x", "y")], {"x": (1, 3, 8, 8)}, ["y"])
    comparison = c7xsim.compare(model, write_trace(tmp_path, [(1, 500)]))
    assert (comparison.layers, [each.side for each in comparison.unmatched]) == ((), ["reference"])
    assert "layer 1" in str(comparison)
