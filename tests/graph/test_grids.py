"""Detectors with baked anchor grids, at other sizes than they were exported at."""

import numpy as np
import pytest

import c7xsim
import yolo_exports
from helpers import SHARED, finding, needs_shared, node, onnx_model, saved
from tflite_writer import ints, tflite_bytes
from values import assert_same_values, with_seeded_weights, without_weights, written
from yolo_exports import HEADS, Export

EXPORTED = (128, 192)
TURNED = (192, 128)  # as many cells, in other places


@pytest.mark.parametrize("size", [(64, 192), (256, 160), TURNED], ids=str)
@pytest.mark.parametrize("simplified", [True, False], ids=["simplified", "raw"])
@pytest.mark.parametrize("head", HEADS)
def test_resized_model_computes_what_a_fresh_export_does(head, simplified, size):
    resized = written(head(Export(EXPORTED, simplified)), size)
    assert_same_values(resized, head(Export(size, simplified)))


@pytest.mark.parametrize("head", HEADS)
def test_weight_free_file_simulates_like_a_fresh_export(tmp_path, head):
    resized = c7xsim.simulate(saved(tmp_path, without_weights(head(Export(EXPORTED)))), size=(256, 160))
    fresh = c7xsim.simulate(saved(tmp_path, head(Export((256, 160)))))
    assert resized.outputs == fresh.outputs
    assert (resized.macs, resized.latency_ms) == (fresh.macs, fresh.latency_ms)


def test_resized_model_can_be_resized_again():
    there = written(yolo_exports.pose(Export(EXPORTED)), (64, 96))
    assert_same_values(written(there, TURNED), yolo_exports.pose(Export(TURNED)))


def test_priors_in_fractions_of_the_image_simulate_but_are_not_written(tmp_path):
    net = Export(EXPORTED)
    priors = net.op("Div", net.anchors(), 24.0)
    model = net.model(net.op("Add", net.op("Transpose", net.by_cell(2), perm=[0, 2, 1]), priors))
    assert c7xsim.simulate(saved(tmp_path, model), size=(64, 64)).outputs[0].shape == (1, 84, 2)
    with pytest.raises(c7xsim.InputError, match=r"node n\d+: its 1x504x2 constant was made for one input size"):
        written(model, (64, 64))


def test_learnt_embedding_of_few_channels_is_no_grid(tmp_path):
    learnt = np.random.default_rng(0).standard_normal((1, 2, 8, 8))
    model = onnx_model([node("Add", "x learnt", "y")], {"x": (1, 2, 8, 8)}, ["y"], {"learnt": learnt})
    assert finding(c7xsim.check(saved(tmp_path, model), size=(16, 16)), "size-impossible").nodes == ("y",)


def test_grid_of_columns_alone_keeps_its_one_row():
    def export(height, width):
        columns = np.arange(width, dtype=float).reshape(1, 1, 1, width)
        return onnx_model([node("Add", "x columns", "y")], {"x": (1, 2, height, width)}, ["y"], {"columns": columns})

    assert_same_values(written(export(8, 8), (5, 20)), export(5, 20))


@needs_shared
def test_stock_yolov8_equals_its_own_export_at_another_size():
    stock = SHARED / "inputs/stock"
    resized = written(with_seeded_weights(stock / "yolov8n.onnx"), (384, 640))
    assert_same_values(resized, with_seeded_weights(stock / "yolov8n_384x640.onnx"))


def test_tflite_head_takes_another_size():
    pool = "Pool2DOptions", {"StrideH": 2, "StrideW": 2, "FilterHeight": 2, "FilterWidth": 2}
    tensors = {
        "x": (1, 8, 8, 2), "half": (1, 4, 4, 2), "fine": (1, 64, 2), "coarse": (1, 16, 2), "cells": (1, 80, 2),
        "to_fine": ints(1, 64, 2), "to_coarse": ints(1, 16, 2), "grid": np.ones((1, 80, 2), np.int8), "y": (1, 80, 2),
    }  # fmt: skip
    operators = [
        ("MAX_POOL_2D", "x", "half", *pool),
        ("RESHAPE", "x to_fine", "fine"),
        ("RESHAPE", "half to_coarse", "coarse"),
        ("CONCATENATION", "fine coarse", "cells", "ConcatenationOptions", {"Axis": 1}),
        ("ADD", "cells grid", "y"),
    ]
    assert c7xsim.simulate(tflite_bytes(tensors, operators, "x", "y"), size=(4, 12)).outputs[0].shape == (1, 60, 2)


def test_embedding_of_several_levels_is_no_grid():
    net = Export(EXPORTED)
    model = net.model(net.op("Add", net.by_cell(32), np.ones((1, 32, net.cells))))
    assert c7xsim.check(without_weights(model), size=(64, 64)).verdict == "fails"
