"""A sample of every type of result, for the tests that hold for every page."""

from functools import cache

import pytest

import c7xsim
import detectors
import planted
from helpers import EXAMPLES, saved

_WORKLOAD = "duration_s: 0.2\nnetworks: [{name: classify, model: resnet18, fps: 30}]\n"

# Each takes a folder that holds the files of `inputs`. The space in "my net.onnx" tries the quoting of commands.
SAMPLES = {
    "run": lambda at: c7xsim.simulate(at / "my net.onnx", device="am62a", overrides={"l3.size_kib": 512}),
    "run, failing": lambda _: c7xsim.simulate("yolox_s_lite", size=333),
    "sweep": lambda _: c7xsim.sweep("yolox_s_lite", "160x160,320x320,333x333", fps=300),
    "sweep, at risk": lambda at: c7xsim.sweep(at / "my net.onnx", "64x64,96x96", fps=30),
    "whatif": lambda _: c7xsim.whatif("resnet18", {"bits": [8, 16], "cores": [1, 2]}, sensitivity=True, fps=300),
    "whatif, heat map": lambda at: c7xsim.whatif(
        at / "chain.onnx", {"batch": range(1, 7), "ddr.mts": range(1000, 7000, 1000)}
    ),
    "advise": lambda at: c7xsim.advise(at / "my net.onnx", bits=16),
    "fix": lambda at: c7xsim.fix(at / "my net.onnx"),
    "precision": lambda at: c7xsim.precision(at / "chain.onnx", images=at / "frames", min_snr=25),
    "diff": lambda at: c7xsim.diff(at / "my net.onnx", "resnet18", max_slowdown=5),
    "system": lambda at: c7xsim.system(at / "workload.yaml"),
    "whatif, workload": lambda at: c7xsim.whatif(at / "workload.yaml", {"core.clock_mhz": [50, 1000]}),
    "choose": lambda at: c7xsim.choose(at / "workload.yaml"),
    "compare": lambda _: c7xsim.compare(EXAMPLES / "multi_output/import.txt", EXAMPLES / "trace/board_trace.txt"),
    "validate": lambda _: c7xsim.validate(EXAMPLES / "my_timings.csv"),
    "calibrate": lambda _: c7xsim.calibrate(EXAMPLES / "my_timings.csv"),
    "probe": lambda _: c7xsim.probe(device="am62a"),
    "devices": lambda _: c7xsim.devices(),
}


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    saved(folder, detectors.yolov8(), "my net.onnx")
    saved(folder, planted.chain(planted.with_loud_channel(planted.chain_weights(), 1)), "chain.onnx")
    planted.folder_of(folder)
    (folder / "workload.yaml").write_text(_WORKLOAD)
    return folder


@pytest.fixture(scope="session")
def sample(inputs):
    """Returns the sample of a name, which is made only once."""
    return cache(lambda name: SAMPLES[name](inputs))


@pytest.fixture(scope="session")
def every_answer(sample):
    return [sample(name) for name in SAMPLES]


@pytest.fixture(params=SAMPLES)
def answer(request, sample):
    return sample(request.param)
