"""TFLite and Caffe, and models that other people wrote."""

import json
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import c7xsim
from c7xsim.graph.infer import infer
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.readers.caffe_model import read_caffe
from c7xsim.readers.tflite.model import read_tflite_bytes
from helpers import SHARED, needs_shared, node, onnx_model, rows, run_built, saved, types
from tflite_writer import ints, small_classifier, tflite_bytes

IMAGE = (1, 8, 12, 4)
CAFFE_INPUT = 'input: "data"\ninput_shape { dim: 1 dim: 4 dim: 13 dim: 19 }\n'


def simulate_bytes(folder, data, **options):
    (folder / "net.bin").write_bytes(data)
    return c7xsim.simulate(folder / "net.bin", **options)


def test_tflite_gives_the_layers_that_onnx_gives(tmp_path):
    def build(net, x):
        first = net.op("Relu", net.op("Conv", x, net.weights(16, 3, 3, 5), strides=[2, 1], pads=[0, 2, 1, 2]))
        depthwise = net.op("Conv", first, net.weights(16, 1, 5, 3), group=16, pads=[2, 1, 2, 1])
        return net.classifier(net.op("Add", first, net.op("Clip", depthwise, min=0.0, max=6.0)), 10)

    for size in ((24, 40), (56, 32)):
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
        ("RESIZE_BILINEAR", [ints(16, 36)], (), (1, 16, 36, 4)),
        ("DEPTH_TO_SPACE", [], ("DepthToSpaceOptions", {"BlockSize": 2}), (1, 16, 24, 1)),
        ("SPACE_TO_BATCH_ND", [ints(2, 3), ints([1, 1], [0, 6])], (), (6, 5, 6, 4)),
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


def first_window(model):
    """Return the window of the model's first convolution or pool, and the shape of the model's output."""
    graph = infer(model, {entry.name: entry.shape for entry in model.inputs})
    windowed = next(node for node in graph.nodes if node.op != "Transpose")
    return window_of(Operation.of(graph, windowed)), graph.tensors[graph.outputs[0]].shape


def zeros(*shape):
    return np.zeros(shape, np.float32)


VALID_STRIDES = {"Padding": 1, "StrideH": 2, "StrideW": 3}
POOL = {"FilterHeight": 3, "FilterWidth": 5}
DILATED = {"Padding": 1, "StrideH": 1, "StrideW": 2, "DilationHFactor": 3, "DilationWFactor": 2}


@pytest.mark.parametrize(
    ("operator", "constants", "window", "expected"),
    [
        *[
            ((kind, "x", "y", "Pool2DOptions", VALID_STRIDES | POOL), {}, Window((3, 5), (2, 3)), (1, 6, 5, 4))
            for kind in ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")
        ],
        (
            ("MAX_POOL_2D", "x", "y", "Pool2DOptions", VALID_STRIDES | POOL | {"Padding": 0}),
            {},
            Window((3, 5), (2, 3), pads=(0, 2, 1, 2)),
            (1, 7, 7, 4),
        ),
        (
            ("CONV_2D", "x w", "y", "Conv2DOptions", DILATED),
            {"w": zeros(6, 3, 5, 2)},
            Window((3, 5), (1, 2), (3, 2), groups=2),
            (1, 8, 6, 6),
        ),
        (
            ("DEPTHWISE_CONV_2D", "x w", "y", "DepthwiseConv2DOptions", DILATED),
            {"w": zeros(1, 3, 5, 12)},
            Window((3, 5), (1, 2), (3, 2), groups=4),
            (1, 8, 6, 12),
        ),
        (
            ("TRANSPOSE_CONV", "shape w x", "y", "TransposeConvOptions", VALID_STRIDES),
            {"shape": ints(1, 29, 59, 6), "w": zeros(6, 3, 5, 4)},
            Window((3, 5), (2, 3)),
            (1, 29, 59, 6),
        ),
        (
            ("Convolution2DTransposeBias", "x w", "y", ints(2, 3, 2).tobytes()),  # VALID, stride across, stride down
            {"w": zeros(6, 3, 5, 4)},
            Window((3, 5), (2, 3)),
            (1, 29, 59, 6),
        ),
    ],
)
def test_tflite_window_keeps_height_and_width_apart(operator, constants, window, expected):
    data = tflite_bytes({"x": (1, 14, 19, 4), **constants, "y": (99,) * 4}, [operator], "x", "y")
    assert first_window(read_tflite_bytes(data, "net")) == (window, expected)


