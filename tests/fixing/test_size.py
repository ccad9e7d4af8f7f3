"""`fix --size` and the numbers that stand for the exported size: each is re-derived or named, never passed over."""

import numpy as np
import onnx
import pytest

import c7xsim
from rewriting import floats, network
from values import assert_same_values


def fractions(height, width, normalise):
    """A decoder that gives each cell's position as a fraction of the picture."""

    def build(net, x):
        offsets = net.Reshape(net.conv(x, 3, 2, (8, 8), strides=[8, 8]), [1, 2, -1])
        cells = np.indices((height // 8, width // 8), np.float32)[::-1].reshape(1, 2, -1)
        return normalise(net, net.Mul(net.Add(offsets, cells), 8), height, width)

    return network(build, 1, 3, height, width)


def by_width(net, pixels, height, width):
    return net.Div(pixels, width)


def by_reciprocals(net, pixels, height, width):
    return net.Mul(pixels, floats(1 / width, 1 / height).reshape(2, 1))


def clipped(net, pixels, height, width):
    return net.Clip(pixels, 0, width - 1)


def warnings_of(fix):
    return [note for note in fix.notes if note.startswith("Check")]


@pytest.mark.parametrize(
    ("normalise", "old", "new"),
    [(by_width, (96, 96), (128, 128)), (by_width, (96, 128), (160, 96)), (by_reciprocals, (96, 128), (128, 96))],
)
def test_positions_are_divided_by_the_new_side(normalise, old, new):
    fix = c7xsim.fix(fractions(*old, normalise), size=new)
    assert_same_values(onnx.load_from_string(fix.package["model.onnx"]), fractions(*new, normalise))
    assert not warnings_of(fix)


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (fractions(96, 96, by_width), "div4"),  # which side of the square it was is not known
        (fractions(96, 96, clipped), "clip4"),
        (network(lambda net, x: net.Div(net.ReduceSum(x, axes=[2, 3]), 96 * 96), 1, 3, 96, 96), "div1"),
    ],
)
def test_a_number_whose_meaning_is_unclear_is_named(model, named):
    (warning,) = warnings_of(c7xsim.fix(model, size=(128, 160)))
    assert warning.startswith(f"Check {named}:")


def test_the_brightest_pixel_is_no_size():
    model = network(lambda net, x: net.conv(net.Div(x, 255), 3, 4), 1, 3, 256, 256)
    assert not warnings_of(c7xsim.fix(model, size=(128, 160)))
