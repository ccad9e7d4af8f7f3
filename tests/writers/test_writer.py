"""Models written back as ONNX, at their own opset and at others, compute what they did."""

import pickle

import numpy as np
import onnx
import onnx.parser
import pytest
from msgspec.structs import replace

import c7xsim
from c7xsim.graph.ir import MissingWeightsError
from c7xsim.graph.weights import derived
from c7xsim.readers.onnx_model import read_onnx, read_onnx_bytes
from c7xsim.writers.onnx_model import to_onnx
from c7xsim.writers.opsets import OpsetError
from c7xsim.zoo import ZOO
from helpers import SHARED, needs_shared, node, onnx_model, saved
from values import assert_same_values, run, with_seeded_weights, without_weights, written

SHAPE = (1, 4, 5, 6)
NOISE = np.random.default_rng(1).standard_normal
CONSTANTS = {
    "one": [1], "two": [2], "plane": [2, 3], "halves": [1, 3], "flat": [0, -1], "low": -0.5, "high": 0.25,
    "pads": [0, 0, 1, 2, 0, 0, 0, 1], "plane_pads": [1, 2, 0, 1], "scales": [1.0, 1.0, 2.0, 1.5],
    "plane_scales": [2.0, 3.0], "plane_sizes": [7, 7], "nothing": np.zeros(0, np.float32), "row": NOISE(6),
    "channels": NOISE(4), "grid": NOISE((1, 3, 3, 2)), "weights": NOISE((8, 4, 3, 3)), "step": 0.1,
    "zero": np.array(3, np.uint8),
}  # fmt: skip
FORMS = [
    (11, node("Softmax", "x", "y")),
    (11, node("LogSoftmax", "x", "y", axis=2)),
    (11, node("Softmax", "x", "y", axis=3)),
    (13, node("Softmax", "x", "y", axis=1)),
    (13, node("Softmax", "x", "y")),
    (11, node("Split", "x", "y z", axis=1, split=[1, 3])),
    (11, node("Split", "x", "y z", axis=1)),
    (13, node("Split", "x halves", "y z", axis=1)),
    (18, node("Split", "x", "y z", axis=2, num_outputs=2)),
    (11, node("Squeeze", "x", "y", axes=[0])),
    (13, node("Unsqueeze", "x plane", "y")),
    (11, node("ReduceSum", "x", "y", axes=[1], keepdims=0)),
    (13, node("ReduceSum", "x plane", "y", noop_with_empty_axes=1)),
    (13, node("ReduceMax", "x", "y")),
    (18, node("ReduceMean", "x plane", "y")),
    (9, node("Clip", "x", "y", min=-0.5)),
    (13, node("Clip", "x _ high", "y")),
    (9, node("Pad", "x", "y", pads=CONSTANTS["pads"], value=2.0)),
    (18, node("Pad", "x plane_pads low plane", "y")),
    (9, node("Slice", "x", "y", starts=[1], ends=[3], axes=[2])),
    (9, node("TopK", "x", "y z", k=2)),
    (7, node("Upsample", "x", "y", scales=[1.0, 1.0, 2.0, 2.0])),
    (9, node("Upsample", "x scales", "y", mode="linear")),
    (10, node("Resize", "x scales", "y")),
    (11, node("Resize", "x nothing scales", "y", mode="linear")),
    (13, node("Resize", "x _ scales", "y")),
    (18, node("Resize", "x _ plane_scales", "y", axes=[2, 3])),
    (18, node("Resize", "x _ _ plane_sizes", "y", axes=[3, 2], mode="linear")),
    (14, node("Reshape", "x flat", "y", allowzero=0)),
    (14, node("HardSwish", "x", "y")),
    (18, node("Mish", "x", "y")),
    (20, node("Gelu", "x", "y")),
    (20, node("Gelu", "x", "y", approximate="tanh")),
    (17, node("LayerNormalization", "x row row", "y", epsilon=0.01)),
    (17, node("LayerNormalization", "x row", "y")),
    (21, node("GroupNormalization", "x channels channels", "y", num_groups=2)),
    (23, node("RMSNormalization", "x row", "y")),
    (16, node("GreaterOrEqual", "x row", "y")),
    (19, node("AveragePool", "x", "y", kernel_shape=[2, 2], dilations=[1, 1])),
    (19, node("QuantizeLinear", "x step zero", "y", axis=2, saturate=1)),
    (9, node("Dropout", "x", "y", ratio=0.3)),
    (19, node("Cast", "x", "y", to=onnx.TensorProto.DOUBLE)),
    (13, node("RandomUniformLike", "x", "y", dtype=onnx.TensorProto.DOUBLE, seed=1.0)),
    (13, node("Conv", "x weights", "y", auto_pad="SAME_UPPER")),
]


