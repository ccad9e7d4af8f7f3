"""The rounding itself, held to worked values and to ONNX Runtime's own quantiser."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import planted
from c7xsim.quantisation.grids import Grid, asymmetric_grid, rounded_rows, symmetric_grid
from c7xsim.quantisation.sites import TensorSite, WeightSite
from helpers import node, onnx_model, saved
from planted import SHAPE, chain, chain_weights, conv, emulator_of, filters, outputs_of, signal_of, snr_db


def emulated(model, runtime_options=None, values=None, **options):
    emulator = emulator_of(model, runtime_options, values, **options)
    return emulator.to_onnx(emulator.as_asked)


def quantised_by_onnx_runtime(folder, model, values, **settings):
    class Reader(quantization.CalibrationDataReader):
        frames = iter([{"x": each} for each in values])

        def get_next(self):
            return next(self.frames, None)

    source = saved(folder, onnx.shape_inference.infer_shapes(model))
    quantization.quantize_static(source, folder / "qdq.onnx", Reader(), per_channel=True, **settings)
    return onnx.load(folder / "qdq.onnx")


def test_grids_hold_their_range():
    assert asymmetric_grid(-1, 4.1, 8) == Grid(pytest.approx(0.02), -50, 205)
    assert asymmetric_grid(2, 5.1, 8) == Grid(pytest.approx(0.02), 0, 255)
    assert asymmetric_grid(-1.014, 4.086, 8) == Grid(pytest.approx(0.02), -51, 204)  # zero lies at 50.7 steps
    assert symmetric_grid(-1, 2.54, 8, power_of_two=False) == Grid(pytest.approx(0.02), -128, 127)
    assert symmetric_grid(-1, 2.54, 8, power_of_two=True) == Grid(1 / 32, -128, 127)
    assert symmetric_grid(0, 6, 8, power_of_two=True) == Grid(1 / 32, 0, 255)
    assert symmetric_grid(-6, 1, 16, power_of_two=True) == Grid(2**-12, -32768, 32767)


def test_each_row_of_weights_has_its_own_scale():
    rows = np.array([[127, 1.4, -2.6], [1.27, 0.014, -0.026], [0, 0, 0]], np.float32)
    assert rounded_rows(rows, 8, power_of_two=False, clips=False) == pytest.approx(
        np.array([[127, 1, -3], [1.27, 0.01, -0.03], [0, 0, 0]])
    )
    assert rounded_rows(rows[1:2], 8, power_of_two=True, clips=False)[0] * 64 == pytest.approx([81, 1, -2])


def test_clipping_gives_up_an_outlier_for_finer_steps():
    rows = np.random.default_rng(0).standard_normal((1, 100_000)).astype(np.float32)
    rows[0, 0] = 100
    plain, clipped = (rounded_rows(rows, 8, power_of_two=False, clips=clips) for clips in (False, True))
    assert clipped[0, 0] < plain[0, 0] == pytest.approx(100)
    assert snr_db(rows, clipped) > snr_db(rows, plain) + 0.5


def test_it_rounds_as_onnx_runtime_does_where_the_schemes_coincide(tmp_path):
    values = [abs(each) for each in planted.arrays()]  # TIDL's input has no zero point, and this one needs none
    model = chain(chain_weights(3))
    theirs = quantised_by_onnx_runtime(tmp_path, model, values, activation_type=quantization.QuantType.QUInt8)
    theirs_gives = outputs_of(theirs, values)
    ours_gives = outputs_of(emulated(model, values=values), values)
    assert 25 < snr_db(outputs_of(model, values), theirs_gives) < 45
    assert np.isclose(ours_gives, theirs_gives, atol=1e-4).mean() > 0.99


@pytest.mark.parametrize("device", ["am68a", "tda4vm"])
def test_a_qdq_model_keeps_its_own_scales(tmp_path, device):
    wider = [3 * each for each in planted.arrays()]
    qdq = quantised_by_onnx_runtime(tmp_path, chain(chain_weights(3)), wider)
    assert np.isclose(outputs_of(emulated(qdq, device=device)), outputs_of(qdq), atol=1e-4).mean() > 0.99
    # Its ReLUs are folded into the ranges, and the float reference must still have them.
    against_float = snr_db(outputs_of(chain(chain_weights(3))), outputs_of(qdq))
    assert signal_of(qdq, device=device) == pytest.approx(against_float, abs=1)
    assert signal_of(qdq, device=device, bits=16) > against_float + 40


def test_a_qdq_model_is_calibrated_anew_if_the_options_say_so(tmp_path):
    qdq = quantised_by_onnx_runtime(tmp_path, chain(), [8 * each for each in planted.arrays()])
    assert signal_of(qdq, {"prequantized_model": 0}) > signal_of(qdq) + 8


def test_a_batch_norm_is_folded_into_the_weights_before_they_are_rounded():
    gains = np.geomspace(0.01, 1, 16)
    weights = {"w": filters(16, 3), "last": filters(16, 16, seed=1) / gains[:, None, None]}
    norm = {"gamma": 2 * gains, "beta": np.zeros(16), "mean": np.zeros(16), "variance": np.full(16, 4.0)}
    nodes = [conv("first", "x", "w"), node("BatchNormalization", "first gamma beta mean variance", "y", epsilon=0.0)]
    apart = onnx_model([*nodes, conv("out", "y", "last")], {"x": SHAPE}, ["out"], weights | norm)
    weights["w"] = weights["w"] * gains[:, None, None, None]
    folded = onnx_model([conv("y", "x", "w"), conv("out", "y", "last")], {"x": SHAPE}, ["out"], weights)
    both = [outputs_of(emulated(model, device="tda4vm")) for model in (apart, folded)]
    assert np.isclose(*both, atol=1e-4).mean() > 0.9  # the rest are ties, which the last bit decides


@pytest.mark.parametrize(("passes", "left"), [(0, 1), (12, 0.95**12), (50, 0.95**50)])
def test_each_pass_of_bias_calibration_removes_a_share_of_the_shift(passes, left):
    weights = {"w0": filters(16, 3)}
    weights["w0"][0, 0, 0, 0] = 20
    values = [np.ones(SHAPE, np.float32)]
    model = chain(weights)

    def shifts(runtime_options):
        options = {"quantization_scale_type": 0, "weight_clipping": 0, "accuracy_level": 9, "activation_clipping": 0}
        emulator = emulator_of(model, options | runtime_options, values)
        weight_sites = [site for site in emulator.as_asked.sites if isinstance(site, WeightSite)]
        (output,) = emulator.measure(emulator.as_asked, weight_sites)
        rounded = emulator.weights_of(weight_sites[0])
        error = outputs_of(chain({"w0": rounded.values}), values) - outputs_of(model, values)
        return error.mean(axis=(0, 1, 3, 4)) + (0 if rounded.shift is None else rounded.shift.ravel()), output.snr_db

    uncorrected, plain_db = shifts({"bias_calibration": 0})
    corrected, corrected_db = shifts({"calibration_iterations": passes})
    assert corrected == pytest.approx(uncorrected * left, abs=1e-4)
    assert corrected_db > plain_db + 3 if passes else corrected_db == plain_db


def test_activation_clipping_narrows_the_range_to_leave_out_a_spike():
    values = planted.arrays(1, (1, 3, 96, 96))
    values[0][0, 0, 0, 0] = 100
    model = onnx_model([conv("y", "x", "w")], {"x": (1, 3, 96, 96)}, ["y"], {"w": filters(16, 3)})
    peaks = []
    for level in (1, 9):
        emulator = emulator_of(model, {"accuracy_level": level}, values)
        peaks.append(emulator.range_of("x").peak)
    assert peaks == [100, pytest.approx(3.9, abs=0.5)]


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_a_scale_before_a_convolution_or_after_a_deconvolution_is_folded_too(op):
    gains = np.array([1, 0.1, 0.01])[:, None, None]
    weights = filters(3, 3, side=3 if op == "Conv" else 2)
    if op == "Conv":
        nodes = [node("Mul", "x gains", "scaled"), conv("y", "scaled", "w")]
    else:
        nodes = [node("ConvTranspose", "x w", "grown", strides=[2, 2]), node("Mul", "grown gains", "y")]
    emulator = emulator_of(onnx_model(nodes, {"x": SHAPE}, ["y"], {"w": weights, "gains": gains}), device="tda4vm")
    (site,) = (site for site in emulator.as_asked.sites if isinstance(site, WeightSite))
    wanted = rounded_rows((weights * gains).astype(np.float32).reshape(1, -1), 8, power_of_two=True, clips=False)
    assert (emulator.weights_of(site).values * gains).ravel() == pytest.approx(wanted.ravel(), abs=1e-6)


def rounded_weights(emulator):
    return [emulator.weights_of(site) for site in emulator.as_asked.sites if isinstance(site, WeightSite)]


@pytest.mark.parametrize("device", ["am68a", "tda4vm"])
@pytest.mark.parametrize("level", [0, 1])
def test_a_models_own_normalisation_rounds_as_if_it_had_been_folded_by_hand(device, level):
    pixels = [np.random.default_rng(seed).integers(0, 256, SHAPE).astype(np.float32) for seed in range(4)]
    mean = np.array([124.0, 116, 104])[:, None, None]
    deviation = np.array([64.0, 32, 64])[:, None, None]
    weights, bias = filters(16, 3), np.linspace(-1, 1, 16)
    nodes = [node("Sub", "x mean", "centred"), node("Div", "centred deviation", "normal")]
    constants = {"mean": mean, "deviation": deviation, "w": weights, "b": bias}
    apart = onnx_model([*nodes, node("Conv", "normal w b", "y")], {"x": SHAPE}, ["y"], constants)
    by_hand = {"w": weights / deviation, "b": bias - (weights * mean / deviation).sum(axis=(1, 2, 3))}
    folded = onnx_model([node("Conv", "x w b", "y")], {"x": SHAPE}, ["y"], by_hand)
    both = [emulator_of(model, {"accuracy_level": level}, pixels, device=device) for model in (apart, folded)]
    assert np.isclose(*(outputs_of(each.to_onnx(each.as_asked), pixels) for each in both), atol=1e-4).mean() > 0.99
    assert rounded_weights(both[0])[0].coarsened == pytest.approx(rounded_weights(both[1])[0].coarsened, rel=1e-4)


def test_a_large_bias_coarsens_only_the_weights_that_share_its_scale():
    weights = {"w": filters(3, 1), "b": np.array([5000.0, 0, 0])}
    model = onnx_model([conv("y", "x", "w b", group=3)], {"x": SHAPE}, ["y"], weights)
    options = {"accuracy_level": 9, "channel_wise_quantization": 1}
    (rounded,) = rounded_weights(emulator_of(model, options, device="tda4vm"))
    assert not rounded.values[0].any()
    assert snr_db(weights["w"][1:], rounded.values[1:]) > 40


def test_a_convolution_of_a_grey_picture_is_not_depthwise():
    shape = (1, 1, 12, 16)
    weights = {"w": filters(2, 1) * np.array([1000, 1])[:, None, None, None]}
    model = onnx_model([conv("y", "x", "w")], {"x": shape}, ["y"], weights)
    options = {"accuracy_level": 9, "channel_wise_quantization": 1}
    (rounded,) = rounded_weights(emulator_of(model, options, planted.arrays(2, shape), device="tda4vm"))
    assert not rounded.values[1].any()


@pytest.mark.parametrize(
    ("scale_type", "bits", "step"), [(4, 8, 3 / 127), (4, 16, 4 / 2**15), (0, 8, 4 / 128), (1, 8, 4 / 128)]
)
def test_an_inputs_step_is_a_power_of_two_except_at_8_bits_under_scale_type_4(scale_type, bits, step):
    values = [np.linspace(-1, 3, np.prod(SHAPE), dtype=np.float32).reshape(SHAPE)]
    emulator = emulator_of(chain(), {"quantization_scale_type": scale_type}, values, bits=bits)
    (site,) = (site for site in emulator.as_asked.sites if isinstance(site, TensorSite) and site.tensor == "x")
    assert emulator.grid_of(site).step == pytest.approx(step)


@pytest.mark.parametrize(
    ("op", "scale_type", "wanted"),
    [
        ("Conv", 4, [1.27, 0.0254]),
        ("Conv", 0, [1.27, 0.03]),
        ("Conv", 1, [81 / 64, 2 / 64]),
        ("ConvTranspose", 4, [1.27, 0.03]),
    ],
)
def test_each_scale_type_rounds_a_loud_and_a_quiet_filter_in_its_own_way(op, scale_type, wanted):
    weights = np.ones((2, 3, 2, 2)) * np.array([1.27, 0.0254])[:, None, None, None]
    stored = weights if op == "Conv" else weights.swapaxes(0, 1)
    model = onnx_model([node(op, "x w", "y", strides=[2, 2])], {"x": SHAPE}, ["y"], {"w": stored})
    (rounded,) = rounded_weights(emulator_of(model, {"quantization_scale_type": scale_type}))
    assert np.unique(rounded.values)[::-1] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("options", "bits", "largest"),
    [
        ({"accuracy_level": 0}, 8, 127),
        ({"accuracy_level": 1}, 8, 127 * 0.9),
        ({"accuracy_level": 1}, 16, 127),
        ({"accuracy_level": 9}, 8, 127 * 0.9),
        ({"accuracy_level": 9, "weight_clipping": 0}, 8, 127),
    ],
)
def test_weights_are_clipped_only_at_8_bits_and_where_the_options_ask(options, bits, largest):
    weights = np.full((128, 3, 3, 3), 4.5)  # five steps exactly, once the outlier is clipped to 0.9 of itself
    weights[0, 0, 0, 0] = 127
    emulator = emulator_of(chain({"w0": weights}), {"quantization_scale_type": 0} | options, bits=bits)
    assert rounded_weights(emulator)[0].values.max() == pytest.approx(largest)


def test_bias_calibration_corrects_the_mean_over_all_the_frames():
    weights = np.array([1.27, 0.014, 0]).reshape(1, 3, 1, 1)  # the second rounds to 0.01
    model = onnx_model([node("Conv", "x w", "y")], {"x": SHAPE}, ["y"], {"w": weights})
    values = [np.full(SHAPE, level, np.float32) for level in (1, 2, 6)]
    options = {"accuracy_level": 1, "calibration_iterations": 2, "bias_calibration_factor": 0.5}
    (rounded,) = rounded_weights(emulator_of(model, options, values))
    assert rounded.shift.item() == pytest.approx(0.75 * 3 * 0.004, rel=1e-4)


def test_the_bias_that_must_fit_16_bits_has_the_batch_norm_folded_in():
    norm = {"gamma": np.full(2, 6.0), "beta": np.full(2, 400.0), "mean": np.full(2, 100.0), "variance": np.full(2, 4.0)}
    constants = {"w": np.full((2, 3, 1, 1), 0.5), "b": np.full(2, 300.0)} | norm
    nodes = [node("Conv", "x w b", "y"), node("BatchNormalization", "y gamma beta mean variance", "out", epsilon=0.0)]
    model = onnx_model(nodes, {"x": SHAPE}, ["out"], constants)
    (rounded,) = rounded_weights(emulator_of(model, values=[np.full(SHAPE, 3, np.float32)], device="tda4vm"))
    bias, input_step, plain_step = (300 - 100) * 3 + 400, 4 / 256, 0.5 * 3 / 127
    assert rounded.coarsened == pytest.approx(bias / 32767 / input_step / plain_step)
    assert rounded.values * 3 == pytest.approx(2)  # the least power of two with which the bias fits
