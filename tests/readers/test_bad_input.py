"""Input that cannot be used gets one message with its place and cause. Fuzzed input never crashes."""

import contextlib
import random

import pytest

import c7xsim
from c7xsim.base import limits
from c7xsim.readers.heads import read_heads
from c7xsim.readers.timings import read_timings
from c7xsim.readers.traces import read_reference
from c7xsim.request import Request
from c7xsim.targets.options import Options
from helpers import EXAMPLES, NETWORKS, node, onnx_model
from tflite_writer import small_classifier

X = {"x": (1, 3, 8, 8)}


def onnx_bytes(*nodes, inputs=X, **keywords):
    return onnx_model(list(nodes), inputs, ["y"], **keywords).SerializeToString()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"PK\x03\x04\x00\x00", "zip"),
        ("inputNetFile = resnet18".encode("utf-16-le"), "Save it as UTF-8"),
        (b"extends: am62a\n", "a device, not a network"),
        (b"just some words", "not a Caffe prototxt"),
        (onnx_bytes(node("Relu", "x", "y"))[:-9], "cut short"),
        (small_classifier()[:700], "cut short"),
        (onnx_bytes(node("Add", "x y", "a"), node("Relu", "a", "y")), "cycle"),
        (onnx_bytes(node("Add", "x ghost", "y")), "ghost, which nothing produces"),
        (onnx_bytes(node("Conv", "x w", "y"), constants={"w": (8, 5, 1, 1)}), "node y .* 3 channels"),
        (onnx_bytes(node("MaxPool", "x", "y", kernel_shape=[2, 2], strides=[0, 0])), "at least 1"),
        (onnx_bytes(node("Relu", "x", "y"), inputs={"x": (1, 3, 10**6, 10**6)}), "over the limit"),
        (onnx_bytes(node("Tile", "x r", "y"), constants={"r": [10**6] * 4}), "over the limit"),
        (b'input: "a"\nlayer { name: "b"\n', "line 2: this block is never closed"),
        (b"layer {" * 1000, "nested deeper"),
        (
            b'input: "a" input_dim: [1,1,4,4]\nlayer { name: "b" type: "Odd" bottom: "a" top: "b" }',
            "line 2: layer b.*Odd",
        ),
        (b"inputNetFile = resnet18\ninWidth = wide\n", "line 2, inWidth: 'wide' is not a number"),
        (b"inputNetFile = resnet18\ninQuantFactor = 0,5\n", "ambiguous"),
        (b"inputNetFile = gone.onnx\n", "gone.onnx was not found"),
        (b"session:\n  model_path: [\n", "line 3: not valid YAML"),
        (b"session: {model_path: resnet18}\nsession: 1\n", "given twice"),
        (b"session: {model_path: !!bool maybe}\n", "not valid YAML"),
        (b"session: &a {target_device: [*a, *a]}\n", "aliases expand"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(tmp_path, content, cause):
    (tmp_path / "given.onnx").write_bytes(content)
    with pytest.raises(c7xsim.InputError, match=f"given.onnx.*{cause}"):
        c7xsim.simulate(tmp_path / "given.onnx")


def test_node_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "NODES", 10)
    with pytest.raises(c7xsim.InputError, match="49 nodes, which is over the limit"):
        c7xsim.simulate(NETWORKS / "resnet18.onnx")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "tda4mv"}, "Did you mean tda4vm"),
        ({"device": "AM62"}, "no C7x"),
        ({"device": "am67a", "sdk": "8.2"}, "from 9.2"),
        ({"sdk": "new"}, "not a release"),
        ({"size": "0x224"}, "^`size`: "),
        ({"size": "big"}, "not a size"),
        ({"bits": 12}, "8, 16, 32"),
        ({"cores": 2}, "has 1 C7x core"),
        ({"overrides": {"l3.size_kb": 1}}, "Did you mean l3.size_kib"),
        ({"overrides": {"ddr.mts": "nan"}}, "not a number"),
        ({"overrides": {"mma.panel": 8.5}}, "whole number"),
        ({"overrides": {"heaps.nc_scratch_mib": 1}}, "no such heap"),
        ({"devise": "am62a"}, "Did you mean device"),
    ],
)
def test_bad_option(options, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.simulate("resnet18", **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ddr: {mts: 3200}", "extends: tda4vm"),
        ("extends: mine.yaml", "leads back"),
        ("extends: am62a\nl3: {size_kib: {value: 2, unit: MiB}}", "the unit is KiB"),
        ("extends: am62a\nschema: 2", "newer c7xsim"),
        ("extends: am62a\nddrr: {mts: 1}", "Did you mean ddr"),
    ],
)
def test_bad_device_file(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(c7xsim.InputError, match=f"mine.yaml.*{cause}"):
        c7xsim.simulate("resnet18", device=tmp_path / "mine.yaml")


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, size = rng.randrange(len(data)), rng.randint(1, 12)
        match rng.randrange(4):
            case 0:
                data[at] = rng.randrange(256)
            case 1:
                data[at] = rng.choice(b'\0\1\2\xff0-9{}":=#,\n')
            case 2:
                data[at : at + size] = data[(source := rng.randrange(len(data))) : source + size].ljust(size)
            case _:
                data[at : at + size] = rng.choice([b"", b"-1", b"0", b"99999999999", b"1e999"]) or data[at : at + 1]
    return bytes(data)


MODEL_YAML = b"""model_info: {c7xsim: {sdk: 10.1, overrides: {ddr.mts: 3200}}}
preprocess: {crop: [224, 224]}
session:
  model_path: resnet18
  model_surgery: {rule: true}
  target_device: AM69A
  runtime_options: {top_k: 5, num_cores: 2, inference_mode: 2, deny_list: Relu, version: 9.2}
"""
FUZZED = {
    "tflite": (small_classifier(), c7xsim.simulate),
    "onnx": (EXAMPLES / "high_resolution/shuffle_attention.onnx", c7xsim.simulate),
    "caffe": (EXAMPLES / "multi_output/deploy.prototxt", c7xsim.simulate),
    "config": (
        EXAMPLES / "raw_input/import_8ch.txt",
        lambda path: c7xsim.simulate(path, network=EXAMPLES / "raw_input/range_image_8ch.onnx"),
    ),
    "model_yaml": (MODEL_YAML, lambda path: Request.read(path, Options()).target),
    "heads": (NETWORKS / "ssdlite_mobilenet_v2.prototxt", read_heads),
    "trace": (EXAMPLES / "trace/board_trace.txt", read_reference),
    "table": (EXAMPLES / "my_timings.csv", lambda path: read_timings(path, None)),
    "device": (EXAMPLES / "my_board.yaml", c7xsim.devices),
}


@pytest.mark.parametrize("kind", FUZZED)
def test_fuzzed_input_gives_a_result_or_an_input_error(tmp_path, kind, rounds=120, seed=1):
    sample, read = FUZZED[kind]
    original, rng, refused = sample if isinstance(sample, bytes) else sample.read_bytes(), random.Random(seed), rounds
    for _ in range(rounds):
        (tmp_path / "fuzzed").write_bytes(mutated(original, rng))
        with contextlib.suppress(c7xsim.InputError):
            read(tmp_path / "fuzzed")
            refused -= 1
    assert 0 < refused < rounds, "the mutations should reach both outcomes"
