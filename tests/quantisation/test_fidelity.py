"""What is compared, and in which terms."""

import numpy as np
import pytest

import planted
from helpers import node, onnx_model
from planted import SHAPE, chain, conv, emulator_of, filters, outputs_of, snr_db

WEIGHTS = {"w": filters(5, 3), "fc": np.random.default_rng(0).standard_normal((5, 40)), "gamma": np.ones(40)}
CLASSIFIER = [
    conv("y", "x", "w"),
    node("GlobalAveragePool", "y", "pooled"),
    node("Flatten", "pooled", "flat"),
    node("Gemm", "flat fc", "logits"),
]


def measured(nodes, weights=WEIGHTS, opset=13):
    model = onnx_model(nodes, {"x": SHAPE}, [nodes[-1].output[0]], weights, opset)
    emulator = emulator_of(model)
    return emulator.measure(emulator.as_asked), outputs_of(model), outputs_of(emulator.to_onnx(emulator.as_asked))


def test_the_figures_are_those_of_the_emulated_model():
    (output,), wanted, got = measured([conv("y", "x", "w")])
    cosines = [np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(wanted, got, strict=True)]
    assert output.snr_db == pytest.approx(snr_db(wanted, got), abs=0.01)
    assert output.cosine == pytest.approx(np.mean(cosines), abs=2e-6)
    assert output.agreement_of == "pixel class"
    assert 0.9 < output.agreement == pytest.approx((wanted.argmax(2) == got.argmax(2)).mean(), abs=1e-6)
    assert output.agreement < 1


def test_a_classifier_has_a_top_class_and_an_embedding_has_none():
    (logits,), _, _ = measured(CLASSIFIER)
    (probabilities,), _, _ = measured([*CLASSIFIER, node("Softmax", "logits", "out")])
    (embedding,), _, _ = measured([*CLASSIFIER, node("LayerNormalization", "logits gamma", "out")], opset=17)
    assert (logits.agreement_of, probabilities.agreement_of, embedding.agreement) == ("top class", "top class", None)


def test_a_map_of_classes_is_judged_by_its_scores():
    (output,), wanted, got = measured([conv("y", "x", "w"), node("ArgMax", "y", "classes", axis=1)])
    assert output.name == "y"
    assert output.agreement == pytest.approx((wanted == got).mean(), abs=1e-6)


def test_lost_scores_cannot_hide_behind_coordinates():
    nodes = [
        conv("boxes", "x", "big"),
        conv("logits", "x", "w"),
        node("Sigmoid", "logits", "scores"),
        node("Concat", "boxes scores", "joined", axis=1),
        node("Transpose", "joined", "out", perm=[0, 2, 3, 1]),
    ]
    (boxes, scores), wanted, got = measured(nodes, {"big": 150 * filters(4, 3, seed=1), "w": filters(5, 3)})
    assert snr_db(wanted, got) > 30
    assert (boxes.part, scores.part) == ("0-3 of axis 3", "4-8 of axis 3")
    assert boxes.snr_db > 30
    assert scores.snr_db < 1


@pytest.mark.parametrize(
    ("count", "calibrating", "measuring"), [(11, range(11), range(11)), (12, range(0, 12, 2), range(1, 12, 2))]
)
def test_enough_frames_calibrate_and_measure_by_turns(count, calibrating, measuring):
    emulator = emulator_of(chain(), values=[np.full(SHAPE, index, np.float32) for index in range(count)])
    assert [frame["x"].max() for frame in emulator.measuring] == list(measuring)
    assert emulator.range_of("x").greatest == max(calibrating)


def test_the_option_limits_the_calibration_frames():
    assert len(emulator_of(chain(), {"calibration_frames": 2}, planted.arrays(12)).calibrating) == 2


def test_probabilities_are_judged_together_however_unlikely_a_class_is():
    weights = {"w": filters(5, 3), "b": np.array([0, 0, 0, 0, -15.0])}
    outputs, _, _ = measured([conv("y", "x", "w b"), node("Sigmoid", "y", "out")], weights)
    assert [output.part for output in outputs] == [None]


def test_a_detection_layer_is_judged_at_its_heads_and_the_model_keeps_its_own_decoding(tmp_path):
    nodes = [conv("head", "x", "w"), node("Exp", "head", "decoded")]
    model = onnx_model(nodes, {"x": SHAPE}, ["decoded"], {"w": filters(8, 3) / 4})
    heads = tmp_path / "heads.prototxt"
    heads.write_text(
        'tidl_yolo { in_width: 16 in_height: 12 yolo_param { input: "head" anchor_width: 1 anchor_height: 1 }\n'
        "detection_output_param { num_classes: 3 code_type: CODE_TYPE_YOLO_X keep_top_k: 10 } }"
    )
    emulator = emulator_of(model, {"meta_layers_names_list": str(heads), "meta_arch_type": 6})
    assert "detection" in [layer.type for layer in emulator.as_asked.result.layers]
    assert [output.name for output in emulator.measure(emulator.as_asked)] == ["head"]
    assert 30 < snr_db(outputs_of(model), outputs_of(emulator.to_onnx(emulator.as_asked))) < 60