def one_node(opset, made):
    return onnx_model(
        [made], {"x": SHAPE}, made.output, {name: CONSTANTS[name] for name in made.input if name in CONSTANTS}, opset
    )


def read(model):
    return read_onnx_bytes(model.SerializeToString(), "net.onnx")


@pytest.mark.parametrize(("opset", "made"), FORMS, ids=lambda given: getattr(given, "op_type", given))
def test_operator_computes_the_same_at_every_opset(opset, made):
    original = one_node(opset, made)
    for wanted in {opset, 11, 12, 13, 17, 18, 21}:
        moved = written(original, opset=wanted)
        assert moved.opset_import[0].version == wanted
        assert_same_values(moved, original)


@pytest.mark.parametrize(("opset", "mode", "wanted"), [(16, "bilinear", 20), (20, "cubic", 16)])
def test_grid_sample_keeps_its_mode(opset, mode, wanted):
    original = one_node(opset, node("GridSample", "x grid", "y", mode=mode))
    assert_same_values(written(original, opset=wanted), original)


@pytest.mark.parametrize(
    ("opset", "made", "cause"),
    [
        (16, node("GridSample", "x grid", "y"), "no such operator"),
        (18, node("Resize", "x _ scales", "y", mode="linear", antialias=1), "sets antialias to 1"),
        (19, node("Pad", "x pads", "y", mode="wrap"), "wrapping"),
        (19, node("AveragePool", "x", "y", kernel_shape=[2, 2], dilations=[2, 2]), "sets dilations"),
        (13, node("QuantizeLinear", "x channels", "y"), "a scale for each channel"),
        (17, node("LayerNormalization", "x row", "y mean"), "only its first output"),
    ],
)
def test_what_an_opset_cannot_hold_is_refused_by_name(opset, made, cause):
    with pytest.raises(
        OpsetError, match=rf"net.onnx: node y \({made.op_type}\) cannot be written at opset 11: .*{cause}"
    ):
        written(one_node(opset, made), opset=11)


def test_type_that_an_older_opset_lacks_is_refused():
    nodes = [node("Cast", "x", "c", to=onnx.TensorProto.INT32), node("Relu", "c", "y")]
    with pytest.raises(OpsetError, match="does not take int32"):
        written(onnx_model(nodes, {"x": SHAPE}, ["y"], opset=14), opset=13)


def test_file_comes_out_sorted_with_shapes_names_and_metadata():
    nodes = [node("Neg", "r", "z"), node("Abs", "r", "y"), node("Relu", "x", "r")]
    original = onnx_model(nodes, {"x": SHAPE}, ["z", "y"])
    onnx.helper.set_model_props(original, {"names": "cat", "imgsz": "[5, 6]"})
    before = read(original)
    assert (before.unsorted_nodes, before.lacks_inner_shapes) == (("z", "y"), True)

    proto = written(original, (10, 12), ir_version=7)
    after = read(proto)
    assert (after.unsorted_nodes, after.lacks_inner_shapes, after.ir_version) == ((), False, 7)
    assert ([made.name for made in after.nodes], after.outputs) == (["r", "z", "y"], ("z", "y"))
    assert {entry.key: entry.value for entry in proto.metadata_props} == {"names": "cat", "imgsz": "[10, 12]"}


def test_other_domains_keep_their_attributes():
    custom = node("Mystery", "g", "y", domain="acme", words=["a", "b"], tables=[onnx.numpy_helper.from_array(NOISE(3))])
    nodes = [node("Gelu", "x", "g", domain="com.microsoft"), custom]
    original = onnx_model(nodes, {"x": SHAPE}, ["y"], stated={"y": (1, 7)})
    original.opset_import.extend([onnx.helper.make_opsetid("acme", 3), onnx.helper.make_opsetid("com.microsoft", 1)])
    proto = written(original, opset=11)
    assert list(proto.graph.node) == nodes
    assert proto.opset_import[1:] == original.opset_import[1:]


