"""`shape` sets the open sides of inputs that are no images."""

import pytest

import c7xsim
from helpers import node, onnx_model

AUDIO = onnx_model([node("Conv", "wave w", "y")], {"wave": ["n", 1, "samples"]}, ["y"], {"w": (4, 1, 5)})
TOKENS = onnx_model(
    [node("Mul", "ids mask", "masked"), node("Add", "masked bias", "y")],
    {"ids": [1, "length"], "mask": [1, "length"], "bias": [1, 1]},
    ["y"],
)


@pytest.mark.parametrize("shape", ["1x1x100", "wave=1x1x100", "[1, 1, 100]", (1, 1, 100), {"wave": [1, 1, 100]}])
def test_a_shape_may_be_written_in_several_ways(shape):
    result = c7xsim.simulate(AUDIO, shape=shape)
    assert (result.outputs[0].shape, result.macs) == ((1, 4, 96), 4 * 96 * 5)


def test_a_shape_without_a_name_goes_to_every_open_input():
    result = c7xsim.simulate(TOKENS, shape="1x77")
    assert [entry.shape for entry in result.inputs] == [(1, 77), (1, 77), (1, 1)]


def test_the_batch_in_an_images_shape_counts_as_frames():
    model = onnx_model([node("Relu", "x", "y")], {"x": ["n", 3, "h", "w"]}, ["y"])
    shaped = c7xsim.simulate(model, shape="4x3x12x16")
    batched = c7xsim.simulate(model, size="12x16", batch=4)
    assert (shaped.batch, shaped.fps) == (4, batched.fps)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (None, "Give one with `shape` Nx1xN"),
        ("1x100", r"other axes than the input wave, of \?x1x\?"),
        ("wav=1x1x100", "Did you mean wave"),
        ("1x1xlong", "is not a shape"),
        ("1x1x0", "out of range"),
    ],
)
def test_a_shape_that_cannot_be_used_is_explained(shape, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.simulate(AUDIO, shape=shape)
