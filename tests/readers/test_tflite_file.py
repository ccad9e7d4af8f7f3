"""The TFLite reader against the schema's own package, and the rarer ways that a file holds its data."""

import subprocess
import sys

import flatbuffers
import numpy as np
import pytest
import tflite
from flatbuffers import flexbuffers

import c7xsim
from c7xsim.readers.tflite import schema
from c7xsim.readers.tflite.file import FileOperator
from c7xsim.readers.tflite.flatbuffer import FlatTable
from c7xsim.readers.tflite.model import read_tflite_bytes
from tflite_writer import ints, small_classifier, tflite_bytes


def names_by_number(enumeration):
    return {number: name for name, number in vars(enumeration).items() if not name.startswith("_")}


def test_operators_and_types_have_the_schemas_numbers():
    assert dict(enumerate(schema.OPERATORS)).items() <= names_by_number(tflite.BuiltinOperator).items()
    types = dict(enumerate(name.upper() for name in schema.ELEMENT_TYPES))
    assert types.items() <= names_by_number(tflite.TensorType).items()


@pytest.mark.parametrize("number", schema.OPTIONS)
def test_options_read_as_the_schemas_own_builder_writes_them(number):
    kind = names_by_number(tflite.BuiltinOptions)[number]
    names = [name for name in schema.OPTIONS[number] if name]
    builder = flatbuffers.Builder()
    wanted = {}
    for index, name in enumerate(names):
        wanted[name] = 1 if name in schema.BYTE_OPTIONS else -1000 - index
    is_list = names[0] in ("NewShape", "SqueezeDims")
    stored = {names[0]: builder.CreateNumpyVector(ints(4, -1))} if is_list else wanted
    getattr(tflite, f"{kind}Start")(builder)
    for name, value in stored.items():
        getattr(tflite, f"{kind}Add{name}")(builder, value)
    builder.Finish(getattr(tflite, f"{kind}End")(builder))

    operator = FileOperator(kind, 0, (), (), FlatTable.root(bytes(builder.Output())), schema.OPTIONS[number], b"")
    if is_list:
        assert operator.option_list(names[0]) == [4, -1]
    else:
        assert {name: operator.option(name) for name in names} == wanted


def test_constants_stored_after_the_flatbuffer_are_read():
    tensors = {"x": (1, 8, 12, 4), "pads": ints([0, 0], [1, 2], [3, 4], [0, 0]), "y": (9, 9, 9, 9)}
    data = tflite_bytes(tensors, [("PAD", "x pads", "y")], "x", "y", constants_at=4096)
    assert c7xsim.simulate(data).outputs[0].shape == (1, 11, 19, 4)
    with pytest.raises(c7xsim.InputError, match="cut short"):
        c7xsim.simulate(data[:-1])


def test_detection_layer_carries_its_scoring():
    options = flexbuffers.Dumps({"max_detections": 10, "nms_score_threshold": 0.25, "detections_per_class": 40})
    tensors = {"boxes": (1, 50, 4), "logits": (1, 50, 3), "scores": (1, 50, 3), "anchors": np.ones((50, 4), np.float32)}
    tensors |= dict.fromkeys("abcd", ())
    operators = [
        ("LOGISTIC", "logits", "scores"),
        ("TFLite_Detection_PostProcess", "boxes scores anchors", "a b c d", bytes(options)),
    ]
    attrs = read_tflite_bytes(tflite_bytes(tensors, operators, "boxes logits", "a b c d"), "net").nodes[-1].attrs
    scoring = {"score_converter": "sigmoid", "confidence_threshold": 0.25, "top_k": 40, "keep_top_k": 10}
    assert scoring.items() <= attrs.items()


def test_a_run_imports_no_heavy_library(tmp_path):
    (tmp_path / "net.tflite").write_bytes(small_classifier())
    script = "import sys, c7xsim; print(c7xsim.simulate(sys.argv[1])); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "net.tflite"], capture_output=True, text=True, check=True
    )
    assert {"numpy", "onnx", "pandas", "plotly", "tflite"}.isdisjoint(ran.stdout.splitlines()[-1].split())
