"""What programs and files made with a released version rely on."""

import json
import pickle
from dataclasses import asdict

import pytest

import c7xsim
from helpers import EXAMPLES, ROOT

RELEASED = ROOT / "tests/released"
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


@pytest.mark.parametrize("table", TABLES)
def test_released_columns_keep_their_places(table):
    released = (RELEASED / "output" / table).read_text(encoding="utf-8-sig").splitlines()[0].split(",")
    assert list(TABLES[table]().to_dataframe().columns[: len(released)]) == released


def test_result_is_a_dataclass_that_can_be_copied():
    result = c7xsim.simulate("resnet18")
    assert asdict(result)["latency_ms"] == result.to_dict()["latency_ms"]
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_result_documents_keep_every_released_key():
    def keys(value, path=""):
        if isinstance(value, dict):
            return {key for name, item in value.items() for key in (f"{path}.{name}", *keys(item, f"{path}.{name}"))}
        return {key for item in value for key in keys(item, path)} if isinstance(value, list) else set()

    released = json.loads((RELEASED / "result_schema_1.json").read_text())
    assert keys(released) <= keys(c7xsim.simulate(EXAMPLES / "multi_output/import.txt").to_dict())


def test_released_device_and_workload_files_still_open():
    result = c7xsim.system(RELEASED / "workload_schema_1.yaml")
    assert result.device == "am67a-fitted" and [network.dropped for network in result.networks] == [0, 0]
