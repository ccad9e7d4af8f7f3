"""TFLite and Caffe, and models that other people wrote."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import c7xsim
from c7xsim.readers.caffe_model import read_caffe
from helpers import SHARED, needs_shared, node, onnx_model, rows, run_built, saved, types
from tflite_writer import ints, small_classifier, tflite_bytes

IMAGE = (1, 8, 12, 4)
CAFFE_INPUT = 'input: "data"\ninput_shape { dim: 1 dim: 4 dim: 13 dim: 13 }\n'


def simulate_bytes(folder, data, **options):
    (folder / "net.bin").write_bytes(data)
    return c7xsim.simulate(folder / "net.bin", **options)


def test_tflite_gives_the_layers_that_onnx_gives(tmp_path):
    def build(net, x):
        first = net.conv(x, 16, 3, 2, act="relu")
        return net.classifier(net.op("Add", first, net.depthwise(first, act="relu6")), 10)

    for size in ((32, 32), (48, 64)):
        ours, twin = simulate_bytes(tmp_path, small_classifier(), size=size), run_built(build, (1, 3, *size))
        assert ours.inputs[0].shape == (1, *size, 3)
        assert [(x.type, x.output_shape, x.cycles) for x in ours.layers] == [
            (x.type, x.output_shape, x.cycles) for x in twin.layers
        ]


def strided(**masks):
    return "StridedSliceOptions", {f"{name}Mask": bits for name, bits in masks.items()}


@pytest.mark.parametrize(
    ("kind", "constants", "options", "expected"),
    [
        ("PAD", [ints([0, 0], [1, 2], [3, 4], [0, 5])], (), (1, 11, 19, 9)),
        ("MEAN", [ints(1)], (), (1, 12, 4)),
        ("SUM", [ints(3)], ("ReducerOptions", {"KeepDims": True}), (1, 8, 12, 1)),
        ("ARG_MAX", [ints(3)], (), (1, 8, 12)),
        ("SLICE", [ints(0, 2, 0, 1), ints(1, -1, 5, 2)], (), (1, 6, 5, 2)),
        (
            "STRIDED_SLICE",
            [ints(0, 0, 1, 0), ints(0, 0, 9, 0), ints(1, 2, 1, 1)],
            strided(Begin=11, End=11),
            (1, 4, 8, 4),
        ),
        ("STRIDED_SLICE", [ints(0, -1), ints(0, 0), ints(1, 1)], strided(Ellipsis=1, ShrinkAxis=2), (1, 8, 12)),
        ("STRIDED_SLICE", [ints(0, 0), ints(0, 0), ints(1, 1)], strided(Begin=1, End=1, NewAxis=2), (1, 1, 8, 12, 4)),
        ("TRANSPOSE", [ints(0, 2, 1, 3)], (), (1, 12, 8, 4)),
        ("RESHAPE", [ints(1, -1, 4)], (), (1, 96, 4)),
        ("TILE", [ints(1, 2, 1, 3)], (), (1, 16, 12, 12)),
        ("EXPAND_DIMS", [ints(1)], (), (1, 1, 8, 12, 4)),
        ("GATHER", [ints(0, 1, 1)], ("GatherOptions", {"Axis": 2}), (1, 8, 3, 4)),
        ("RESIZE_BILINEAR", [ints(16, 24)], (), (1, 16, 24, 4)),
        ("DEPTH_TO_SPACE", [], ("DepthToSpaceOptions", {"BlockSize": 2}), (1, 16, 24, 1)),
        ("SPACE_TO_BATCH_ND", [ints(2, 2), ints([1, 1], [0, 0])], (), (4, 5, 6, 4)),
        (
            "MAX_POOL_2D",
            [],
            ("Pool2DOptions", {"Padding": 1, "StrideH": 2, "StrideW": 1, "FilterHeight": 3, "FilterWidth": 3}),
            (1, 3, 10, 4),
        ),
        ("MUL", [np.ones(4, np.float32)], (), IMAGE),
        ("BATCH_MATMUL", [np.ones((5, 4), np.float32)], ("BatchMatMulOptions", {"AdjY": True}), (1, 8, 12, 5)),
        ("PACK", [], ("PackOptions", {"Axis": 1}), (1, 1, 8, 12, 4)),
        ("SOMEBODYS_OWN", [], (), (1, 7)),
    ],
)
def test_tflite_operator(tmp_path, kind, constants, options, expected):
    named = {f"c{index}": value for index, value in enumerate(constants)}
    # Only the custom operator's shape comes from the file: the others are stated with the right rank alone.
    stated = expected if kind == "SOMEBODYS_OWN" else (99,) * len(expected)
    data = tflite_bytes({"x": IMAGE, **named, "y": stated}, [(kind, " ".join(["x", *named]), "y", *options)], "x", "y")
    assert simulate_bytes(tmp_path, data).outputs[0].shape == expected


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        ('type: "Pooling" pooling_param { kernel_size: 2 stride: 2 }', (1, 4, 7, 7)),
        ('type: "Pooling" pooling_param { kernel_size: 2 stride: 2 round_mode: FLOOR }', (1, 4, 6, 6)),
        ('type: "Pooling" pooling_param { pool: AVE global_pooling: true }', (1, 4, 1, 1)),
        ("type: CONVOLUTION convolution_param { num_output: 6 kernel_h: 1 kernel_w: 3 group: 2 }", (1, 6, 13, 11)),
        (
            'type: "ConvolutionDepthwise" convolution_param { num_output: 4 kernel_size: [3] pad: 2 dilation: 2 }',
            (1, 4, 13, 13),
        ),
        (
            'type: "Deconvolution" convolution_param { num_output: 4 kernel_size: 4 stride: 2 pad: 1 group: 4 }',
            (1, 4, 26, 26),
        ),
        ("type: INNER_PRODUCT inner_product_param { num_output: 10 }", (1, 10)),
        ('type: "Permute" permute_param { order: 0 order: 2 }', (1, 13, 4, 13)),
        ('type: "Reshape" reshape_param { shape { dim: 0 dim: -1 dim: 2 } }', (1, 338, 2)),
        ('type: "ArgMax" argmax_param { axis: 1 }', (1, 1, 13, 13)),
    ],
)
def test_caffe_layer(tmp_path, layer, expected):
    text = f'{CAFFE_INPUT}layer {{ name: "a" bottom: "data" top: "a" {layer} }}'
    assert simulate_bytes(tmp_path, text.encode()).outputs[0].shape == expected


def test_caffe_in_place_layers_fuse_and_keep_the_blob_name(tmp_path):
    text = (
        CAFFE_INPUT
        + 'layer { name: "c" type: "Convolution" bottom: "data" top: "out" '
        + "convolution_param { num_output: 8 kernel_size: 1 } }"
    )
    text += "".join(
        f'\nlayer {{ name: "{kind}" type: "{kind}" bottom: "out" top: "out" }}'
        for kind in ("BatchNorm", "Scale", "ReLU")
    )
    result = simulate_bytes(tmp_path, text.encode())
    assert (types(result), result.layers[0].nodes, result.outputs[0].name) == (
        ["conv"],
        ("c", "BatchNorm", "Scale", "ReLU"),
        "out",
    )


def test_caffe_detection_layer_carries_its_scoring():
    text = """
        input: "boxes" input_shape { dim: 1 dim: 200 } input: "logits" input_shape { dim: 1 dim: 50 dim: 3 }
        layer { type: "Softmax" bottom: "logits" top: "chances" softmax_param { axis: 2 } }
        layer { type: "Flatten" bottom: "chances" top: "scores" }
        layer { type: "DetectionOutput" bottom: "boxes" bottom: "scores" top: "found"
            detection_output_param { keep_top_k: 20 confidence_threshold: 0.25 nms_param { top_k: 40 } } }"""
    scoring = {"score_converter": "softmax", "confidence_threshold": 0.25, "top_k": 40, "keep_top_k": 20}
    assert scoring.items() <= read_caffe(text, "net").nodes[-1].attrs.items()


@pytest.mark.parametrize("shape", [(0, 3, 8, 8), (1, 0, 8, 8), (1, 3, 0, 8), (1, 0)])
def test_a_side_of_0_is_empty_and_not_open(shape):
    onnx_file = onnx_model([node("Relu", "x", "y")], {"x": shape}, ["y"])
    tflite_file = tflite_bytes({"x": shape, "y": shape}, [("RELU", "x", "y")], "x", "y")
    for model in (onnx_file, tflite_file):
        with pytest.raises(c7xsim.InputError, match=r"the input x of [\dx]+ is empty"):
            c7xsim.simulate(model)


def test_a_shape_in_external_data_beside_the_model_is_read(tmp_path):
    model = onnx_model([node("Reshape", "x s", "y")], {"x": (1, 4)}, ["y"], {"s": [1, 2, 2]})
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, size_threshold=0)
    assert c7xsim.simulate(tmp_path / "net.onnx").outputs[0].shape == (1, 2, 2)


def test_a_model_in_memory_is_left_as_it_was():
    model = onnx_model([node("Abs", "r", "y"), node("Relu", "x", "r")], {"x": (1, 3, 8, 8)}, ["y"])
    before = model.SerializeToString()
    assert c7xsim.simulate(model, size=(4, 6)).outputs[0].shape == (1, 3, 4, 6)
    assert model.SerializeToString() == before


def test_external_data_at_an_absolute_path_is_not_opened(tmp_path):
    model = onnx_model([node("Reshape", "x s", "y")], {"x": (1, 4)}, ["y"], {"s": [2, 2]})
    shape = model.graph.initializer[0]
    (tmp_path / "shape.bin").write_bytes(shape.raw_data)
    shape.ClearField("raw_data")
    shape.data_location = TensorProto.EXTERNAL
    shape.external_data.add(key="location", value=str(tmp_path / "shape.bin"))
    with pytest.raises(c7xsim.InputError, match="stored outside the model file"):
        c7xsim.simulate(saved(tmp_path, model))


@needs_shared
@pytest.mark.parametrize("folder", ["inputs", "networks", "cases"])
def test_other_peoples_models_have_the_independent_shapes_and_macs(folder):
    for row in (row for row in rows(SHARED / folder / "MANIFEST.csv") if row["input_shapes"]):
        result = c7xsim.simulate(SHARED / folder / row["file"], size=row.get("size") or None)
        assert [list(out.shape) for out in result.outputs] == json.loads(row["output_shapes"]), row["file"]
        assert result.macs == int(row["macs"]), row["file"]
