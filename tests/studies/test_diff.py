"""Two models, layer by layer."""

import json
from collections import Counter
from dataclasses import replace

import pytest

import c7xsim
from c7xsim.results.simulation import Latency
from helpers import EXAMPLES, NETWORKS, ROOT, command, node, onnx_model, saved


@pytest.fixture(scope="module")
def resnet():
    return c7xsim.simulate("resnet18")


def with_layers(result, specs):
    """A result whose layers are "name:channels", each a convolution that takes 1 ms."""
    layers = []
    for spec in specs.split():
        name, channels = spec.split(":")
        shape = (1, int(channels), 8, 8)
        conv = replace(result.layers[0], type="conv", name=name, input_shapes=(), output_shape=shape, time_ms=1.0)
        layers.append(conv)
    return replace(result, layers=tuple(layers))


def pairs(diff):
    return " ".join(
        f"{layer.before_name or '+'}>{'-' if layer.status == 'removed' else layer.name}" for layer in diff.layers
    )


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param("a:1 b:2 c:2", "x:1 y:2 z:2", "a>x b>y c>z", id="renamed"),
        pytest.param("n0:1 n1:2 n2:3", "n0:1 n1:9 n2:2 n3:3", "n0>n0 +>n1 n1>n2 n2>n3", id="numbers shift"),
        pytest.param("a:1 b:1 c:1 d:1 e:1", "v:1 w:2 x:1 y:2 z:1", "a>v b>w c>x d>y e>z", id="changed among equals"),
        pytest.param("a:1 b:2 c:3 d:4", "w:3 x:4 y:1 z:2", "c>w d>x a>y b>z", id="renamed and reordered"),
        pytest.param("a:1 b:1", "b:1 a:1", "b>b a>a", id="names decide among equals"),
        pytest.param("a:1 b:2 c:3", "b:2 c:3 d:4", "a>- b>b c>c +>d", id="no pair across known pairs"),
        pytest.param("a:1 b:2", "x:5 a:6 b:2", "+>x a>a b>b", id="a changed layer keeps its name"),
        pytest.param("a:1 b:2 c:3", "b:2 c:3 a:7", "b>b c>c a>a", id="changed and moved"),
    ],
)
def test_layers_pair_by_name_and_then_by_structure(resnet, before, after, expected):
    assert pairs(c7xsim.diff(with_layers(resnet, before), with_layers(resnet, after))) == expected


def test_a_long_renamed_network_lines_up_across_the_cuts_of_the_alignment(resnet):
    before = [f"a{index}:{index % 7 + 1}" for index in range(2500)]
    after = ["extra:99", *(spec.replace("a", "b") for spec in before)]
    diff = c7xsim.diff(with_layers(resnet, " ".join(before)), with_layers(resnet, " ".join(after)))
    assert Counter(layer.status for layer in diff.layers) == {"same": 2500, "added": 1}


def test_the_layers_and_the_hand_over_add_up_to_the_change():
    diff = c7xsim.diff(NETWORKS / "yolox_s_lite_1class.txt", NETWORKS / "yolox_s_lite.txt")
    document = diff.to_dict()
    hand_over_ms = document["hand_over"]["after_ms"] - document["hand_over"]["before_ms"]
    total_ms = hand_over_ms + sum(layer["change_ms"] for layer in document["layers"])
    assert total_ms == pytest.approx(diff.change * diff.before.latency_ms.invoke, abs=1e-3)
    assert {layer.status for layer in diff.layers} == {"same", "changed"}
    assert any("output 1x6x80x80 to 1x85x80x80" in layer.what for layer in diff.layers)


def test_other_settings_are_named_and_a_renamed_model_pairs_at_another_size(resnet):
    larger = c7xsim.simulate("resnet18", size=448, overrides={"ddr.mts": 1866})
    renamed = tuple(replace(layer, name=f"new {layer.name}") for layer in larger.layers)
    diff = c7xsim.diff(resnet, replace(larger, layers=renamed))
    assert [layer.name for layer in diff.layers] == [f"new {layer.before_name}" for layer in diff.layers]
    assert diff.caveats == ("The settings differ too: overrides none to ddr.mts=1866; size 224x224 to 448x448.",)
    assert diff.rows()[0]["after_overrides"] == "ddr.mts=1866"


