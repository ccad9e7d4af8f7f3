"""--size on a model that was exported at another size."""

import re

import pytest

import c7xsim
from c7xsim.zoo import ZOO
from helpers import NETWORKS, finding, node, onnx_model, saved


def output_at(folder, nodes, constants, size, shape=(1, 8, 16, 16)):
    result = c7xsim.simulate(saved(folder, onnx_model(nodes, {"x": shape}, nodes[-1].output, constants)), size=size)
    return [out.shape for out in result.outputs]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ([1, 2, -1, 16, 16], (1, 2, 4, 32, 48)),  # the open side would silently absorb the change
        ([1, 8, 256], (1, 8, 1536)),
        ([1, 2, 4, 256], (1, 2, 4, 1536)),
        ([1, 4, 512], (1, 4, 3072)),
        ([1, 8, 8, 2, 8, 2], (1, 8, 16, 2, 24, 2)),
        ([2048], (12288,)),
    ],
)
def test_baked_reshape(tmp_path, target, expected):
    assert output_at(tmp_path, [node("Reshape", "x s", "y")], {"s": target}, (32, 48)) == [expected]


def test_tokens_fold_back_into_a_map(tmp_path):
    nodes = [node("Reshape", "x flat", "t"), node("Relu", "t", "r"), node("Reshape", "r planes", "y")]
    assert output_at(tmp_path, nodes, {"flat": [1, 8, -1], "planes": [1, 8, 16, 16]}, (20, 36)) == [(1, 8, 20, 36)]


def test_baked_resize_follows_its_skip_connection(tmp_path):
    nodes = [
        node("MaxPool", "x", "p", kernel_shape=[2, 2], strides=[2, 2]),
        node("Resize", "p _ _ s", "r"),
        node("Add", "r x", "y"),
    ]
    assert output_at(tmp_path, nodes, {"s": [1, 8, 16, 16]}, (25, 41)) == [(1, 8, 25, 41)]


@pytest.mark.parametrize(("start", "end", "rows"), [(0, 16, 40), (1, 15, 38), (8, 16, 20), (0, 1, 1)])
def test_baked_slice(tmp_path, start, end, rows):
    assert output_at(tmp_path, [node("Slice", "x s e a", "y")], {"s": [start], "e": [end], "a": [2]}, (40, 16)) == [
        (1, 8, rows, 16)
    ]


def test_whole_plane_pool_stays_global(tmp_path):
    assert output_at(tmp_path, [node("AveragePool", "x", "y", kernel_shape=[16, 16])], {}, (40, 24)) == [(1, 8, 1, 1)]


def test_pooling_pyramid_keeps_its_bins(tmp_path):
    nodes = [
        node("AveragePool", "x", "p", kernel_shape=[8, 8], strides=[8, 8]),
        node("Resize", "p _ s", "r"),
        node("Add", "r x", "y"),
    ]
    assert output_at(tmp_path, nodes, {"s": [1.0, 1.0, 8.0, 8.0]}, (32, 48)) == [(1, 8, 32, 48)]


def test_misaligned_skip_names_the_node_and_the_nearest_sizes():
    result = c7xsim.check("yolox_s_lite", size=(650, 650))
    fault = finding(result, "size-impossible")
    assert (result.verdict, result.latency_ms) == ("fails", None)
    assert fault.nodes[0].startswith("concat") and "640x640 or 672x672" in fault.fix


def test_position_embedding_allows_only_the_exported_size(tmp_path):
    nodes = [node("Reshape", "x s", "t"), node("Add", "t position", "y")]
    path = saved(tmp_path, onnx_model(nodes, {"x": (1, 3, 14, 14)}, ["y"], {"s": [1, 3, -1], "position": (1, 3, 196)}))
    fault = finding(c7xsim.check(path, size=(300, 300)), "size-impossible")
    assert fault.nodes == ("y",) and "14x14" in fault.fix


@pytest.mark.parametrize("size", ["16x16", "64x64"])
def test_a_size_that_passes_only_by_broadcasting_is_not_offered(tmp_path, size):
    model = onnx_model([node("Add", "x grid", "y")], {"x": (1, 3, 32, 32)}, ["y"], {"grid": (1, 3, 32, 32)})
    fix = finding(c7xsim.check(saved(tmp_path, model), size=size), "size-impossible").fix
    assert re.findall(r"\d+x\d+", fix) == ["32x32"]


def test_open_size_asks_for_one(tmp_path):
    path = saved(tmp_path, onnx_model([node("Relu", "x", "y")], {"x": ("n", 3, "h", "w")}, ["y"]))
    with pytest.raises(c7xsim.InputError, match="Give one with `size`"):
        c7xsim.simulate(path)
    assert c7xsim.simulate(path, size="24x40").outputs[0].shape == (1, 3, 24, 40)
    assert [point.verdict for point in c7xsim.sweep(path, "8x8,16x16").points] == ["runs", "runs"]


def test_each_image_input_takes_its_own_size(tmp_path):
    nodes = [node("Relu", "a", "y"), node("Relu", "b", "z")]
    path = saved(tmp_path, onnx_model(nodes, {"a": (1, 3, 8, 8), "b": (1, 3, 16, 16)}, ["y", "z"]))
    assert [x.shape[2:] for x in c7xsim.simulate(path, size=["b=32x48"]).inputs] == [(8, 8), (32, 48)]
    with pytest.raises(c7xsim.InputError, match="`size` b="):
        c7xsim.simulate(path, size="32x48")


@pytest.mark.parametrize("name", [name for name in ZOO if name != "resnet50"])
def test_zoo_equals_the_exported_network_at_any_size(name):
    for size in (None, (256, 512)):
        built, exported = (c7xsim.simulate(model, size=size) for model in (name, NETWORKS / f"{name}.onnx"))
        assert built.macs == exported.macs
        assert built.cycles == pytest.approx(exported.cycles, rel=0.01)


def test_resnet50_has_the_published_macs():
    assert c7xsim.simulate("resnet50").macs == 4_089_184_256


def test_attention_with_a_feature_maps_sides_does_not_pass_for_it():
    nodes = [
        node("Reshape", "x flat", "tokens"),
        node("Transpose", "tokens", "keys", perm=[0, 1, 3, 2]),
        node("MatMul", "keys tokens", "scores"),  # 16x16, as the Resize's plane is
        node("MaxPool", "x", "p", kernel_shape=[2, 2], strides=[2, 2]),
        node("Resize", "p _ _ s", "y"),
    ]
    large = node("Relu", "big", "z")
    inputs = {"x": (1, 2, 4, 4), "big": (1, 2, 16, 16)}
    model = onnx_model([large, *nodes], inputs, ["z", "scores", "y"], {"flat": [1, 1, 2, 16], "s": [1, 2, 16, 16]})
    assert c7xsim.simulate(model, size=["x=8x4", "big=32x16"]).outputs[2].shape == (1, 2, 32, 16)