def test_local_functions_are_written_expanded():
    original = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17, "own": 1]>
        net (float[1, 20] x) => (float[1, 20] y) { y = own.Shift (x) }
        <domain: "own", opset_import: ["": 17]>
        Shift (a) => (b) {
            c = Constant <value = float[20] {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}> ()
            b = Add (a, c)
        }""")
    assert_same_values(written(original, opset=11), original)


def test_shapes_that_depend_on_the_data_are_not_baked():
    nodes = [
        node("Relu", "x", "r"),
        node("NonZero", "r", "found"),
        node("Shape", "found", "sides"),
        node("ConstantOfShape", "sides", "y"),
    ]
    original = onnx_model(nodes, {"x": SHAPE}, ["found", "y"])
    assert_same_values(written(original), original)


def test_scale_that_stood_for_a_size_is_written_as_a_scale():
    nodes = [
        node("MaxPool", "x", "p", kernel_shape=[3, 3], strides=[3, 3]),
        node("Resize", "p _ s", "r"),
        node("Add", "r x", "y"),
    ]
    proto = written(onnx_model(nodes, {"x": (1, 2, 10, 10)}, ["y"], {"s": [1, 1, 3.4, 3.4]}), (47, 71))
    assert len(proto.graph.node[1].input) == 3
    assert run(proto)["y"].shape == (1, 2, 47, 71)


@pytest.mark.parametrize("indices", [[1, 29], [[0, 1], [4, 5]]])
def test_sparse_weights_are_written_dense(indices):
    original = onnx_model([node("Add", "x sparse", "y")], {"x": SHAPE}, ["y"])
    values = onnx.numpy_helper.from_array(np.float32([2, 3]), "sparse")
    places = onnx.numpy_helper.from_array(np.array(indices))
    original.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, places, SHAPE[2:]))
    assert_same_values(written(original), original)


@pytest.fixture
def convolution():
    return one_node(13, node("Conv", "x weights", "y"))


def test_external_weights_are_brought_inside(tmp_path, convolution):
    onnx.save(
        onnx.ModelProto.FromString(convolution.SerializeToString()),
        tmp_path / "net.onnx",
        save_as_external_data=True,
        size_threshold=0,
    )
    assert_same_values(to_onnx(read_onnx(tmp_path / "net.onnx")), convolution)


def test_missing_weights_stay_missing(convolution):
    model = read(without_weights(convolution))
    doubled = derived((8, 4, 3, 3), "float32", np.add, model.constants["weights"], model.constants["weights"])
    with pytest.raises(MissingWeightsError):
        doubled.load()
    again = read(to_onnx(replace(model, constants={"weights": doubled})))
    assert not again.has_weights and again.constants["weights"].shape == (8, 4, 3, 3)


def test_weights_are_loaded_on_demand_and_not_pickled(tmp_path):
    weights = NOISE((64, 4, 5, 5)).astype(np.float32)
    model = read_onnx(saved(tmp_path, onnx_model([node("Conv", "x w", "y")], {"x": SHAPE}, ["y"], {"w": weights})))
    negated = derived(weights.shape, "float32", np.negative, model.constants["w"])
    np.testing.assert_array_equal(negated.load(), -weights)
    sent = pickle.dumps(negated)
    assert len(sent) < weights.nbytes / 10
    np.testing.assert_array_equal(pickle.loads(sent).load(), -weights)


def test_file_that_changed_after_it_was_read_is_refused(tmp_path, convolution):
    model = read_onnx(saved(tmp_path, convolution))
    saved(tmp_path, without_weights(convolution))
    assert model.has_weights  # asking reads nothing
    with pytest.raises(c7xsim.InputError, match="changed after it was read"):
        to_onnx(model)


def test_zoo_network_is_written_without_weights_and_simulates_the_same():
    proto = to_onnx(ZOO["mobilenet_v2"].build())
    assert c7xsim.simulate(proto).cycles == c7xsim.simulate("mobilenet_v2").cycles


@needs_shared
@pytest.mark.parametrize("name", ["lyt_net_320x240", "shufflenet_v2_int8", "super_resolution", "version-RFB-320"])
def test_other_peoples_models_come_back_the_same(name):
    original = with_seeded_weights(SHARED / f"inputs/onnx/{name}.onnx")
    assert_same_values(written(original), original)