def test_tflite_volume_convolution_keeps_its_three_sides_apart():
    strides = {"Padding": 1, "StrideD": 1, "StrideH": 2, "StrideW": 3}
    dilations = {"DilationDFactor": 3, "DilationHFactor": 1, "DilationWFactor": 2}
    tensors = {"x": (1, 12, 14, 19, 4), "w": zeros(2, 3, 5, 4, 7), "y": (99,) * 5}
    data = tflite_bytes(tensors, [("CONV_3D", "x w", "y", "Conv3DOptions", strides | dilations)], "x", "y")
    window = Window((2, 3, 5), (1, 2, 3), (3, 1, 2), (0,) * 6)
    assert first_window(read_tflite_bytes(data, "net")) == (window, (1, 9, 6, 4, 7))


def caffe_text(layer):
    return f'{CAFFE_INPUT}layer {{ name: "a" bottom: "data" top: "a" {layer} }}'


BY_SIDE = "kernel_h: 3 kernel_w: 5 stride_h: 2 stride_w: 3 pad_h: 1 pad_w: 2"
AS_LISTS = "kernel_size: [3, 5] stride: [2, 3] pad: [1, 2]"
OBLONG = Window((3, 5), (2, 3), pads=(1, 2, 1, 2))


@pytest.mark.parametrize(
    ("layer", "window", "expected"),
    [
        (f'type: "Pooling" pooling_param {{ {BY_SIDE} }}', OBLONG, (1, 4, 7, 7)),
        (f'type: "Convolution" convolution_param {{ num_output: 6 {BY_SIDE} }}', OBLONG, (1, 6, 7, 7)),
        (f'type: "Convolution" convolution_param {{ num_output: 6 {AS_LISTS} }}', OBLONG, (1, 6, 7, 7)),
        (
            f'type: "Deconvolution" convolution_param {{ num_output: 6 group: 2 {BY_SIDE} }}',
            Window((3, 5), (2, 3), pads=(1, 2, 1, 2), groups=2),
            (1, 6, 25, 55),
        ),
        (
            'type: "ConvolutionDepthwise" convolution_param { num_output: 4 kernel_size: [3] pad: 2 dilation: [2, 3] }',
            Window((3, 3), dilations=(2, 3), pads=(2, 2, 2, 2), groups=4),
            (1, 4, 13, 17),
        ),
    ],
)
def test_caffe_window_keeps_height_and_width_apart(layer, window, expected):
    assert first_window(read_caffe(caffe_text(layer), "net")) == (window, expected)


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        ('type: "Pooling" pooling_param { kernel_h: 2 kernel_w: 4 stride: 2 }', (1, 4, 7, 9)),
        ('type: "Pooling" pooling_param { kernel_h: 2 kernel_w: 4 stride: 2 round_mode: FLOOR }', (1, 4, 6, 8)),
        ('type: "Pooling" pooling_param { pool: AVE global_pooling: true }', (1, 4, 1, 1)),
        ("type: CONVOLUTION convolution_param { num_output: 6 kernel_h: 1 kernel_w: 3 group: 2 }", (1, 6, 13, 17)),
        ("type: INNER_PRODUCT inner_product_param { num_output: 10 }", (1, 10)),
        ('type: "Permute" permute_param { order: 0 order: 2 }', (1, 13, 4, 19)),
        ('type: "Reshape" reshape_param { shape { dim: 0 dim: -1 dim: 2 } }', (1, 494, 2)),
        ('type: "ArgMax" argmax_param { axis: 1 }', (1, 1, 13, 19)),
        ('type: "Interp" interp_param { height: 20 width: 30 }', (1, 4, 20, 30)),
        ('type: "Interp" interp_param { zoom_factor: 2 }', (1, 4, 25, 37)),
        ('type: "Upsample" upsample_param { scale: 3 }', (1, 4, 39, 57)),
    ],
)
def test_caffe_layer(tmp_path, layer, expected):
    assert simulate_bytes(tmp_path, caffe_text(layer).encode()).outputs[0].shape == expected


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


def test_an_onnx_run_at_its_own_size_loads_no_other_reader_and_no_resizer(tmp_path):
    path = saved(tmp_path, onnx_model([node("Relu", "x", "y")], {"x": (1, 3, 8, 12)}, ["y"]))
    script = "import sys, c7xsim; c7xsim.simulate(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout
    assert "c7xsim.readers.onnx_model" in loaded
    assert re.findall(r"c7xsim\.(?:readers\.tflite|readers\.caffe|graph\.resizing)\S*", loaded) == []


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
