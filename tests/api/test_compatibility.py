"""What programs and files made with a released version rely on."""

import json
import pickle
from dataclasses import asdict

import pytest

import c7xsim
from helpers import EXAMPLES, ROOT

RELEASED = ROOT / "tests/released"
LAST_RELEASE = RELEASED / "b3e03ef"
OTHER_DDR = {"ddr.mts": 3200}
TABLES = {
    "run/layers.csv": lambda: c7xsim.simulate("resnet18", overrides=OTHER_DDR),
    "sweep/points.csv": lambda: c7xsim.sweep("resnet18", ["64x64"], overrides=OTHER_DDR),
    "whatif/points.csv": lambda: c7xsim.whatif("resnet18", {"bits": [8]}, overrides=OTHER_DDR),
    "advise/points.csv": lambda: c7xsim.advise("resnet18", bits=16, overrides=OTHER_DDR),
    "system/points.csv": lambda: c7xsim.system(RELEASED / "workload_schema_1.yaml", overrides=OTHER_DDR),
    "compare/layers.csv": lambda: c7xsim.compare("resnet18", EXAMPLES / "trace/board_trace.txt"),
    "validate/points.csv": lambda: c7xsim.validate(EXAMPLES / "my_timings.csv"),
    "calibrate/constants.csv": lambda: c7xsim.calibrate(EXAMPLES / "my_timings.csv"),
}
QUESTIONS = {
    "run": lambda: c7xsim.simulate("resnet18", size=32, fps=30, overrides=OTHER_DDR),
    "sweep": lambda: c7xsim.sweep("resnet18", ["32x32"], fps=30),
    "largest": lambda: c7xsim.sweep("resnet18", largest=True, fps=500),
    "whatif": lambda: c7xsim.whatif("resnet18", {"bits": [8, 16]}, size=32, sensitivity=True, fps=30),
    "advise": lambda: c7xsim.advise("resnet18", size=32, bits=16),
    "fix": lambda: c7xsim.fix(EXAMPLES / "yolov5_pooling/yolov5s_9class.onnx", size=64),
    "diff": lambda: c7xsim.diff("mobilenet_v1", "mobilenet_v2", size=32, max_slowdown=5),
    "system": lambda: c7xsim.system(LAST_RELEASE / "workload.yaml"),
    "choose": lambda: c7xsim.choose(LAST_RELEASE / "workload.yaml"),
    "compare": lambda: c7xsim.compare("resnet18", EXAMPLES / "trace/board_trace.txt"),
    "validate": lambda: c7xsim.validate(EXAMPLES / "my_timings.csv"),
    "calibrate": lambda: c7xsim.calibrate(EXAMPLES / "my_timings.csv"),
    "devices": lambda: c7xsim.devices("am62a"),
}


def keys(value, path=""):
    """Return the dotted path of every key in a JSON document. The parts of a time's breakdown are data."""
    found = set()
    if isinstance(value, list):
        for item in value:
            found |= keys(item, path)
    elif isinstance(value, dict) and not path.endswith("time_breakdown_ms"):
        for name, item in value.items():
            found |= {f"{path}.{name}", *keys(item, f"{path}.{name}")}
    return found


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_answer_keeps_the_last_releases_keys_and_columns(question):
    released = json.loads((LAST_RELEASE / "shapes.json").read_text())[question]
    answer = QUESTIONS[question]()
    assert set(released["keys"].split()) - keys(answer.to_dict()) == set()
    columns = released["columns"].split()
    assert list(answer.to_dataframe().columns[: len(columns)]) == columns


def test_the_last_releases_result_is_one_side_of_a_diff():
    diff = c7xsim.diff(LAST_RELEASE / "result.json", EXAMPLES / "multi_output/import.txt")
    stored = json.loads((LAST_RELEASE / "result.json").read_text())
    assert [layer.before_ms for layer in diff.layers] == [layer["time_ms"] for layer in stored["layers"]]


@pytest.mark.parametrize("table", TABLES)
def test_released_columns_keep_their_places(table):
    released = (RELEASED / "output" / table).read_text(encoding="utf-8-sig").splitlines()[0].split(",")
    assert list(TABLES[table]().to_dataframe().columns[: len(released)]) == released


def test_result_is_a_dataclass_that_can_be_copied():
    result = c7xsim.simulate("resnet18")
    assert asdict(result)["latency_ms"] == result.to_dict()["latency_ms"]
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_result_documents_keep_every_released_key():
    released = json.loads((RELEASED / "result_schema_1.json").read_text())
    assert keys(released) <= keys(c7xsim.simulate(EXAMPLES / "multi_output/import.txt").to_dict())


def test_released_device_and_workload_files_still_open():
    result = c7xsim.system(RELEASED / "workload_schema_1.yaml")
    assert result.device == "am67a-fitted" and [network.dropped for network in result.networks] == [0, 0]
