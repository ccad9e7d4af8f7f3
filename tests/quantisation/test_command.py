"""`precision` as a user meets it, and the note by which `run` points to it."""

import json
import shlex

import numpy as np
import pytest
from PIL import Image

import c7xsim
import planted
from c7xsim import InputError
from helpers import command, finding, ids, node, onnx_model, run_built, saved
from planted import SHAPE, chain, chain_weights, conv, filters, folder_of, outputs_of, snr_db, with_loud_channel

LOUD = chain(with_loud_channel(chain_weights(), 1))
NOTE = "accuracy-at-8-bits"


@pytest.fixture
def frames(tmp_path):
    return folder_of(tmp_path)


def test_the_document_the_page_and_the_emulated_model_agree(tmp_path, frames):
    steps = []
    found = c7xsim.precision(LOUD, images=frames, device="am68a", min_snr=22, progress=lambda *step: steps.append(step))
    found.save(tmp_path / "out")
    document = json.loads((tmp_path / "out/result.json").read_text())
    emulated = (tmp_path / "out/emulated.onnx").read_bytes()
    assert document["snr_db"] == pytest.approx(snr_db(outputs_of(LOUD), outputs_of(emulated)), abs=0.01)
    assert document["layers"][0]["nodes"] == ["conv1", "act1"]
    assert document["chosen"] == next(point for point in document["frontier"] if point["snr_db"] >= 22)
    assert document["equalised_snr_db"] > document["snr_db"] + 10
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]

    (chosen,) = (trace for trace in found.figures()["frontier"].data if trace.name == "Chosen")
    assert (chosen.x, chosen.y) == ((found.chosen.invoke_ms,), (found.chosen.snr_db,))
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("The fastest way found to 22 dB") < page.index("not TIDL bit for bit") < page.index("Next, ")


def test_the_next_step_runs_as_it_is_printed(tmp_path, frames):
    done = command("precision", saved(tmp_path, LOUD), "--images", frames, "--device", "am62a")
    words = shlex.split(done.stdout.splitlines()[-1])
    again = command(*words[1:], "--json")
    document = json.loads(again.stdout)
    assert (document["device"], document["min_snr_db"], document["chosen"]["names"]) == ("am62a", 20, ["act1"])


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--strict"], 1)])
def test_a_threshold_out_of_reach_is_said_and_fails_a_strict_gate(tmp_path, frames, flags, status):
    done = command("precision", saved(tmp_path, chain(chain_weights(1))), "--images", frames, "--min-snr", 140, *flags)
    assert done.returncode == status
    assert "No list that was tried reaches 140 dB" in " ".join(done.stdout.split())


def test_a_configs_normalisation_is_used_and_its_absence_is_noted(tmp_path):
    Image.new("RGB", SHAPE[:1:-1], (110, 110, 110)).save(tmp_path / "grey.png")
    model = saved(tmp_path, onnx_model([conv("y", "x", "w")], {"x": SHAPE}, ["y"], {"w": np.ones((4, 3, 3, 3))}))
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"session": {"model_path": model.name, "input_mean": [100], "input_scale": [0.1]}}))
    configured = c7xsim.precision(config, images=tmp_path)
    assert (configured.outputs[0].peak, configured.notes) == (27, ())
    assert c7xsim.precision(config, images=tmp_path, mean="90, 90, 90").outputs[0].peak == 54
    assert "pixels from 0 to 255" in c7xsim.precision(model, images=tmp_path).notes[0]


def test_a_network_with_two_inputs_is_measured(tmp_path):
    nodes = [conv("a", "left", "w"), conv("b", "right", "w"), node("Add", "a b", "y")]
    model = onnx_model(nodes, {"left": SHAPE, "right": SHAPE}, ["y"], {"w": filters(8, 3)})
    for name, values in zip(("left", "right"), planted.arrays(2), strict=True):
        np.save(tmp_path / f"0_{name}.npy", values)
    assert {layer.name for layer in c7xsim.precision(model, images=tmp_path).layers} == {"left", "right", "a", "b", "y"}


def test_a_model_without_weights_is_refused(frames):
    with pytest.raises(InputError, match="resnet18: it does not hold its weights"):
        c7xsim.precision("resnet18", images=frames)


def test_a_caffe_model_is_told_how_to_get_onnx(tmp_path, frames):
    path = tmp_path / "deploy.prototxt"
    path.write_text(
        'input: "x" input_dim: 1 input_dim: 3 input_dim: 12 input_dim: 16\n'
        'layer { name: "y" type: "ReLU" bottom: "x" top: "y" }\n'
    )
    with pytest.raises(InputError, match=r"deploy\.prototxt: .* only from ONNX files\. Convert it"):
        c7xsim.precision(path, images=frames)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bits": 32}, "does not compile"),
        ({"min_snr": "high"}, "`min_snr`: 'high' is not a number"),
        ({"mean": "1,two"}, "`mean`: 'two' is not a number"),
        ({"scale": 0}, "`scale`: a scale of 0"),
    ],
)
def test_options_that_cannot_be_used_are_refused(frames, options, words):
    with pytest.raises(InputError, match=words):
        c7xsim.precision(LOUD, images=frames, **options)


@pytest.mark.parametrize(
    ("model", "options", "is_noted"),
    [
        ("mobilenet_v2", {"device": "tda4vm"}, True),
        ("mobilenet_v2", {"device": "am68a"}, False),
        ("mobilenet_v2", {"device": "am68a", "sdk": "9.0"}, True),
        ("mobilenet_v2", {"device": "tda4vm", "bits": 16}, False),
        ("resnet18", {"device": "tda4vm"}, False),
    ],
)
def test_run_points_here_where_depthwise_layers_share_a_scale(model, options, is_noted):
    assert (NOTE in ids(c7xsim.simulate(model, **options))) == is_noted


def test_run_points_here_for_attention_and_for_gated_activations():
    def attention(net, x):
        for _ in range(2):
            x = net.op("MatMul", net.op("Softmax", net.op("MatMul", x, x), axis=-1), x)
        return x

    def gated(net, x):
        for _ in range(4):
            x = net.op("Mul", x, net.op("Sigmoid", x))
        return x

    assert "4 matrix products in attention" in finding(run_built(attention, device="am68a"), NOTE).message
    assert "4 gated activations" in finding(run_built(gated, device="am68a"), NOTE).message


def test_a_frame_rate_is_judged_on_the_chosen_list(frames):
    options = {"images": frames, "device": "am68a", "min_snr": 22}
    found = c7xsim.precision(LOUD, **options)
    assert found.chosen_result.latency_ms.invoke == found.chosen.invoke_ms > found.invoke_ms
    between = (found.result.fps + found.chosen_result.fps) / 2
    assert c7xsim.precision(LOUD, fps=between, **options).to_dict()["holds_fps"] is False


def test_an_output_with_no_signal_is_pointed_out(tmp_path):
    found = c7xsim.precision(chain(), images=folder_of(tmp_path, [np.zeros(SHAPE, np.float32)]))
    assert found.notes == ("These outputs are zero in float on every frame, so their figures say nothing: conv3.",)
