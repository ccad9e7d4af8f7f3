"""What `fix` does for the signal, given frames."""

import numpy as np
import pytest
from onnx import numpy_helper

import c7xsim
from c7xsim.quantisation import equalising
from detectors import yolov5
from helpers import command, onnx_model, saved
from planted import PLAIN, arrays, chain, chain_weights, conv, filters, folder_of, outputs_of, with_loud_channel
from values import without_weights

ON_AM68A = {"device": "am68a", "input_type": "float32", "runtime_options": PLAIN}


@pytest.fixture
def frames(tmp_path):
    return folder_of(tmp_path)


def loud():
    return chain(with_loud_channel(chain_weights(), 1))


def change_ids(fix):
    return [change.id for change in fix.changes]


def test_a_loud_channel_is_evened_out_at_no_cost_and_with_the_same_floats(frames):
    fix = c7xsim.fix(loud(), images=frames, min_snr=20, **ON_AM68A)
    assert change_ids(fix) == ["equalise-channels"] and fix.change == 0
    assert fix.signal.before_db < 12 < 20 < fix.signal.after_db
    assert np.array_equal(outputs_of(fix.package["model.onnx"]), outputs_of(loud()))


@pytest.mark.parametrize("options", [ON_AM68A, {"device": "tda4vm"}, {"device": "am68a", "flow": "tidlrt"}])
def test_the_16_bit_list_is_written_and_the_package_gives_the_promised_signal(tmp_path, frames, options):
    fix = c7xsim.fix(loud(), images=frames, min_snr=15, skip="equalise-channels", **options)
    fix.save(tmp_path / "out")
    assert "16-bit-layers" in change_ids(fix) and fix.signal.after_db >= 15
    assert {layer.bits for layer in fix.after.layers if layer.type == "conv"} == {8, 16}
    again = c7xsim.precision(tmp_path / "out/config.yaml", images=frames)
    assert again.snr_db == pytest.approx(fix.signal.after_db, abs=0.01)


def test_equalising_that_changes_the_floats_fails_its_proof_and_is_left_out(frames, monkeypatch):
    spread = equalising.spread_over
    monkeypatch.setattr(equalising, "spread_over", lambda *arguments: 1.5 * spread(*arguments))
    fix = c7xsim.fix(loud(), images=frames, **ON_AM68A)
    assert fix.changes == () and fix.left_out[0].startswith("equalise-channels was left out, because it failed")


def test_a_network_that_ends_in_the_detection_layer_is_equalised_and_proved_too(tmp_path):
    model = yolov5()
    loudness = np.array([256] + [1] * 15, np.float32)
    first_weights, first_bias, second_weights = model.graph.initializer[:3]
    for constant, factors in (
        (first_weights, loudness.reshape(-1, 1, 1, 1)),
        (first_bias, loudness),
        (second_weights, 1 / loudness.reshape(1, -1, 1, 1)),
    ):
        constant.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(constant) * factors, constant.name))
    fix = c7xsim.fix(model, detect=True, images=folder_of(tmp_path, arrays(shape=(1, 3, 64, 96))), **ON_AM68A)
    assert "equalise-channels" in change_ids(fix) and fix.proof_headline.startswith("Proved")


def test_a_sound_network_is_left_alone(frames):
    assert c7xsim.fix(chain(), images=frames, min_snr=20, **ON_AM68A).changes == ()


def unlike_siblings():
    """Merged into one convolution, the quiet branch would share the loud one's scale."""
    weights = {"stem": filters(256, 3), "quiet": filters(8, 256, 5, 1), "loud": 3000 * filters(8, 256, 5, 2)}
    weights |= {"last": filters(8, 8, seed=3), "other": filters(8, 8, seed=4)}
    nodes = [conv("s", "x", "stem"), conv("a", "s", "quiet", pads=[2] * 4), conv("b", "s", "loud", pads=[2] * 4)]
    nodes += [conv("y", "a", "last"), conv("z", "b", "other")]
    return onnx_model(nodes, {"x": (1, 3, 48, 64)}, ["y", "z"], weights)


def test_a_rewrite_that_costs_more_signal_than_it_is_worth_is_left_out(tmp_path):
    frames = folder_of(tmp_path, arrays(shape=(1, 3, 48, 64)))
    options = {**ON_AM68A, "skip": "equalise-channels"}
    assert "sibling-convs" in change_ids(c7xsim.fix(unlike_siblings(), **options))
    fix = c7xsim.fix(unlike_siblings(), images=frames, **options)
    assert "sibling-convs" not in change_ids(fix) and fix.signal.after_db > 25
    assert fix.left_out[0].startswith("sibling-convs was left out") and "sibling-convs" in str(fix)[:400]


def test_a_threshold_out_of_reach_is_said_and_fails_the_gate(tmp_path, frames):
    done = command("fix", saved(tmp_path, chain()), "--images", frames, "--min-snr", 140, "--strict")
    assert done.returncode == 1 and "misses the 140 dB" in " ".join(done.stdout.split())


def test_without_weights_frames_still_calibrate_but_no_threshold_can_be_held(frames):
    fix = c7xsim.fix(without_weights(chain()), images=frames)
    assert fix.signal is None and fix.to_fill_in == () and "not measured" in fix.notes[0]
    with pytest.raises(c7xsim.InputError, match="weights"):
        c7xsim.fix(without_weights(chain()), images=frames, min_snr=20)
