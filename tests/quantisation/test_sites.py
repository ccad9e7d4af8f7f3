"""Where each device, release and option rounds."""

import numpy as np
import pytest
from msgspec.structs import replace

import planted
from c7xsim.api.arguments import request_of
from c7xsim.quantisation.emulator import Emulator
from c7xsim.quantisation.scheme import rules_of, scheme_of
from c7xsim.quantisation.sites import TensorSite, WeightSite
from helpers import node, onnx_model
from planted import SHAPE, chain, chain_weights, conv, emulator_of, filters, signal_of, with_loud_weights


def tensor_sites(emulator):
    return {site.tensor: site for site in emulator.as_asked.sites if isinstance(site, TensorSite)}


def weight_bits(emulator):
    return {site.tensor: site.bits for site in emulator.as_asked.sites if isinstance(site, WeightSite)}


@pytest.mark.parametrize(
    ("options", "scale_type"),
    [
        ({"device": "am68a"}, 4),
        ({"device": "am62a", "sdk": "9.1"}, 4),
        ({"device": "am62a", "sdk": "9.0"}, 1),
        ({"device": "tda4vm"}, 1),
        ({"device": "tda4vm", "overrides": {"mma.asymmetric": 1}}, 4),
        ({"device": "am68a", "overrides": {"mma.asymmetric": 0}}, 1),
        ({"device": "am68a", "runtime_options": {}}, 0),
        ({"device": "am68a", "runtime_options": {"advanced_options:quantization_scale_type": 1}}, 1),
    ],
)
def test_the_scheme_follows_the_device_the_release_and_the_options(options, scale_type):
    target = request_of("resnet18", options).target
    scheme = scheme_of(target)
    assert scheme.scale_type == scale_type
    assert f"quantization_scale_type is {scale_type}" in rules_of(scheme, target, False)[0].rule


def test_rounding_happens_where_a_fused_layer_ends():
    assert list(tensor_sites(emulator_of(chain()))) == ["x", "act0", "act1", "act2", "conv3"]


def test_layers_on_the_arm_stay_in_float():
    emulator = emulator_of(chain(), deny="conv1,act1,conv2,act2")
    assert list(weight_bits(emulator)) == ["conv0", "conv3"]
    assert list(tensor_sites(emulator)) == ["x", "act0", "act2", "conv3"]
    assert signal_of(chain(), deny="Conv,Relu") == 150


def test_a_reader_on_the_arm_sees_the_input_unrounded():
    nodes = [conv("y", "x", "w"), node("Softsign", "x", "on_arm")]
    emulator = emulator_of(onnx_model(nodes, {"x": SHAPE}, ["y", "on_arm"], {"w": filters(16, 3)}))
    convolved, on_arm = emulator.measure(emulator.as_asked)
    assert convolved.snr_db < 45
    assert on_arm.snr_db == 150


@pytest.mark.parametrize(("input_type", "is_rounded"), [("uint8", False), ("float32", True)])
def test_pixels_that_are_handed_over_as_integers_are_not_rounded(input_type, is_rounded):
    frames = replace(planted.frames_of(), pixel_inputs=frozenset("x"))
    emulator = Emulator(planted.request_for(chain(), input_type=input_type), frames)
    assert ("x" in tensor_sites(emulator)) == is_rounded


@pytest.mark.parametrize(("reader", "has_zero_point"), [("Softmax", True), ("Sigmoid", False)])
def test_a_zero_point_needs_a_reader_that_can_take_it(reader, has_zero_point):
    nodes = [conv("y", "x", "w"), node("Transpose", "y", "moved", perm=[0, 2, 3, 1]), node(reader, "moved", "out")]
    sites = tensor_sites(emulator_of(onnx_model(nodes, {"x": SHAPE}, ["out"], {"w": filters(16, 3)})))
    assert sites["y"].asymmetric == has_zero_point
    assert "moved" not in sites
    assert not sites["x"].asymmetric


@pytest.mark.parametrize(("sdk", "rounded"), [("11.2", ["x", "y", "out"]), ("10.0", ["x", "y", "gate", "out"])])
def test_a_silu_rounds_its_gate_on_releases_that_run_it_as_two_layers(sdk, rounded):
    nodes = [conv("y", "x", "w"), node("Sigmoid", "y", "gate"), node("Mul", "y gate", "out")]
    model = onnx_model(nodes, {"x": SHAPE}, ["out"], {"w": filters(16, 3)})
    assert list(tensor_sites(emulator_of(model, sdk=sdk))) == rounded


def test_the_users_16_bit_lists_are_followed():
    emulator = emulator_of(chain(), {"output_feature_16bit_names_list": "act0", "params_16bit_names_list": "conv3"})
    assert {name: site.bits for name, site in tensor_sites(emulator).items() if site.bits == 16} == {"act0": 16}
    assert weight_bits(emulator) == {"conv0": 16, "conv1": 16, "conv2": 8, "conv3": 16}
    assert signal_of(chain(), bits=16) > signal_of(chain()) + 40


def test_loud_weights_hurt_only_where_channels_share_a_scale():
    model = chain(with_loud_weights(chain_weights(), 2))
    assert signal_of(model) > signal_of(model, device="tda4vm") + 8


def test_the_channel_wise_switch_helps_a_depthwise_layer():
    weights = {"w": filters(3, 1) * np.array([100, 1, 1])[:, None, None, None]}
    weights["last"] = filters(16, 3) * np.array([0, 1, 1])[:, None, None]
    nodes = [conv("y", "x", "w", group=3), conv("out", "y", "last")]
    model = onnx_model(nodes, {"x": SHAPE}, ["out"], weights)
    options = {"accuracy_level": 9, "output_feature_16bit_names_list": ""}

    def noise(switch):
        emulator = emulator_of(model, options | {"channel_wise_quantization": switch}, device="tda4vm")
        site = next(site for site in emulator.as_asked.sites if isinstance(site, WeightSite))
        return np.square(emulator.weights_of(site).values - weights["w"])[1:].sum()

    assert noise(1) < noise(0) / 100


def test_a_size_other_than_the_files_is_emulated():
    emulator = emulator_of(chain(), values=planted.arrays(2, (1, 3, 8, 24)), size=(8, 24))
    (output,) = emulator.to_onnx(emulator.as_asked).graph.output
    assert [side.dim_value for side in output.type.tensor_type.shape.dim] == [1, 16, 8, 24]
    assert 25 < emulator.measure(emulator.as_asked)[0].snr_db < 45


@pytest.mark.parametrize(("op", "with_zero_points"), [("Add", ["a", "b", "y"]), ("Mul", [])])
def test_add_is_the_only_element_wise_layer_that_takes_zero_points(op, with_zero_points):
    nodes = [conv("a", "x", "w"), conv("b", "x", "v"), node(op, "a b", "y")]
    model = onnx_model(nodes, {"x": SHAPE}, ["y"], {"w": filters(8, 3), "v": filters(8, 3, seed=1)})
    assert [name for name, site in tensor_sites(emulator_of(model)).items() if site.asymmetric] == with_zero_points