@pytest.mark.parametrize(
    ("invoke_ms", "verdict", "passes"),
    [(10.5, "runs", True), (10.51, "runs", False), (5, "at_risk", False), (5, "runs", True)],
)
def test_the_gate_holds_time_and_verdict(resnet, invoke_ms, verdict, passes):
    before = replace(resnet, latency_ms=Latency(10, 10, 10))
    after = replace(resnet, latency_ms=Latency(invoke_ms, invoke_ms, invoke_ms), verdict=verdict)
    assert c7xsim.diff(before, after, max_slowdown=5).passes is passes
    assert c7xsim.diff(before, after).passes


def test_a_model_that_fails_never_passes_and_one_that_is_mended_does(resnet):
    failing = c7xsim.simulate("resnet18", bits=32)
    for before in (resnet, failing):
        diff = c7xsim.diff(before, failing, max_slowdown=1000)
        assert (diff.passes, diff.change, diff.layers) == (False, None, ())
        assert failing.findings[0].id in str(diff)
    assert c7xsim.diff(failing, resnet, max_slowdown=0).passes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_saved_result_reads_back_whole(resnet, tmp_path, encoding):
    (tmp_path / "result.json").write_text(resnet.to_json(), encoding=encoding)
    diff = c7xsim.diff(tmp_path, "resnet18")
    assert diff.before == resnet
    assert (diff.change, diff.caveats) == (0, ())
    with pytest.raises(c7xsim.InputError, match="made from that file"):
        diff.save(tmp_path)


def test_a_result_of_the_last_release_is_compared_with_a_caveat():
    diff = c7xsim.diff(ROOT / "tests/released/result_schema_1.json", EXAMPLES / "multi_output/import.txt")
    assert len(diff.layers) >= 8
    assert "older c7xsim" in diff.caveats[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:900], "not valid JSON"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "newer c7xsim"),
        (lambda text: text.replace('"layers"', '"points"'), "not the result of one simulation"),
        (lambda text: text.replace('"device"', '"chip"'), "'device' is missing"),
        (
            lambda text: text.replace('"time_ms": ', '"time_ms": "1", "x": '),
            r"at layers\[0\].time_ms: Expected `float`",
        ),
        (lambda text: text.replace('"time_ms": ', '"time_ms": -'), "negative"),
    ],
)
def test_a_spoilt_result_is_refused_with_its_cause(resnet, tmp_path, spoil, message):
    (tmp_path / "old.json").write_text(spoil(resnet.to_json()))
    with pytest.raises(c7xsim.InputError, match=f"old.json.*{message}"):
        c7xsim.diff(tmp_path / "old.json", resnet)


def test_options_that_could_not_apply_are_refused(resnet):
    with pytest.raises(c7xsim.InputError, match="results already"):
        c7xsim.diff(resnet, resnet, device="am62a")


def test_names_stay_text_in_markdown(resnet, tmp_path):
    name = "a|b<img/src=x>[c](//d)@team"
    model = saved(tmp_path, onnx_model([node("Erf", "x", name)], {"x": (1, 3, 8, 8)}, [name]))
    one_layer = replace(resnet, layers=resnet.layers[:1])
    assert "| a\\|b\\<img/src=x\\>\\[c\\](//d)@\u2060team | +" in c7xsim.diff(one_layer, model).to_markdown()


def test_the_command_gates_and_writes_its_files(tmp_path):
    slower = command("diff", "resnet18", "resnet50", "--max-slowdown", "5%", "--markdown", "--out", tmp_path)
    assert slower.returncode == 1
    assert slower.stdout == (tmp_path / "diff.md").read_text()
    assert slower.stdout.startswith("### Does not pass: From resnet18 to resnet50")
    assert json.loads((tmp_path / "result.json").read_text())["passes"] is False


def test_a_model_that_names_no_device_takes_the_other_sides(tmp_path):
    saved_on_am62a = c7xsim.simulate("resnet18", device="am62a", sdk="10.1")
    assert c7xsim.diff(saved_on_am62a, "resnet18").change == 0
    assert c7xsim.diff(saved_on_am62a, "resnet18", device="am68a").change < 0

    model = NETWORKS / "mobilenet_v1.onnx"
    (tmp_path / "config.yaml").write_text(f"session: {{target_device: AM67A, model_path: '{model}'}}")
    assert c7xsim.diff(model, tmp_path / "config.yaml").before.device == "am67a"
